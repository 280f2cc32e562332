#include "compat/flink_cdc/functions.h"

#include <fmt/args.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "base/strings.h"
#include "formats/java_time_pattern.h"

namespace levada::compat::flink_cdc {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

/// In `sql`, {0} and so on are the arguments and {zone} is the local zone. {local} is the first argument as a
/// local time, {unit} the first as a unit of time, and {pattern} the second as a pattern for strftime.
struct Function {
  std::string_view name;
  std::size_t arguments;
  std::string_view sql;
};

constexpr auto kFunctions = std::to_array<Function>({
    {"abs", 1, "abs({0})"},
    {"ceil", 1, "ceil({0})"},
    {"ceiling", 1, "ceil({0})"},
    {"char_length", 1, "length({0})"},
    {"date_format", 2, "strftime({local}, {pattern})"},
    {"floor", 1, "floor({0})"},
    {"from_unixtime", 1, "strftime(timezone({zone}, to_timestamp({0})), '%Y-%m-%d %H:%M:%S')"},
    {"from_unixtime", 2, "strftime(timezone({zone}, to_timestamp({0})), {pattern})"},
    {"if", 3, "if({0}, {1}, {2})"},
    {"lower", 1, "lower({0})"},
    {"now", 0, "date_trunc('millisecond', now())"},
    {"regexp_replace", 3, R"(regexp_replace({0}, {1}, replace({2}, '\', '\\'), 'g'))"},
    {"round", 2, "round({0}, {1})"},
    {"substr", 2, "substr({0}, {1})"},
    {"substr", 3, "substr({0}, {1}, {2})"},
    {"substring", 2, "substr({0}, {1})"},
    {"substring", 3, "substr({0}, {1}, {2})"},
    {"timestampadd", 3, "({2} + INTERVAL ({1}) {unit})"},
    {"timestampdiff", 3, "date_sub('{unit}', {1}, {2})"},
    {"to_date", 1, "CAST(try_strptime({0}, '%Y-%m-%d') AS DATE)"},
    {"to_date", 2, "CAST(try_strptime({0}, {pattern}) AS DATE)"},
    {"to_timestamp", 1, "try_strptime({0}, '%Y-%m-%d %H:%M:%S')"},
    {"to_timestamp", 2, "try_strptime({0}, {pattern})"},
    {"trim", 1, R"(regexp_replace({0}, '^[\x00- ]+|[\x00- ]+$', '', 'g'))"},
    {"unix_timestamp", 0, "(epoch_ms(now()) // 1000)"},
    {"unix_timestamp", 1, "(epoch_ms(timezone({zone}, try_strptime({0}, '%Y-%m-%d %H:%M:%S'))) // 1000)"},
    {"unix_timestamp", 2, "(epoch_ms(timezone({zone}, try_strptime({0}, {pattern}))) // 1000)"},
    {"upper", 1, "upper({0})"},
    {"uuid", 0, "CAST(uuid() AS VARCHAR)"},
});

constexpr auto kMetadata = std::to_array<Pair>({
    {"__namespace_name__", "''"},
    {"__schema_name__", "__database__"},
    {"__table_name__", "__table__"},
    {"__data_event_type__",
     "CASE WHEN __op__ = 'DELETE' THEN '-D' WHEN __op__ <> 'UPDATE' THEN '+I' "
     "WHEN __image__ = 'before' THEN '-U' ELSE '+U' END"},
});

constexpr auto kClocks = std::to_array<Pair>({
    {"current_timestamp", "date_trunc('millisecond', now())"},
    {"localtimestamp", "date_trunc('millisecond', timezone({zone}, now()))"},
    {"current_date", "CAST(timezone({zone}, now()) AS DATE)"},
    {"current_time", "CAST(strftime(timezone({zone}, now()), '%H:%M:%S') AS INTERVAL)"},
    {"localtime", "CAST(strftime(timezone({zone}, now()), '%H:%M:%S') AS INTERVAL)"},
});

/// Java's letters for the parts of a time, and strftime's.
constexpr auto kTimeFields = std::to_array<Pair>({{"yyyy", "%Y"},
                                                  {"yy", "%y"},
                                                  {"MM", "%m"},
                                                  {"M", "%-m"},
                                                  {"dd", "%d"},
                                                  {"d", "%-d"},
                                                  {"HH", "%H"},
                                                  {"H", "%-H"},
                                                  {"hh", "%I"},
                                                  {"mm", "%M"},
                                                  {"ss", "%S"},
                                                  {"SSS", "%g"}});

std::optional<std::string_view> Find(std::span<const Pair> table, std::string_view key) {
  const auto found = std::ranges::find(table, key, &Pair::first);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

/// A column's type is not known here. An instant is shown in the zone, and a wall-clock time stays as it is.
std::string LocalTime(std::string_view value, const Scope& scope) {
  if (scope.zone == "UTC") return fmt::format("CAST({} AS TIMESTAMP)", value);
  return fmt::format(
      "if(typeof({0}) = 'TIMESTAMP WITH TIME ZONE', timezone({1}, CAST({0} AS TIMESTAMPTZ)), "
      "CAST({0} AS TIMESTAMP))",
      value, QuoteText(scope.zone));
}

Result<std::string> TimePattern(const Operand& written) {
  if (!written.text) return Fail(ErrorKind::kConfig, "its format must be written out, in quotes");
  std::string pattern;
  for (java::TimeTokens tokens(*written.text); !tokens.empty();) {
    const java::TimeToken token = tokens.Take();
    if (token.letter == 0) {
      for (const char c : token.text) pattern.append(c == '%' ? 2 : 1, c);
    } else if (const auto field = Find(kTimeFields, token.text)) {
      pattern += *field;
    } else {
      return Fail(ErrorKind::kConfig, "levada has no '{}' in a time format", token.text)
          .Hint("it has: {}", fmt::join(std::views::keys(kTimeFields), ", "));
    }
  }
  return QuoteText(pattern);
}

Result<std::string> Unit(const Operand& written) {
  std::string unit = AsciiLower(written.text.value_or(""));
  if (RE2::FullMatch(unit, "second|minute|hour|day|month|year")) return unit;
  return Fail(ErrorKind::kConfig, "its unit must be SECOND, MINUTE, HOUR, DAY, MONTH or YEAR");
}

Result<std::string> Fill(std::string_view sql, std::span<const Operand> arguments, const Scope& scope) {
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  for (const Operand& argument : arguments) values.push_back(argument.sql);
  values.push_back(fmt::arg("zone", QuoteText(scope.zone)));
  if (sql.contains("{local}")) values.push_back(fmt::arg("local", LocalTime(arguments[0].sql, scope)));
  if (sql.contains("{unit}")) values.push_back(fmt::arg("unit", LEVADA_TRY(Unit(arguments[0]))));
  if (sql.contains("{pattern}")) values.push_back(fmt::arg("pattern", LEVADA_TRY(TimePattern(arguments[1]))));
  return fmt::vformat(sql, values);
}

}  // namespace

std::string QuoteText(std::string_view text) { return Enclosed(text, '\''); }
std::string QuoteName(std::string_view name) { return Enclosed(name, '"'); }

std::optional<std::string> TranslateWord(std::string_view word, const Scope& scope) {
  if (const auto metadata = Find(kMetadata, word)) return std::string(*metadata);
  if (word == "op_ts" && scope.has_op_ts) return "if(__op__ = 'READ', 0, epoch_ms(__event_time__))";
  if (const auto clock = Find(kClocks, AsciiLower(word))) return Fill(*clock, {}, scope).value();
  return std::nullopt;
}

Result<std::string> TranslateCall(std::string_view name, std::span<const Operand> arguments,
                                  const Scope& scope) {
  const std::string lower = AsciiLower(name);
  const auto each = std::views::transform(arguments, &Operand::sql);
  if (lower == "concat" && !arguments.empty()) return fmt::format("({})", fmt::join(each, " || "));
  if (lower == "coalesce" && !arguments.empty()) return fmt::format("coalesce({})", fmt::join(each, ", "));

  const auto* const function = std::ranges::find_if(kFunctions, [&](const Function& known) {
    return known.name == lower && known.arguments == arguments.size();
  });
  if (function != kFunctions.end()) return Fill(function->sql, arguments, scope).While("{}", name);
  if (std::ranges::contains(kFunctions, lower, &Function::name)) {
    return Fail(ErrorKind::kConfig, "{} does not take {} arguments", name, arguments.size());
  }
  return Fail(ErrorKind::kConfig, "levada has no function {}", name)
      .Hint("take it out, --print the pipeline, and add a `compute` or `exec` transform to that");
}

Result<std::string> TranslateCast(std::string_view value, std::string_view type, std::string_view size,
                                  const Scope& scope) {
  const std::string lower = AsciiLower(type);
  if (RE2::FullMatch(lower, "string|varchar|char")) return fmt::format("CAST({} AS VARCHAR)", value);
  if (lower == "timestamp") return LocalTime(value, scope);
  if (lower == "decimal")
    return fmt::format("TRY_CAST({} AS DECIMAL({}))", value, size.empty() ? "10, 0" : size);
  if (RE2::FullMatch(lower, "boolean|float|double")) return fmt::format("TRY_CAST({} AS {})", value, type);
  // Flink cuts a fraction off, where SQL would round it.
  if (RE2::FullMatch(lower, "tinyint|smallint|int|integer|bigint")) {
    return fmt::format("TRY_CAST(trunc(TRY_CAST({} AS DECIMAL(38, 18))) AS {})", value, type);
  }
  return Fail(ErrorKind::kConfig, "levada has no cast to {}", type);
}

}  // namespace levada::compat::flink_cdc
