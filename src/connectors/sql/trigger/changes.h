#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/sql/trigger/log_table.h"
#include "model/change_batch.h"

/// From the entries of logs to changes.
namespace levada::sql::trigger {

/// Whether an entry is a row that must be looked up.
bool IsSuspect(std::span<const LogEntry> entries, std::size_t at);

/// Says how to get past an entry whose value cannot be read, which to mend its row does not do.
Error InEntry(Error error);

/// One batch of one log.
struct Haul {
  TableName table;
  std::shared_ptr<const std::string> log;
  std::vector<LogEntry> entries;
  Fetched images;                                 ///< One for each entry.
  std::vector<std::optional<std::size_t>> found;  ///< For each suspect, whether its row is there.
  Fetched rows;                                   ///< Those that are.
};

/// Each table's changes keep their order, and the tables' are woven together by time.
Result<ChangeBatch> Assemble(std::span<Haul> hauls);

/// Adds one change after the last of `entries`, in the same run if it can be.
void AppendChange(std::vector<Entry>& entries, Op op, std::uint32_t table, std::uint32_t image,
                  const Origin& origin);

}  // namespace levada::sql::trigger
