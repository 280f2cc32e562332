#include "connectors/sql/trigger/adopted_rows.h"

#include <fmt/ranges.h>
#include <xxhash.h>

#include <algorithm>

#include "base/strings.h"
#include "connectors/sql/trigger/lookup.h"
#include "model/cell.h"

namespace levada::sql::trigger {
namespace {

Result<std::size_t> ColumnOf(const TableSchema& log, std::string_view name, std::string_view option) {
  const auto found = std::ranges::find_if(
      log.columns, [&](const Column& column) { return EqualsIgnoringCase(column.name, name); });
  if (found != log.columns.end()) return found - log.columns.begin();
  return Fail(ErrorKind::kConfig, "the log {} has no column '{}'", log.name, name).Hint("check `{}`", option);
}

Result<Relation> DescribeLog(Session& session, const AdoptedLog& options, const TableName& table) {
  TableName name{table.database, options.table};
  if (const std::size_t dot = options.table.find('.'); dot != std::string::npos) {
    name = {options.table.substr(0, dot), options.table.substr(dot + 1)};
  }
  std::optional<Relation> log = LEVADA_TRY(session.Describe(name));
  if (!log) return Fail(ErrorKind::kConfig, "there is no log table {}", name);
  if (log->schema->key.size() != 1) {
    return Fail(ErrorKind::kConfig, "the log {} has no primary key of one column by which to mark its rows",
                name)
        .Hint("add a column that counts by itself");
  }
  return *std::move(log);
}

/// Never to wait for a writer is never to be part of its deadlock.
Result<std::string> LockingOf(Session& session, const std::string& log) {
  if (session.engine() == Engine::kSqlite) return std::string();
  const auto tried = session.Query(fmt::format("SELECT 1 FROM {} LIMIT 0 FOR UPDATE SKIP LOCKED", log));
  if (!tried && session.error_code() != "1064") return tried.error();
  return std::string(tried ? "FOR UPDATE SKIP LOCKED" : "FOR UPDATE");
}

std::uint64_t HashOf(const TableRows& rows, std::size_t image, std::uint64_t hash) {
  for (std::size_t column = 0; column < rows.schema->columns.size(); ++column) {
    const Cell cell = CellAt(rows, image, column);
    const auto* value = std::get_if<std::string_view>(&cell);
    hash = value != nullptr ? XXH3_64bits_withSeed(value->data(), value->size(), hash)
                            : XXH3_64bits_withSeed(&std::get<Note>(cell), sizeof(Note), ~hash);
  }
  return hash;
}

std::vector<std::string> IdsOf(std::span<const Page::Row> rows) {
  std::vector<std::string> ids;
  for (const Page::Row& row : rows) ids.push_back(row.id);
  return ids;
}

}  // namespace

Result<AdoptedRows> AdoptedRows::Open(Session& session, const AdoptedLog& options, const Relation& table) {
  const Engine engine = session.engine();
  const Relation log = LEVADA_TRY(DescribeLog(session, options, table.schema->name));
  const auto quoted = [&](std::size_t column) { return QuoteName(engine, log.schema->columns[column].name); };
  const Names key = options.key.empty() ? KeyNames(*table.schema) : options.key;
  if (key.size() != table.schema->key.size()) {
    return Fail(ErrorKind::kConfig, "log_key has {} columns, and the key of {} has {}", key.size(),
                table.schema->name, table.schema->key.size());
  }

  AdoptedRows rows;
  rows.table_ = table;
  std::vector<std::size_t> read = log.schema->key;
  if (!options.operation.empty())
    read.push_back(LEVADA_TRY(ColumnOf(*log.schema, options.operation, "log_operation")));
  rows.log_ = LEVADA_TRY(session.Narrow(log, read));
  rows.id_ = quoted(read[0]);
  const std::string flag = quoted(LEVADA_TRY(ColumnOf(*log.schema, options.flag, "log_flag")));
  rows.is_pending_ = fmt::format("{} = {}", flag, LEVADA_TRY(QuoteText(engine, options.pending)));
  rows.set_done_ = fmt::format("{} = {}", flag, LEVADA_TRY(QuoteText(engine, options.done)));
  for (std::size_t i = 0; i < key.size(); ++i) {
    const Column& own = table.schema->columns[table.schema->key[i]];
    const std::string column = quoted(LEVADA_TRY(ColumnOf(*log.schema, key[i], "log_key")));
    const std::string value =
        engine == Engine::kPostgres ? fmt::format("CAST({} AS {})", column, own.source_type) : column;
    rows.key_as_table_ += fmt::format(", {} AS {}", value, QuoteName(engine, own.name));
    rows.is_pending_ += fmt::format(" AND {} IS NOT NULL", column);
  }
  rows.locking_ = LEVADA_TRY(LockingOf(session, log.from));
  rows.by_id_ = log.from;
  const auto index = std::ranges::find(log.indexes, log.schema->key, &Index::columns);
  if (engine == Engine::kMySql && index != log.indexes.end()) {
    rows.by_id_ += fmt::format(" FORCE INDEX ({})", QuoteName(engine, index->name));
  }
  return rows;
}

Result<Page> AdoptedRows::Next(Session& session, std::string_view after, std::size_t bytes) const {
  return Read(session, after.empty() ? "1 = 1" : fmt::format("{} > {}", id_, after), "", bytes);
}

Result<Page> AdoptedRows::Lock(Session& session, std::span<const std::string> ids, std::size_t bytes) const {
  return Read(session, IsAmong(ids), locking_, bytes);
}

Result<void> AdoptedRows::MarkDone(Session& session, std::span<const std::string> ids) const {
  if (ids.empty()) return {};
  LEVADA_TRY(session.Execute(fmt::format("UPDATE {} SET {} WHERE {}", by_id_, set_done_, IsAmong(ids))));
  return {};
}

Result<std::uint64_t> AdoptedRows::CountPending(Session& session) const {
  const std::string sql = fmt::format("SELECT count(*) FROM {} WHERE {}", log_.from, is_pending_);
  return static_cast<std::uint64_t>(NumberIn(LEVADA_TRY(session.Query(sql)).at(0), 0));
}

std::string AdoptedRows::IsAmong(std::span<const std::string> ids) const {
  return fmt::format("{} IN ({})", id_, fmt::join(ids, ","));
}

Result<Page> AdoptedRows::Read(Session& session, std::string_view condition, std::string_view locking,
                               std::size_t bytes) const {
  const std::string clauses = fmt::format("WHERE {} AND {} ORDER BY {}.{} LIMIT {} {}", is_pending_,
                                          condition, log_.from, id_, kPageRows, locking);
  const TableRows pending =
      LEVADA_TRY(LEVADA_TRY(FetchAll(session, log_, locking.empty() ? log_.from : by_id_, clauses)).decode());
  Page page;
  for (std::size_t i = 0; i < pending.size(); ++i) {
    Page::Row& row = page.rows.emplace_back(LEVADA_TRY(QuoteValue(session.engine(), pending, i, 0)));
    if (pending.schema->columns.size() == 1) continue;
    // An ENUM gives its ordinal in MySQL's spelling, and its label in any other.
    row.says_insert = AsciiLower(ValueText(Engine::kPostgres, pending, i, 1).value_or("")).starts_with('i');
  }
  if (page.rows.empty()) return page;

  const auto look_up = [&] {
    return Lookup(session, table_,
                  fmt::format("SELECT {} AS levada_id{} FROM {} WHERE {}", id_, key_as_table_, log_.from,
                              IsAmong(IdsOf(page.rows))));
  };
  const auto sizes = LEVADA_TRY(look_up().Weigh());
  std::size_t taken = 0;
  for (; taken < sizes.size() && page.weight < bytes; ++taken) page.weight += sizes[taken].value_or(0);
  const bool is_whole = sizes.size() == page.rows.size();
  page.rows.resize(std::max<std::size_t>(taken, 1));
  const Lookup lookup = look_up();
  page.found = LEVADA_TRY(LEVADA_TRY(lookup.Rows()).decode());
  page.missing = LEVADA_TRY(LEVADA_TRY(lookup.MissingKeys()).decode());

  const auto missing = std::ranges::count(std::span(sizes).first(taken), std::optional<std::size_t>());
  if (!is_whole || std::cmp_not_equal(missing, page.missing.size()) || page.found.size() + missing != taken) {
    return Fail(ErrorKind::kTransient, "{} changed while its rows were looked up", table_.schema->name);
  }
  std::uint32_t found = 0;
  for (std::uint32_t i = 0; i < taken; ++i) {
    Page::Row& row = page.rows[i];
    row.is_found = sizes[i].has_value();
    row.image = row.is_found ? found++ : i - found;
    row.hash = HashOf(row.is_found ? page.found : page.missing, row.image, row.is_found ? 1 : 0);
  }
  return page;
}

}  // namespace levada::sql::trigger
