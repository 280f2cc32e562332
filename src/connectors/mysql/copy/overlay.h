#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "connectors/mysql/binlog/log_position.h"
#include "connectors/mysql/binlog/spool.h"
#include "connectors/mysql/copy/row_key.h"

namespace levada::mysql {

/// The latest logged state of rows that changed before they were copied. A chunk's SELECT may or may not have
/// seen those changes, so for these keys the overlay is believed and the SELECT is not.
/// It lives in a private SQLite database, which spills to disk. Used by one thread.
class Overlay {
 public:
  /// Tells tables, and one table's successive definitions, apart.
  using TableId = std::int64_t;

  struct Row {
    RowKey key;
    LogPoint changed;  ///< The end of the last transaction that touched it.
    /// The end of the transaction that gave it this key, if that was seen. What a SELECT from before then
    /// finds under the key is another row.
    LogPoint born;
    std::string cells;  ///< From PackCells; empty if the row is deleted.
  };

  explicit Overlay(SpillOptions spill);
  ~Overlay();
  Overlay(const Overlay&) = delete;
  Overlay& operator=(const Overlay&) = delete;

  Result<void> Put(TableId table, const Row& row);
  Result<std::optional<Row>> Find(TableId table, const RowKey& key);
  Result<void> Erase(TableId table, const RowKey& key);

  /// The next few rows in the order of their keys' bytes, after `after` and up to `last` if that is given.
  Result<std::vector<Row>> Page(TableId table, const RowKey& after, const std::optional<RowKey>& last);

  /// May forget the rows last changed at or before `floor`. It does so seldom enough to cost little.
  Result<void> Prune(LogPoint floor);

 private:
  class Database;

  SpillOptions spill_;
  std::unique_ptr<Database> database_;  ///< Opened by the first Put.
  std::int64_t puts_since_pruning_ = 0;
  std::int64_t rows_after_pruning_ = 0;
};

std::string PackCells(std::span<const Cell> cells);

/// The cells point into `packed`.
std::vector<Cell> UnpackCells(std::string_view packed);

bool IsAbsent(const Cell& cell);

/// Gives each absent cell of `image` the value that `base` has.
void FillAbsent(std::span<Cell> image, std::span<const Cell> base);

}  // namespace levada::mysql
