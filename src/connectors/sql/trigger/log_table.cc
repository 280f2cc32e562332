#include "connectors/sql/trigger/log_table.h"

#include <array>

#include "connectors/sql/trigger/phrases.h"

namespace levada::sql::trigger {
namespace {

/// The ids of the head's rows. Each has its number in levada_batch.
constexpr int kVersion = -1;
constexpr int kOwner = -2;
constexpr int kClaimed = -3;
constexpr int kReleased = -4;

constexpr std::string_view kIsUnclaimed = "levada_batch = 0 AND levada_id > 0";

}  // namespace

std::string LogTable::WriteHead(Engine engine, const TableName& name, std::int64_t version) {
  return fmt::format(
      "INSERT INTO {} (levada_id, levada_op, levada_time, levada_batch)\n"
      "  VALUES ({}, 'H', {}, {}), ({}, 'H', 0, 0), ({}, 'H', 0, 0), ({}, 'H', 0, 0)",
      QuoteName(engine, name), kVersion, Design::Of(engine).now(), version, kOwner, kClaimed, kReleased);
}

Result<std::optional<Head>> LogTable::ReadHead() const {
  const std::vector<TextRow> rows = LEVADA_TRY(session_.Query(fmt::format(
      "SELECT levada_batch, levada_time FROM {} WHERE levada_id < 0 ORDER BY levada_id DESC", quoted_)));
  if (std::ssize(rows) != -kReleased) return std::nullopt;
  return Head{NumberIn(rows[0], 0), NumberIn(rows[0], 1), NumberIn(rows[1], 0), NumberIn(rows[2], 0),
              NumberIn(rows[3], 0)};
}

Result<void> LogTable::CheckOwner(const Head& head) const {
  return head.owner == owner_ ? Result<void>() : TakenOver();
}

Result<void> LogTable::TakeOver(std::int64_t delivered) const {
  LEVADA_TRY(session_.Execute(
      fmt::format("UPDATE {} SET levada_batch = {} WHERE levada_id = {}", quoted_, owner_, kOwner)));
  return AsOwner(
      std::array{fmt::format("UPDATE {} SET levada_batch = 0 WHERE levada_batch > {} AND levada_id > 0",
                             Through("levada_batch"), delivered)});
}

Result<std::vector<LogEntry>> LogTable::Peek(std::string_view size, std::size_t limit) const {
  const std::vector<TextRow> rows = LEVADA_TRY(session_.Query(fmt::format(
      "SELECT levada_id, levada_op, levada_time, {} FROM {} WHERE {} ORDER BY levada_id, levada_op LIMIT {}",
      size, Through("levada_batch"), kIsUnclaimed, limit)));
  std::vector<LogEntry> entries;
  entries.reserve(rows.size());
  for (const TextRow& row : rows) {
    const bool is_known = row[1] && row[1]->size() == 1 && std::string_view("BUIDT").contains(*row[1]);
    entries.push_back({NumberIn(row, 0), is_known ? static_cast<Event>(row[1]->front()) : Event::kGap,
                       NumberIn(row, 2), static_cast<std::size_t>(NumberIn(row, 3))});
  }
  return entries;
}

Result<std::pair<std::int64_t, std::int64_t>> LogTable::Backlog() const {
  const std::vector<TextRow> rows = LEVADA_TRY(session_.Query(fmt::format(
      "SELECT count(nullif(levada_op, 'U')), max(levada_id) FROM {} WHERE {}", quoted_, kIsUnclaimed)));
  return std::pair(NumberIn(rows.at(0), 0), NumberIn(rows.at(0), 1));
}

Result<std::pair<std::uint64_t, std::chrono::microseconds>> LogTable::WaitingAfter(
    std::int64_t delivered) const {
  const std::vector<TextRow> rows = LEVADA_TRY(
      session_.Query(fmt::format("SELECT count(nullif(levada_op, 'U')), {} - min(levada_time) FROM {}"
                                 " WHERE levada_id > 0 AND levada_batch NOT BETWEEN 1 AND {}",
                                 Design::Of(session_.engine()).now(), quoted_, delivered)));
  return std::pair(static_cast<std::uint64_t>(NumberIn(rows.at(0), 0)),
                   std::chrono::microseconds(NumberIn(rows.at(0), 1)));
}

Result<std::int64_t> LogTable::LastId() const {
  return NumberIn(LEVADA_TRY(session_.Query("SELECT max(levada_id) FROM " + quoted_)).at(0), 0);
}

Result<void> LogTable::Claim(std::span<const LogEntry> entries, std::int64_t batch) const {
  std::vector<std::string> statements{Raise(kClaimed, batch)};
  if (!entries.empty()) {
    // A range would wait for the entries within it that are not committed yet.
    std::string ids;
    for (const LogEntry& entry : entries) fmt::format_to(std::back_inserter(ids), "{},", entry.id);
    ids.pop_back();
    statements.push_back(fmt::format("UPDATE {} SET levada_batch = {} WHERE levada_id IN ({})",
                                     Through("PRIMARY"), batch, ids));
  }
  return AsOwner(statements);
}

Result<void> LogTable::Release(std::int64_t batch) const {
  return AsOwner(std::array{
      Raise(kReleased, batch),
      fmt::format("DELETE {} FROM {} WHERE levada_batch BETWEEN 1 AND {} AND levada_id > 0",
                  session_.engine() == Engine::kMySql ? quoted_ : "", Through("levada_batch"), batch)});
}

Result<void> LogTable::AsOwner(std::span<const std::string> statements) const {
  LEVADA_TRY(BeginWriting(session_));
  const std::uint64_t matched = LEVADA_TRY(session_.Execute(
      fmt::format("UPDATE {0} SET levada_batch = {1} WHERE levada_id = {2} AND levada_batch = {1}",
                  Through("PRIMARY"), owner_, kOwner)));
  if (matched == 0) return TakenOver();
  LEVADA_TRY(ExecuteAll(session_, statements));
  LEVADA_TRY(session_.Execute("COMMIT"));
  return {};
}

Error LogTable::TakenOver() const {
  return Fail(ErrorKind::kPositionLost, "another process has taken over the log {}", name_)
      .Hint("run a pipeline once at a time, and give each other one a name of its own");
}

std::string LogTable::Raise(int row, std::int64_t value) const {
  return fmt::format("UPDATE {0} SET levada_batch = {1} WHERE levada_id = {2} AND levada_batch < {1}",
                     Through("PRIMARY"), value, row);
}

/// MySQL would rather scan a small table, and then waits for each of the application's open transactions.
std::string LogTable::Through(std::string_view index) const {
  return session_.engine() == Engine::kMySql ? fmt::format("{} FORCE INDEX ({})", quoted_, index) : quoted_;
}

}  // namespace levada::sql::trigger
