#pragma once

#include <cstddef>
#include <unordered_set>
#include <vector>

#include "connectors/sql/sink/table_writer.h"

namespace levada::sql {

/// The writers that may hold changes. Decides when those are written, and in which order.
class BusyWriters {
 public:
  /// Says that `writer` is about to be given changes. Where the target checks foreign keys, this first writes
  /// those of another table.
  Result<void> Turn(TableWriter& writer);

  /// Flushes `writer` and forgets it, which must be done before it is destroyed.
  Result<void> Dismiss(TableWriter& writer);

  Result<void> Flush();

  /// Writes only the changes that the target may check against a foreign key.
  Result<void> FlushOrdered();

  Result<void> KeepWithin(std::size_t bytes);

 private:
  [[nodiscard]] std::size_t HeldBytes() const;

  std::vector<TableWriter*> writers_;  ///< In the order of their first turns.
  std::unordered_set<const TableWriter*> listed_;
  TableWriter* ordered_ = nullptr;  ///< The last that had a turn, of those with foreign keys.
};

}  // namespace levada::sql
