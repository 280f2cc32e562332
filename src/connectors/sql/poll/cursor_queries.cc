#include "connectors/sql/poll/cursor_queries.h"

#include <array>
#include <utility>

#include "base/strings.h"

namespace levada::sql {

Result<CursorQueries> CursorQueries::Of(Session& session, const Relation& relation, const Cursor& cursor) {
  Relation column = LEVADA_TRY(session.Narrow(relation, std::array{cursor.place()}));
  return CursorQueries(session, std::move(column));
}

CursorQueries::CursorQueries(Session& session, Relation column)
    : session_(&session),
      column_(std::move(column)),
      name_(QuoteName(session.engine(), column_.schema->columns[0].name)) {}

Result<std::string> CursorQueries::Compare(std::string_view relation, std::string_view value) const {
  const std::string literal = LEVADA_TRY(QuoteAs(session_->engine(), column_.schema->columns[0], value));
  return fmt::format("{} {} {}", name_, relation, literal);
}

Result<std::string> CursorQueries::Above(const std::optional<Floor>& floor) const {
  return floor ? Compare(floor->is_closed ? ">" : ">=", floor->value) : name_ + " IS NOT NULL";
}

Result<std::string> CursorQueries::Below(const std::optional<Floor>& floor) const {
  return floor ? Compare(floor->is_closed ? "<=" : "<", floor->value) : "FALSE";
}

Result<std::optional<std::string>> CursorQueries::Greatest(std::string_view condition) const {
  return First(fmt::format("WHERE {} ORDER BY {} DESC LIMIT 1", condition, name_));
}

Result<std::optional<std::string>> CursorQueries::Nth(std::string_view condition, std::size_t place) const {
  return First(fmt::format("WHERE {} ORDER BY {} LIMIT 1 OFFSET {}", condition, name_, place - 1));
}

Result<bool> CursorQueries::HasMoreThan(std::string_view condition, std::size_t rows) const {
  const std::string sql =
      fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 1 OFFSET {}", column_.from, condition, rows);
  return !LEVADA_TRY(session_->Query(sql)).empty();
}

Result<std::uint64_t> CursorQueries::Count(std::string_view condition) const {
  const std::string sql = fmt::format("SELECT count(*) FROM {} WHERE {}", column_.from, condition);
  return ParseNumber<std::uint64_t>(LEVADA_TRY(session_->Query(sql)).at(0).at(0).value_or("")).value_or(0);
}

Result<std::optional<std::string>> CursorQueries::First(std::string_view clauses) const {
  const TableRows rows = LEVADA_TRY(SelectAll(*session_, column_, clauses));
  return rows.size() == 0 ? std::nullopt : ValueText(session_->engine(), rows, 0, 0);
}

}  // namespace levada::sql
