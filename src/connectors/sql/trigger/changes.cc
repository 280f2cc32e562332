#include "connectors/sql/trigger/changes.h"

#include <queue>

#include "model/cell.h"

namespace levada::sql::trigger {
namespace {

/// A trigger fires for an update that changes nothing, which a binlog would not hold.
bool AreEqual(const TableRows& rows, std::size_t a, std::size_t b) {
  for (std::size_t column = 0; column < rows.schema->columns.size(); ++column) {
    if (CellAt(rows, a, column) != CellAt(rows, b, column)) return false;
  }
  return true;
}

void AppendCells(const TableRows& rows, std::size_t image, std::vector<Cell>& cells) {
  for (std::size_t column = 0; column < rows.schema->columns.size(); ++column) {
    cells.push_back(CellAt(rows, image, column));
  }
}

/// Adds the haul's rows to `tables`, and returns its changes.
Result<std::vector<Entry>> Unpack(Haul& haul, std::vector<TableRows>& tables) {
  const TableRows images = LEVADA_TRY(haul.images.decode().transform_error(InEntry));
  const TableRows current = haul.found.empty() ? TableRows() : LEVADA_TRY(haul.rows.decode());
  const auto logged = static_cast<std::uint32_t>(tables.size());
  tables.push_back(images);

  std::vector<Entry> changes;
  std::vector<Cell> looked_up;  // A before and an after image for each suspect that is still there.
  std::uint32_t suspects = 0;
  std::uint32_t survivors = 0;
  Origin origin{.log = haul.log};
  for (std::uint32_t i = 0; i < haul.entries.size(); ++i) {
    const LogEntry& entry = haul.entries[i];
    origin.offset = static_cast<std::uint64_t>(entry.id);
    origin.time = Instant(std::chrono::microseconds(entry.time));
    if (IsSuspect(haul.entries, i) && haul.found[suspects++]) {
      AppendCells(images, i, looked_up);
      AppendCells(current, survivors, looked_up);
      AppendChange(changes, Op::kUpdate, logged + 1, 2 * survivors++, origin);
    } else if (IsSuspect(haul.entries, i) || entry.event == Event::kDelete) {
      AppendChange(changes, Op::kDelete, logged, i, origin);
    } else if (entry.event == Event::kInsert) {
      AppendChange(changes, Op::kCreate, logged, i, origin);
    } else if (entry.event == Event::kTruncate) {
      changes.emplace_back(Truncate{haul.table, origin});
    } else if (entry.event == Event::kBefore && !AreEqual(images, i, i + 1)) {
      AppendChange(changes, Op::kUpdate, logged, i, origin);
    }
  }
  if (survivors > 0) tables.push_back(RowsFromCells(images.schema, looked_up));
  return changes;
}

}  // namespace

Error InEntry(Error error) {
  if (error.kind() != ErrorKind::kBadData) return error;
  const std::string hint = error.hint().empty() ? "mend the row" : error.hint();
  return std::move(error).Hint("{}; after `levada triggers remove`, the table is copied again as it is now",
                               hint);
}

bool IsSuspect(std::span<const LogEntry> entries, std::size_t at) {
  return entries[at].event == Event::kBefore &&
         (at + 1 == entries.size() || entries[at + 1].event != Event::kAfter);
}

void AppendChange(std::vector<Entry>& entries, Op op, std::uint32_t table, std::uint32_t image,
                  const Origin& origin) {
  auto* run = entries.empty() ? nullptr : std::get_if<RowRun>(&entries.back());
  if (run != nullptr && run->op == op && run->table == table && run->origin.time == origin.time &&
      run->first_image + (run->changes * ImagesPerChange(op)) == image) {
    ++run->changes;
  } else {
    entries.emplace_back(
        RowRun{.op = op, .table = table, .first_image = image, .changes = 1, .origin = origin});
  }
}

Result<ChangeBatch> Assemble(std::span<Haul> hauls) {
  ChangeBatch batch;
  std::vector<std::vector<Entry>> changes;
  using Turn = std::tuple<Instant, std::size_t, std::size_t>;  // A time, a haul, and a change of that.
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  const auto enqueue = [&](std::size_t haul, std::size_t change) {
    if (change < changes[haul].size()) turns.emplace(OriginOf(changes[haul][change]).time, haul, change);
  };
  for (Haul& haul : hauls) {
    changes.push_back(LEVADA_TRY(Unpack(haul, batch.tables)));
    enqueue(changes.size() - 1, 0);
  }
  while (!turns.empty()) {
    const auto [time, haul, change] = turns.top();
    turns.pop();
    batch.entries.push_back(std::move(changes[haul][change]));
    enqueue(haul, change + 1);
  }
  return batch;
}

}  // namespace levada::sql::trigger
