#include "connectors/sql/sink/mysql_values.h"

#include <algorithm>
#include <ranges>

#include "base/spelled_time.h"
#include "base/strings.h"

namespace levada::sql {
namespace {

using Kind = Type::Kind;

/// Of integers in their shortest spelling.
bool IsLess(std::string_view a, std::string_view b) {
  if (a.starts_with('-') != b.starts_with('-')) return a.starts_with('-');
  if (a.starts_with('-')) std::swap(a, b);
  return std::pair(a.size(), a) < std::pair(b.size(), b);
}

struct Run {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

/// The rows' keys in order, if they lie in a few long runs. Else none.
std::vector<Run> RunsOf(const Field& key, Rows rows) {
  // The server compares each row with the runs one by one.
  constexpr std::size_t kMostRuns = 64;
  constexpr std::size_t kFewestRowsPerRun = 8;
  std::vector<std::int64_t> numbers;
  for (Row row : rows) {
    const auto number = ParseNumber<std::int64_t>(key.In(row).text());
    if (!number) return {};
    numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  std::vector<Run> runs;
  for (const auto run : std::views::chunk_by(numbers, [](auto a, auto b) { return a == b || a + 1 == b; })) {
    if (runs.size() == std::min(kMostRuns, rows.size() / kFewestRowsPerRun)) return {};
    runs.emplace_back(run.front(), run.back());
  }
  return runs;
}

void AppendValues(const Server& server, const Field& field, Rows rows, std::string& sql) {
  for (Row row : rows) AppendLiteral(server, field, field.In(row), sql.append(","));
}

/// An expression for a row's place among `ordered`, from 1.
std::string PlaceAmong(const Server& server, const Field& key, Rows ordered) {
  const std::vector<Run> runs = RunsOf(key, ordered);
  if (runs.empty()) {
    std::string sql = "INTERVAL(" + key.name;
    AppendValues(server, key, ordered, sql);
    return sql + ")";
  }
  std::string sql = "CASE";
  std::int64_t place = 1;
  for (const Run& run : runs) {
    sql += fmt::format(" WHEN {0}<={1} THEN {0}-({2})+{3}", key.name, run.last, run.first, place);
    place += run.last - run.first + 1;
  }
  return sql + " END";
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

bool IsOneInteger(const Fields& key) {
  return key.size() == 1 && key[0]->fit.target().kind == Kind::kInteger;
}

std::optional<std::string> Ranges(const Fields& key, Rows rows) {
  if (!IsOneInteger(key)) return std::nullopt;
  std::string sql;
  for (const Run& run : RunsOf(*key[0], rows))
    sql +=
        fmt::format("{}{} BETWEEN {} AND {}", sql.empty() ? "(" : " OR ", key[0]->name, run.first, run.last);
  if (sql.empty()) return std::nullopt;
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
  std::string sql = "ELT(" + PlaceAmong(server, key, ordered);
  AppendValues(server, field, ordered, sql);
  return sql + ")";
}

}  // namespace levada::sql
