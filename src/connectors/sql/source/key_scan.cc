#include "connectors/sql/source/key_scan.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace levada::sql {
namespace {

constexpr std::size_t kRowsPerStatement = 200'000;

bool HasOrderedKey(const Relation& relation) {
  const TableSchema& schema = *relation.schema;
  return std::ranges::none_of(schema.key, [&](std::size_t part) { return schema.columns[part].nullable; }) &&
         std::ranges::any_of(relation.indexes, [&](const Index& index) {
           return index.is_unique && index.columns == schema.key;
         });
}

std::vector<std::string> QuotedKey(Engine engine, const TableSchema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.key.size());
  for (const std::size_t part : schema.key) names.push_back(QuoteName(engine, schema.columns[part].name));
  return names;
}

KeyPlace PlaceOfLast(Engine engine, const TableRows& rows) {
  KeyPlace place;
  for (const std::size_t part : rows.schema->key)
    place.push_back(ValueText(engine, rows, rows.size() - 1, part).value_or(""));
  return place;
}

Result<std::string> ClausesOf(const KeyScan& scan, Engine engine, const TableSchema& schema,
                              const KeyPlace& place) {
  if (scan.stride == Stride::kUnordered) return fmt::format("WHERE {}", scan.condition);
  const std::string after = LEVADA_TRY(KeyIsAfter(engine, schema, place));
  return fmt::format("WHERE {} AND {} ORDER BY {}{}", scan.condition, after,
                     fmt::join(QuotedKey(engine, schema), ", "),
                     scan.stride == Stride::kLong ? fmt::format(" LIMIT {}", kRowsPerStatement) : "");
}

}  // namespace

Result<std::string> KeyIsAfter(Engine engine, const TableSchema& schema, const KeyPlace& place) {
  const std::vector<std::string> names = QuotedKey(engine, schema);
  if (place.size() != names.size()) return "TRUE";
  std::vector<std::string> values;
  values.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i)
    values.push_back(LEVADA_TRY(QuoteAs(engine, schema.columns[schema.key[i]], place[i])));
  if (engine != Engine::kMySql)
    return fmt::format("({}) > ({})", fmt::join(names, ", "), fmt::join(values, ", "));

  // MySQL would answer a comparison of rows by reading the index from its start.
  std::string after = fmt::format("{} > {}", names.back(), values.back());
  for (std::size_t i = names.size() - 1; i-- > 0;)
    after = fmt::format("({0} > {1} OR ({0} = {1} AND {2}))", names[i], values[i], after);
  return after;
}

Result<Stride> ChooseStride(Session& session, const Relation& relation, Stride wanted) {
  if (wanted == Stride::kUnordered || !HasOrderedKey(relation)) return Stride::kUnordered;
  if (session.engine() != Engine::kSqlite) return wanted;
  return LEVADA_TRY(session.Query("PRAGMA journal_mode")).at(0).at(0) == "wal" ? wanted : Stride::kShort;
}

Result<void> KeyScan::Run(Session& session, const Relation& relation, const Visitor& visit) const {
  KeyPlace place = stride == Stride::kUnordered ? KeyPlace() : after;
  for (bool has_more = true; has_more;) {
    const std::string clauses = LEVADA_TRY(ClausesOf(*this, session.engine(), *relation.schema, place));
    std::unique_ptr<Scan> scan = LEVADA_TRY(session.Select(relation, clauses));
    std::size_t rows = 0;
    while (scan) {
      std::optional<Fetched> fetched = LEVADA_TRY(scan->Next(fetch_bytes));
      if (!fetched) break;
      rows += fetched->rows;
      if (stride != Stride::kUnordered) place = PlaceOfLast(session.engine(), LEVADA_TRY(scan->Last()));
      if (stride == Stride::kShort) scan.reset();
      LEVADA_TRY(visit(*std::move(fetched), place));
    }
    has_more = !scan || (stride == Stride::kLong && rows == kRowsPerStatement);
  }
  return {};
}

}  // namespace levada::sql
