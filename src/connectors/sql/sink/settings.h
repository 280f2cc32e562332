#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "databases/dialect.h"
#include "formats/name_template.h"

namespace levada::sql {

enum class Apply : std::uint8_t { kUpsert, kUpdate, kDelete };
enum class OnDelete : std::uint8_t { kDelete, kIgnore };
enum class OnDrop : std::uint8_t { kKeep, kDrop };

/// The rows of a shared table that are one pipeline's own.
struct Shard {
  std::string column;
  std::string value;
};

/// What the options of an SQL sink say.
struct SinkSettings {
  /// The table that holds the rows of `source`.
  [[nodiscard]] TableName TargetOf(const TableName& source) const;

  /// What the target calls a column of the source. Empty if it is left out.
  [[nodiscard]] std::string TargetColumn(std::string_view name) const;

  /// The columns that identify a row of `source`, which are none if it has no key.
  [[nodiscard]] Result<std::vector<std::size_t>> KeyOf(const TableSchema& source) const;

  /// Whose the tables are.
  [[nodiscard]] const std::string& owner() const { return shared ? *shared : pipeline; }

  /// What it means that another process has got in first.
  [[nodiscard]] ErrorKind rivalry() const { return shared ? ErrorKind::kTransient : ErrorKind::kFailed; }

  Engine engine = Engine::kMySql;
  std::string home;                      ///< Database::home.
  std::optional<NameTemplate> database;  ///< Of the targets, if that is not `home`.
  NameTemplate table;
  std::vector<std::string> key;
  std::vector<std::pair<std::string, std::string>> columns;  ///< The source's name, the target's.
  std::vector<std::string> import_time;
  std::vector<std::string> keep_on_update;
  Apply apply = Apply::kUpsert;
  OnDelete on_delete = OnDelete::kDelete;
  OnDrop on_drop = OnDrop::kKeep;
  std::optional<Shard> shard;
  bool is_exclusive = true;

  std::string pipeline;  ///< Or a seat of one. It has the checkpoint and the epoch.
  /// The pipeline itself, if a group has opened the sink. Its seats then write the same tables at once.
  std::optional<std::string> shared;
  bool may_reject = false;
  bool is_guest = false;  ///< It mends the tables between the transactions of the pipeline's own process.
  std::size_t memory = 0;
};

}  // namespace levada::sql
