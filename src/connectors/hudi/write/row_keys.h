#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/format/merge_rule.h"
#include "connectors/hudi/settings.h"
#include "connectors/hudi/write/value_text.h"

namespace levada::hudi {

/// Hudi's key generators: what a layout makes of each of some rows. Both must outlive it.
class RowKeys {
 public:
  RowKeys(const Layout& layout, const arrow::RecordBatch& rows);

  /// Replaces `key` with the row's, unless all of its columns are null. In a table that levada made, rows
  /// whose values differ never get the same key: a value that Hudi's spelling would confuse with another is
  /// written in hexadecimal.
  ///
  /// In a mirror that has no key, this is a hash of the row's values, which equal rows share.
  bool Key(std::size_t row, std::string& key) const;

  /// Replaces `path` with that of the row's partition.
  Result<void> Partition(std::size_t row, std::string& path) const;

  [[nodiscard]] std::uint32_t Bucket(std::size_t row) const;

  /// `rows`, which are this one's and have the table's fields, with the text of their directories' times.
  [[nodiscard]] BatchPtr WithTimeColumns(BatchPtr rows) const;

  /// Why Key or Partition would fail. Empty if neither would.
  [[nodiscard]] std::string Fault(std::size_t row) const;

 private:
  void AppendKeyPart(std::size_t part, std::size_t row, std::string& key) const;
  void HashValues(std::size_t row, std::string& key) const;

  /// What a field's pattern is to show. Nothing if its value is no time.
  [[nodiscard]] std::optional<std::int64_t> ClockOf(std::size_t part, std::size_t row) const;

  /// Appends one field's directory, or returns why there is none.
  std::string AppendDirectory(std::size_t part, std::size_t row, std::string& path) const;

  const Layout& layout_;
  std::vector<ValueText> key_;
  std::vector<ValueText> partition_;
  DirectoryClock clock_;
  bool names_fields_;
};

/// Fills in the row's rank, or returns why it has none.
std::string TakeRank(const MergeRule& rule, const RowMerits& merits, std::size_t row, Rank& rank);

/// Finds the records for which RowKeys would fail, while they can still be turned away.
class RecordCheck {
 public:
  /// `rows` must outlive it.
  RecordCheck(const Settings& settings, const arrow::RecordBatch& rows);
  RecordCheck(const RecordCheck&) = delete;

  /// Why no table can hold the row. Empty if one can.
  [[nodiscard]] std::string Fault(std::size_t row) const;

 private:
  Operation operation_;
  Layout layout_;
  MergeRule rule_;
  RowKeys keys_;
  RowMerits merits_;
};

}  // namespace levada::hudi
