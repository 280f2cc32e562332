#include "connectors/sql/trigger/phrases.h"

#include "base/strings.h"
#include "model/checkpoint.h"
#include "model/rows_builder.h"

namespace levada::sql::trigger {

Names ColumnNames(const TableSchema& table) {
  Names names;
  for (const Column& column : table.columns) names.push_back(column.name);
  return names;
}

std::string ForEach(Engine engine, std::span<const std::string> names,
                    fmt::format_string<std::string> pattern, std::string_view separator) {
  std::string text;
  for (const std::string& name : names) {
    if (!text.empty()) text += separator;
    text += fmt::format(pattern, QuoteName(engine, name));
  }
  return text;
}

std::string Matching(Engine engine, std::string_view left_alias, std::span<const std::string> left,
                     std::string_view right_alias, std::span<const std::string> right) {
  std::string text;
  for (std::size_t i = 0; i < left.size(); ++i) {
    text += fmt::format("{}{}.{} = {}.{}", i == 0 ? "" : " AND ", left_alias, QuoteName(engine, left[i]),
                        right_alias, QuoteName(engine, right[i]));
  }
  return text;
}

std::string SizeOf(Engine engine, const TableSchema& table, std::string_view alias) {
  constexpr std::size_t kBytesPerValue = 12;
  std::string sum = std::to_string(kBytesPerValue * table.columns.size());
  for (const Column& column : table.columns) {
    if (FixedWidth(column) != 0) continue;
    const std::string value = fmt::format("{}.{}", alias, QuoteName(engine, column.name));
    sum +=
        fmt::format(" + COALESCE(octet_length({}{}), 0)", value, engine == Engine::kPostgres ? "::text" : "");
  }
  return sum;
}

std::string NameLiteral(Engine engine, std::string_view name) {
  return QuoteText(engine, name).value_or("NULL");
}

std::string Digest(std::string text, std::size_t digits) {
  return Blob::Make(std::move(text))->hash.substr(0, digits);
}

std::int64_t NumberIn(const TextRow& row, std::size_t column) {
  return row[column] ? ParseNumber<std::int64_t>(*row[column]).value_or(0) : 0;
}

Result<void> ExecuteAll(Session& session, std::span<const std::string> statements) {
  for (const std::string& statement : statements) LEVADA_TRY(session.Execute(statement));
  return {};
}

Result<void> AvoidGapLocks(Session& session) {
  if (session.engine() != Engine::kMySql) return {};
  // A server that logs statements refuses to write at this level.
  if (LEVADA_TRY(session.Query("SELECT 1 FROM DUAL WHERE @@binlog_format = 'STATEMENT'")).empty()) {
    LEVADA_TRY(session.Execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"));
  }
  return {};
}

Result<void> BeginSnapshot(Session& session) {
  if (session.engine() == Engine::kMySql)
    LEVADA_TRY(session.Execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
  LEVADA_TRY(session.Execute(session.engine() == Engine::kPostgres ? "BEGIN ISOLATION LEVEL REPEATABLE READ"
                                                                   : "BEGIN"));
  return {};
}

Result<void> BeginWriting(Session& session) {
  LEVADA_TRY(session.Execute(session.engine() == Engine::kSqlite ? "BEGIN IMMEDIATE" : "BEGIN"));
  return {};
}

Result<Fetched> FetchAll(Session& session, Relation relation, std::string from, std::string_view clauses) {
  constexpr std::size_t kMostBytes = std::size_t{2} << 30;
  relation.from = std::move(from);
  const std::unique_ptr<Scan> scan = LEVADA_TRY(session.Select(relation, clauses));
  std::optional<Fetched> fetched = LEVADA_TRY(scan->Next(kMostBytes));
  if (!fetched) {
    return Fetched{.decode = [schema = relation.schema]() -> Result<TableRows> {
      return RowsBuilder(schema, 0).Finish();
    }};
  }
  if (LEVADA_TRY(scan->Next(1))) {
    return Fail(ErrorKind::kBadData, "a change of {} is larger than 2 GB", relation.schema->name);
  }
  return *std::move(fetched);
}

}  // namespace levada::sql::trigger
