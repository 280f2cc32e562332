#include "connectors/sql/poll/key_copy.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/json_reader.h"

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

/// The condition that the key, whose columns are `names`, comes after `place`.
Result<std::string> After(Engine engine, const TableSchema& schema, const std::vector<std::string>& names,
                          const KeyPlace& place) {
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

KeyPlace PlaceOfLast(Engine engine, const TableRows& rows) {
  KeyPlace place;
  for (const std::size_t part : rows.schema->key)
    place.push_back(ValueText(engine, rows, rows.size() - 1, part).value_or(""));
  return place;
}

}  // namespace

std::string EncodePlace(const KeyPlace& place) {
  ByteBuffer json;
  for (const std::string& part : place) {
    if (!json.empty()) json.Append(",");
    AppendJsonString(part, json);
  }
  return fmt::format("[{}]", json.view());
}

Result<KeyPlace> DecodePlace(std::string_view json) {
  KeyPlace place;
  for (const std::string_view part : LEVADA_TRY(JsonItems(json))) {
    std::optional<std::string> text = JsonText(part);
    if (!text) return Fail(ErrorKind::kBadData, "a part of a key is not text");
    place.push_back(*std::move(text));
  }
  return place;
}

Result<void> CopyRows(Session& session, const Relation& relation, std::string_view condition, KeyPlace from,
                      Feed& feed, const std::function<void(const KeyPlace&)>& reached) {
  const TableSchema& schema = *relation.schema;
  const bool is_ordered = HasOrderedKey(relation) && !feed.as_records();
  std::vector<std::string> names;
  names.reserve(schema.key.size());
  for (const std::size_t part : schema.key)
    names.push_back(QuoteName(session.engine(), schema.columns[part].name));

  std::size_t rows = 0;
  do {
    std::string clauses = fmt::format("WHERE {}", condition);
    if (is_ordered) {
      const std::string after = LEVADA_TRY(After(session.engine(), schema, names, from));
      clauses +=
          fmt::format(" AND {} ORDER BY {} LIMIT {}", after, fmt::join(names, ", "), kRowsPerStatement);
    }
    const std::unique_ptr<Scan> scan = LEVADA_TRY(session.Select(relation, clauses));
    rows = 0;
    while (std::optional<Fetched> fetched = LEVADA_TRY(scan->Next(feed.fetch_bytes()))) {
      rows += fetched->rows;
      LEVADA_TRY(feed.Send(*std::move(fetched), Op::kRead, schema));
      if (!is_ordered) continue;
      from = PlaceOfLast(session.engine(), LEVADA_TRY(scan->Last()));
      reached(from);
      LEVADA_TRY(feed.Mark());
    }
  } while (is_ordered && rows == kRowsPerStatement);
  return {};
}

}  // namespace levada::sql
