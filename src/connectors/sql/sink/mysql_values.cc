#include "connectors/sql/sink/mysql_values.h"

#include <algorithm>
#include <ranges>

#include "base/spelled_time.h"
#include "base/strings.h"

namespace levada::sql {
namespace {

using Kind = Type::Kind;

bool IsOneInteger(const Fields& key) {
  return key.size() == 1 && key[0]->fit.target().kind == Kind::kInteger;
}

/// Of integers in their shortest spelling.
bool IsLess(std::string_view a, std::string_view b) {
  if (a.starts_with('-') != b.starts_with('-')) return a.starts_with('-');
  if (a.starts_with('-')) std::swap(a, b);
  return std::pair(a.size(), a) < std::pair(b.size(), b);
}

/// Whether the column takes a value's text for the value.
bool SurvivesAsText(const Field* field) {
  return field->form == Field::Form::kText || field->form == Field::Form::kNumeral ||
         field->fit.target().kind == Kind::kInteger;
}

/// False if the server must be given its text.
bool AddMoment(Kind kind, std::string_view text, mysql::BoundValues& values) {
  const std::optional<SpelledMoment> moment = SpelledMoment::Parse(text);
  if (!moment || moment->year == 0 || moment->is_iso || !moment->is_in_calendar()) return false;
  if (kind == Kind::kDate) {
    values.AddDate(*moment);
  } else {
    values.AddDateTime(*moment);
  }
  return true;
}

}  // namespace

mysql::BoundValues Bind(const Binding& binding, Rows rows) {
  // The server escapes each parameter for its logs, whether or not it keeps any, and bytes are quickest.
  // A column in UTF-8 still checks them.
  std::vector<bool> takes_bytes;
  for (const Field* field : binding.all) {
    takes_bytes.push_back(field->fit.target().kind == Kind::kText &&
                          binding.target.relation.facts[field->column].collation.starts_with("utf8mb4_"));
  }
  mysql::BoundValues values(rows.size() * binding.all.size());
  for (Row row : rows) {
    for (std::size_t i = 0; i < binding.all.size(); ++i) {
      const Field& field = *binding.all[i];
      const Value value = field.In(row);
      const Kind kind = field.fit.target().kind;
      if ((kind == Kind::kDate || kind == Kind::kDateTime) && AddMoment(kind, value.text(), values)) continue;
      values.Add(takes_bytes[i] && value.has_text() ? BytesParameter{value.text()}
                                                    : ParameterOf(field, value));
    }
  }
  return values;
}

std::optional<std::string> Ranges(const Fields& key, Rows rows) {
  // Each row that is read is compared with the ranges one by one.
  constexpr std::size_t kMostRanges = 64;
  constexpr std::size_t kFewestRowsPerRange = 8;
  if (!IsOneInteger(key)) return std::nullopt;
  std::vector<std::int64_t> numbers;
  for (Row row : rows) {
    const auto number = ParseNumber<std::int64_t>(key[0]->In(row).text());
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  std::size_t left = std::min(kMostRanges, rows.size() / kFewestRowsPerRange);
  std::string sql;
  for (const auto run : std::views::chunk_by(numbers, [](auto a, auto b) { return a == b || a + 1 == b; })) {
    if (left-- == 0) return std::nullopt;
    sql += fmt::format("{}{} BETWEEN {} AND {}", sql.empty() ? "(" : " OR ", key[0]->name, run.front(),
                       run.back());
  }
  return sql + ")";
}

std::optional<std::vector<Row>> OrderedToPick(const Binding& binding, const Fields& fields, Rows rows) {
  if (!IsOneInteger(binding.key) || !std::ranges::all_of(fields, SurvivesAsText)) return std::nullopt;
  const Field& key = *binding.key.front();
  std::vector<Row> ordered(std::from_range, rows);
  std::ranges::sort(ordered, IsLess, [&](Row row) { return key.In(row).text(); });
  return ordered;
}

std::string Picked(const Server& server, const Field& key, const Field& field, Rows ordered) {
  std::string sql = "ELT(INTERVAL(" + key.name;
  for (const Field* listed : {&key, &field}) {
    for (Row row : ordered) AppendLiteral(server, *listed, listed->In(row), sql.append(","));
    sql += ')';
  }
  return sql;
}

}  // namespace levada::sql
