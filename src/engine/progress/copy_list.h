#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "engine/progress.h"
#include "model/table_schema.h"

namespace levada::progress {

/// The tables that one run has yet to copy. Those that are done pass to `totals`, which outlasts the run.
class CopyList {
 public:
  using Time = ProgressReport::Time;

  explicit CopyList(ProgressReport& totals) : totals_(totals) {}

  void WillCopy(const TableName& table, std::optional<std::uint64_t> rows_left);

  /// The copy ends once the run has delivered its first `parcels`.
  void EndsAfter(const TableName& table, std::uint64_t parcels);

  /// Ignored for a table that is not being copied.
  void Count(const TableName& table, std::uint64_t rows, Time emitted);
  void Delivered(std::uint64_t parcels, Time now);

  /// The source will start again, and name the tables that are left then.
  void Interrupt();

  /// Those that the source has not named again count only `with_interrupted`.
  void AddTo(ProgressReport& report, bool with_interrupted) const;

 private:
  struct Copy {
    ProgressReport::TableCopy shown;
    bool is_interrupted = false;
  };

  ProgressReport& totals_;
  std::map<TableName, Copy> copies_;
  std::deque<std::pair<std::uint64_t, TableName>> endings_;
};

}  // namespace levada::progress
