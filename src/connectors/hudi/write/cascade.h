#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/write/table_writer.h"
#include "model/loose_text.h"

namespace levada::hudi {

/// Reads the values of some columns as one text, by which rows are matched across tables.
class Reference {
 public:
  /// `columns` have the source's names.
  Reference(const arrow::RecordBatch& rows, const std::vector<std::string>& columns);

  /// Empty if any value is null, since then it refers to nothing.
  [[nodiscard]] std::string Exact(std::size_t row) const { return Read(row, nullptr); }

  /// The same for all values that a collation may take for equal.
  [[nodiscard]] std::string Vague(std::size_t row) const { return Read(row, VagueText); }

  [[nodiscard]] Spelling Spell(std::size_t row) const;

  [[nodiscard]] bool has_text() const;

 private:
  [[nodiscard]] std::string Read(std::size_t row, std::string (*fold)(std::string_view)) const;

  std::vector<ValueText> columns_;
};

/// What one foreign key does to a table for many parent rows, which one scan of the table carries out.
class Cascade {
 public:
  /// Told of rows as they were, and for any action but a deletion, as they are now.
  using Listener = std::function<Result<void>(const BatchPtr& before, const BatchPtr& after)>;

  /// `parent` is null if the pipeline has no such table. Both writers must outlive this.
  Cascade(TableWriter& child, TableWriter* parent, ForeignKey key, Op op)
      : child_(&child), parent_(parent), key_(std::move(key)), op_(op) {}

  /// Adds the parents whose `columns` were as in `before`. `after`, which only kCascadeUpdate needs, has the
  /// same rows.
  Result<void> Add(const BatchPtr& before, const BatchPtr& after, const std::vector<std::string>& columns);

  /// Whether a row with these values would be taken for one of those that this changes, or changed.
  [[nodiscard]] bool MayMatch(const Reference& reference, std::size_t row) const;

  Result<void> Run(const Listener& listener);

  [[nodiscard]] TableWriter& child() const { return *child_; }
  [[nodiscard]] const ForeignKey& key() const { return key_; }
  [[nodiscard]] Op op() const { return op_; }
  [[nodiscard]] bool is_on_text() const { return is_on_text_; }
  [[nodiscard]] std::size_t size() const { return exact_.size(); }

 private:
  /// Rows of the child, and for each the row of `new_values_` that it is to take.
  struct Matches {
    std::vector<std::uint32_t> rows;
    std::vector<std::uint32_t> parents;
  };

  /// The parents that vaguely equal each other, of which this changes at least one.
  struct Family {
    std::vector<std::pair<Spelling, std::uint32_t>> changed;  ///< Each with its row of `new_values_`.
    std::vector<Spelling> unchanged;                          ///< Set by FindUnchanged.
  };

  Result<Matches> Match(const arrow::RecordBatch& rows);
  Result<std::optional<std::uint32_t>> ParentOf(const Spelling& row, const Family& family);
  Result<void> FindUnchanged();
  Result<void> Change(const BatchPtr& rows, const Matches& matches, const Listener& listener);

  TableWriter* child_;
  TableWriter* parent_;
  ForeignKey key_;
  Op op_;
  bool is_on_text_ = false;
  std::unordered_map<std::string, std::uint32_t> exact_;
  std::unordered_map<std::string, Family> families_;  ///< By vague text. Only if it is on text.
  std::unordered_set<std::string> made_;              ///< The new values.
  std::unordered_set<std::string> vaguely_made_;
  std::vector<BatchPtr> new_values_;
  std::uint32_t parents_ = 0;
  bool knows_unchanged_ = false;
};

}  // namespace levada::hudi
