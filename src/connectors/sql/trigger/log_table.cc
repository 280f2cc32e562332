#include "connectors/sql/trigger/log_table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "connectors/sql/trigger/phrases.h"

namespace levada::sql::trigger {
namespace {

/// The ids of the head's rows. Each has its number in levada_batch.
constexpr int kVersion = -1;
constexpr int kOwner = -2;
constexpr int kClaimed = -3;
constexpr int kReleased = -4;

constexpr std::string_view kIsUnclaimed = "levada_batch = 0 AND levada_id > 0";

/// A range is quicker than a list, but must have no gap, where an entry may yet be committed. MySQL would
/// wait even for one just past its end.
std::string Naming(Engine engine, std::span<const LogEntry> entries) {
  const auto is_gap = [](const LogEntry& a, const LogEntry& b) { return b.id > a.id + 1; };
  if (engine != Engine::kMySql && std::ranges::adjacent_find(entries, is_gap) == entries.end())
    return fmt::format("levada_id BETWEEN {} AND {}", entries.front().id, entries.back().id);
  return fmt::format("levada_id IN ({})", fmt::join(entries | std::views::transform(&LogEntry::id), ","));
}

}  // namespace

Event EventIn(const TextRow& row, std::size_t column) {
  const std::optional<std::string>& letter = row[column];
  const bool is_known = letter && letter->size() == 1 && std::string_view("BUIDT").contains(*letter);
  return is_known ? static_cast<Event>(letter->front()) : Event::kGap;
}

std::string LogTable::WriteHead(Engine engine, const TableName& name, std::int64_t version) {
  return fmt::format(
      "INSERT INTO {} (levada_id, levada_op, levada_time, levada_batch)\n"
      "  VALUES ({}, 'H', {}, {}), ({}, 'H', 0, 0), ({}, 'H', 0, 0), ({}, 'H', 0, 0)",
      QuoteName(engine, name), kVersion, Design::Of(engine).now(), version, kOwner, kClaimed, kReleased);
}

Result<std::optional<Head>> LogTable::ReadHead() const {
  const std::vector<TextRow> rows = LEVADA_TRY(session_.Query(
      fmt::format("{}SELECT levada_batch, levada_time FROM {} WHERE levada_id < 0 ORDER BY levada_id DESC",
                  ByIndex(), quoted_)));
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

Result<LogTable::Page> LogTable::Peek(std::string_view size, std::size_t limit, std::int64_t after_id) const {
  const std::vector<TextRow> rows = LEVADA_TRY(session_.Query(fmt::format(
      "{}SELECT levada_id, levada_op, levada_time, {} FROM {} WHERE levada_batch = 0 AND levada_id > {}"
      " ORDER BY levada_id, levada_op LIMIT {}",
      ByIndex(), size, Through("levada_batch"), after_id, limit)));
  Page page{.is_cut = rows.size() == limit};
  page.entries.reserve(rows.size());
  for (const TextRow& row : rows) {
    page.entries.push_back(
        {NumberIn(row, 0), EventIn(row, 1), NumberIn(row, 2), static_cast<std::size_t>(NumberIn(row, 3))});
  }
  if (page.is_cut && page.entries.back().event == Event::kBefore) page.entries.pop_back();
  return page;
}

Result<bool> LogTable::HasTruncate() const {
  return !LEVADA_TRY(session_.Query(fmt::format("SELECT 1 FROM {} WHERE {} AND levada_op = 'T' LIMIT 1",
                                                quoted_, kIsUnclaimed)))
              .empty();
}

Result<void> LogTable::Edit(const Edits& edits) const {
  const auto where = [](Event event, std::span<const std::int64_t> ids) {
    return fmt::format("levada_op = '{}' AND levada_id IN ({})", std::to_underlying(event),
                       fmt::join(ids, ","));
  };
  std::vector<std::string> statements;
  const auto turn = [&](Event from, Event to, std::span<const std::int64_t> ids) {
    if (ids.empty()) return;
    statements.push_back(fmt::format("UPDATE {} SET levada_op = '{}' WHERE {}", Through("PRIMARY"),
                                     std::to_underlying(to), where(from, ids)));
  };
  for (const auto& [event, ids] : edits.dropped) statements.push_back(Delete("PRIMARY", where(event, ids)));
  turn(Event::kBefore, Event::kDelete, edits.now_deletes);
  turn(Event::kAfter, Event::kInsert, edits.now_inserts);
  return AsOwner(statements);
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
    statements.push_back(fmt::format("UPDATE {} SET levada_batch = {} WHERE {}", Through("PRIMARY"), batch,
                                     Naming(session_.engine(), entries)));
  }
  return AsOwner(statements);
}

Result<void> LogTable::Release(std::int64_t batch) const {
  return AsOwner(std::array{
      Raise(kReleased, batch),
      Delete("levada_batch", fmt::format("levada_batch BETWEEN 1 AND {} AND levada_id > 0", batch))});
}

Result<void> LogTable::AsOwner(std::span<const std::string> statements) const {
  LEVADA_TRY(BeginWriting(session_));
  const std::uint64_t matched = LEVADA_TRY(session_.Execute(
      fmt::format("{3}UPDATE {0} SET levada_batch = {1} WHERE levada_id = {2} AND levada_batch = {1}",
                  Through("PRIMARY"), owner_, kOwner, ByIndex())));
  if (matched == 0) return LEVADA_TRY(ReadHead()) ? TakenOver() : Emptied();
  LEVADA_TRY(ExecuteAll(session_, statements));
  LEVADA_TRY(session_.Execute("COMMIT"));
  return {};
}

Error LogTable::Emptied() const { return Fail(ErrorKind::kTransient, "the log {} was emptied", name_); }

Error LogTable::TakenOver() const {
  return Fail(ErrorKind::kPositionLost, "another process has taken over the log {}", name_)
      .Hint("run a pipeline once at a time, and give each other one a name of its own");
}

std::string LogTable::Raise(int row, std::int64_t value) const {
  return fmt::format("UPDATE {0} SET levada_batch = {1} WHERE levada_id = {2} AND levada_batch < {1}",
                     Through("PRIMARY"), value, row);
}

std::string LogTable::Delete(std::string_view index, std::string_view condition) const {
  return fmt::format("DELETE {} FROM {} WHERE {}", session_.engine() == Engine::kMySql ? quoted_ : "",
                     Through(index), condition);
}

/// MySQL would rather scan a small table, and then waits for each of the application's open transactions.
std::string LogTable::Through(std::string_view index) const {
  return session_.engine() == Engine::kMySql ? fmt::format("{} FORCE INDEX ({})", quoted_, index) : quoted_;
}

/// Goes before a statement, and holds for the rest of its transaction. PostgreSQL's statistics know nothing
/// of a sudden backlog, all of which it would then read for each page.
std::string_view LogTable::ByIndex() const {
  return session_.engine() == Engine::kPostgres
             ? "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; "
             : "";
}

Result<void> LogTable::FreePlanner() const {
  if (session_.engine() == Engine::kPostgres)
    LEVADA_TRY(session_.Execute("RESET enable_seqscan; RESET enable_bitmapscan"));
  return {};
}

}  // namespace levada::sql::trigger
