#include "connectors/sql/trigger/lookup.h"

namespace levada::sql::trigger {

Lookup::Lookup(Session& session, const Relation& table, std::string_view entries)
    : session_(session), table_(table) {
  const Names key = KeyNames(*table.schema);
  join_ = fmt::format("({}) AS l LEFT JOIN {} AS s ON {}", entries, table.from,
                      Matching(session.engine(), "s", key, "l", key));
  is_missing_ = fmt::format("s.{} IS NULL", QuoteName(session.engine(), key.at(0)));
}

Result<std::vector<std::optional<std::size_t>>> Lookup::Weigh() const {
  const std::vector<TextRow> rows = LEVADA_TRY(session_.Query(
      fmt::format("SELECT l.levada_id, CASE WHEN {} THEN NULL ELSE {} END FROM {} ORDER BY l.levada_id",
                  is_missing_, SizeOf(session_.engine(), *table_.schema, "s"), join_)));
  std::vector<std::optional<std::size_t>> sizes;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i > 0 && rows[i][0] == rows[i - 1][0]) {
      return Fail(ErrorKind::kBadData, "two rows of {} have the same key", table_.schema->name);
    }
    sizes.push_back(rows[i][1] ? std::optional<std::size_t>(NumberIn(rows[i], 1)) : std::nullopt);
  }
  return sizes;
}

Result<Fetched> Lookup::Rows() const {
  const std::string columns = ForEach(session_.engine(), ColumnNames(*table_.schema), "s.{0}");
  return FetchAll(
      session_, table_,
      fmt::format("(SELECT l.levada_id, {} FROM {} WHERE NOT ({})) AS r", columns, join_, is_missing_),
      "ORDER BY levada_id");
}

Result<Fetched> Lookup::MissingKeys() const {
  const std::string key = ForEach(session_.engine(), KeyNames(*table_.schema), "l.{0}");
  return FetchAll(session_, LEVADA_TRY(session_.Narrow(table_, table_.schema->key)),
                  fmt::format("(SELECT l.levada_id, {} FROM {} WHERE {}) AS r", key, join_, is_missing_),
                  "ORDER BY levada_id");
}

}  // namespace levada::sql::trigger
