#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "config/options.h"
#include "databases/database.h"
#include "engine/connector.h"

namespace levada::sql {

/// The options that say what a source reads.
struct Wanted {
  std::vector<std::string> tables;
  std::vector<std::string> exclude;
  std::string query;
  std::string table;
  std::vector<std::string> key;
  std::string unless;  ///< If given, the condition of the rows that count as not being there.
};

/// What a source reads. Safe to use from many threads.
class Selection {
 public:
  /// levada's own tables, whose names start with "levada_", are read only if they are named exactly.
  static Result<std::shared_ptr<const Selection>> Make(Wanted wanted, const Database& database);

  virtual ~Selection() = default;

  /// The tables that match now, in order of name, or the one query. Their schemas have the user's `key`. A
  /// schema that has not changed since the last call keeps its address. Until it has succeeded once, it
  /// fails if a name matches nothing.
  [[nodiscard]] virtual Result<std::vector<Relation>> Find(Session& session) const = 0;

  [[nodiscard]] virtual bool is_query() const = 0;
};

/// What all ways of capturing by queries are given.
struct Subject {
  std::shared_ptr<const Database> database;
  std::shared_ptr<const Selection> selection;
  std::string scheme;  ///< For checkpoints.
  /// The pause between rounds, if the user chose one.
  std::optional<std::chrono::milliseconds> interval;
};

/// One value of the option `capture`, with the options that are its own.
class Method {
 public:
  virtual ~Method() = default;

  virtual void Declare(OptionSet& options) = 0;

  /// Leaves out of `wanted` what this method would never pass on, so that it is not compared either.
  virtual void Restrict(Wanted& /*wanted*/) const {}

  /// Called once the options are set, if this method was chosen. Reaches nothing.
  virtual Result<std::unique_ptr<Source>> Make(Subject subject, const PipelineContext& context) = 0;
};

std::unique_ptr<Method> MakePollMethod();
std::unique_ptr<Method> MakeCopyMethod();
std::unique_ptr<Method> MakeTriggerMethod();
std::unique_ptr<Method> MakeDiffMethod();

}  // namespace levada::sql
