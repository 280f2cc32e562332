#include <algorithm>
#include <array>

#include "transforms/lines/regex.h"
#include "transforms/spark/functions.h"
#include "transforms/spark/native.h"
#include "transforms/spark/time_pattern.h"

namespace levada::transforms::spark {
namespace {

using enum Kind;

/// Each type is a letter: one of kLetters, or a string that is checked if it is a literal (`r`egular
/// expression, time `z`one), or that must be one (`j`son path, time `p`attern).
struct Fixed {
  std::string_view names;
  std::string_view parameters;
  char result;
  std::string_view sql;  ///< The session's time zone follows the arguments.
};

constexpr std::string_view kLetters = "BildsbDLt";
constexpr std::array kKinds{kBoolean, kInt,  kLong,           kDouble,   kString,
                            kBinary,  kDate, kLocalTimestamp, kTimestamp};
constexpr char kStrings = 'a';

constexpr auto kFixed = std::to_array<Fixed>({
    {"not", "B", 'B', "NOT {0}"},
    {"like", "ss", 'B', R"({0} LIKE {1} ESCAPE '\')"},
    {"like", "sss", 'B', "{0} LIKE {1} ESCAPE {2}"},
    {"ilike", "ss", 'B', R"(spark_lower({0}) LIKE spark_lower({1}) ESCAPE '\')"},
    {"rlike regexp regexp_like", "sr", 'B', "spark_rlike({0}, {1})"},
    {"regexp_extract", "sr", 's', "spark_regexp_extract({0}, {1}, 1)"},
    {"regexp_extract", "sri", 's', "spark_regexp_extract({0}, {1}, {2})"},
    {"regexp_extract_all", "sr", kStrings, "spark_regexp_extract_all({0}, {1}, 1)"},
    {"regexp_extract_all", "sri", kStrings, "spark_regexp_extract_all({0}, {1}, {2})"},
    {"regexp_substr", "sr", 's', "nullif(spark_regexp_extract({0}, {1}, 0), '')"},
    {"regexp_count", "sr", 'i', "len(spark_regexp_extract_all({0}, {1}, 0))"},
    {"regexp_replace", "srs", 's', "spark_regexp_replace({0}, {1}, {2})"},
    {"split", "sr", kStrings, "spark_split({0}, {1}, -1)"},
    {"split", "sri", kStrings, "spark_split({0}, {1}, {2})"},
    {"split_part", "ssi", 's', "spark_split_part({0}, {1}, {2})"},
    {"get_json_object", "sj", 's', "spark_get_json_object({0}, {1})"},

    {"upper ucase", "s", 's', "spark_upper({0})"},
    {"lower lcase", "s", 's', "spark_lower({0})"},
    {"initcap", "s", 's', "spark_initcap({0})"},
    {"substring substr", "si", 's', "spark_substring({0}, {1}, 2147483647)"},
    {"substring substr", "sii", 's', "spark_substring({0}, {1}, {2})"},
    {"left", "si", 's', "spark_substring({0}, 1, {1})"},
    {"right", "si", 's', "spark_substring({0}, -{1}::BIGINT, CASE WHEN {1} > 0 THEN 2147483647 ELSE 0 END)"},
    {"substring_index", "ssi", 's', "spark_substring_index({0}, {1}, {2})"},
    {"trim btrim", "s", 's', "trim({0}, ' ')"},
    {"ltrim", "s", 's', "ltrim({0}, ' ')"},
    {"rtrim", "s", 's', "rtrim({0}, ' ')"},
    {"btrim", "ss", 's', "trim({0}, {1})"},
    {"trim", "ss", 's', "trim({1}, {0})"},
    {"ltrim", "ss", 's', "ltrim({1}, {0})"},
    {"rtrim", "ss", 's', "rtrim({1}, {0})"},
    {"lpad", "si", 's', "spark_pad({0}, {1}, ' ', true)"},
    {"lpad", "sis", 's', "spark_pad({0}, {1}, {2}, true)"},
    {"rpad", "si", 's', "spark_pad({0}, {1}, ' ', false)"},
    {"rpad", "sis", 's', "spark_pad({0}, {1}, {2}, false)"},
    {"replace", "ss", 's', "replace({0}, {1}, '')"},
    {"replace", "sss", 's', "replace({0}, {1}, {2})"},
    {"translate", "sss", 's', "translate({0}, {1}, {2})"},
    {"repeat", "si", 's', "repeat({0}, {1})"},
    {"space", "i", 's', "repeat(' ', {0})"},
    {"instr", "ss", 'i', "spark_locate({1}, {0}, 1)"},
    {"locate position", "ss", 'i', "spark_locate({0}, {1}, 1)"},
    {"locate position", "ssi", 'i', "CASE WHEN {2} IS NULL THEN 0 ELSE spark_locate({0}, {1}, {2}) END"},
    {"startswith", "ss", 'B', "starts_with({0}, {1})"},
    {"endswith", "ss", 'B', "ends_with({0}, {1})"},
    {"contains", "ss", 'B', "contains({0}, {1})"},
    {"ascii", "s", 'i', "ascii({0})"},
    {"chr char", "l", 's', "CASE WHEN {0} < 0 THEN '' ELSE chr(({0} % 256)::INTEGER) END"},
    {"uuid", "", 's', "uuid()"},

    {"md5", "b", 's', "md5({0})"},
    {"sha sha1", "b", 's', "sha1({0})"},
    {"sha2", "bi", 's', "spark_sha2({0}, {1})"},
    {"crc32", "b", 'l', "spark_crc32({0})"},
    {"base64", "b", 's', "spark_base64({0})"},
    {"unbase64", "s", 'b', "spark_unbase64({0})"},
    {"unhex", "s", 'b', "spark_unhex({0})"},

    {"sqrt", "d", 'd', "CASE WHEN {0} < 0 THEN 'nan'::DOUBLE ELSE sqrt({0}) END"},
    {"pow power", "dd", 'd', "pow({0}, {1})"},
    {"exp", "d", 'd', "exp({0})"},
    {"ln log", "d", 'd', "CASE WHEN {0} > 0 THEN ln({0}) END"},
    {"log10", "d", 'd', "CASE WHEN {0} > 0 THEN log10({0}) END"},
    {"log2", "d", 'd', "CASE WHEN {0} > 0 THEN ln({0}) / ln(2) END"},
    {"log", "dd", 'd', "CASE WHEN {0} > 0 AND {1} > 0 THEN ln({1}) / ln({0}) END"},
    {"sign signum", "d", 'd', "CASE WHEN isnan({0}) OR {0} = 0 THEN {0} ELSE sign({0}) END"},
    {"isnan", "d", 'B', "coalesce(isnan({0}), false)"},
    {"pi", "", 'd', "pi()"},
    {"rand random", "", 'd', "random()"},

    {"current_timestamp now", "", 't', "make_timestamp(epoch_us(now()))"},
    {"current_date curdate", "", 'D', "spark_local(make_timestamp(epoch_us(now())), {0})"},
    {"unix_timestamp", "", 'l', "epoch_us(now()) // 1000000"},
    {"year", "D", 'i', "year({0})"},
    {"quarter", "D", 'i', "quarter({0})"},
    {"month", "D", 'i', "month({0})"},
    {"day dayofmonth", "D", 'i', "day({0})"},
    {"dayofweek", "D", 'i', "dayofweek({0}) + 1"},
    {"weekday", "D", 'i', "isodow({0}) - 1"},
    {"dayofyear", "D", 'i', "dayofyear({0})"},
    {"weekofyear", "D", 'i', "week({0})"},
    {"last_day", "D", 'D', "last_day({0})"},
    {"date_add dateadd", "Di", 'D', "{0} + {1}"},
    {"date_sub", "Di", 'D', "{0} - {1}"},
    {"datediff date_diff", "DD", 'i', "{0} - {1}"},
    {"add_months", "Di", 'D', "{0} + to_months({1})"},
    {"months_between", "tt", 'd', "spark_months_between({0}, {1}, true, {2})"},
    {"months_between", "ttB", 'd', "spark_months_between({0}, {1}, {2}, {3})"},
    {"make_date", "iii", 'D', "TRY_CAST(lpad({0}::VARCHAR, 4, '0') || '-' || {1} || '-' || {2} AS DATE)"},
    {"unix_date", "D", 'i', "{0} - DATE '1970-01-01'"},
    {"date_from_unix_date", "i", 'D', "DATE '1970-01-01' + {0}"},
    {"date_format", "tp", 's', "spark_format_time({0}, {1}, {2})"},
    {"from_unixtime", "l", 's',
     "spark_format_time(make_timestamp({0} * 1000000), 'yyyy-MM-dd HH:mm:ss', {1})"},
    {"from_unixtime", "lp", 's', "spark_format_time(make_timestamp({0} * 1000000), {1}, {2})"},
    {"from_utc_timestamp", "tz", 't', "spark_local({0}, {1})"},
    {"to_utc_timestamp", "tz", 't', "spark_instant({0}, {1})"},
    {"timestamp_millis", "l", 't', "make_timestamp({0} * 1000)"},
    {"timestamp_micros", "l", 't', "make_timestamp({0})"},
    {"unix_seconds", "t", 'l', "epoch_us(date_trunc('second', {0})) // 1000000"},
    {"unix_millis", "t", 'l', "epoch_us(date_trunc('millisecond', {0})) // 1000"},
    {"unix_micros", "t", 'l', "epoch_us({0})"},
});

Type TypeNamed(char letter) {
  if (letter == kStrings) return Type::Array(kString);
  return kLetters.contains(letter) ? kKinds.at(kLetters.find(letter)) : kString;
}

Result<void> CheckLiteral(const Call& call, std::size_t index, char letter) {
  if (letter == 'p') LEVADA_TRY(TimePattern::ForPrinting(LEVADA_TRY(call.Literal(index))));
  if (letter == 'j') LEVADA_TRY(CheckJsonPath(LEVADA_TRY(call.Literal(index))));
  if (letter == 'r' && call[index].literal) LEVADA_TRY(Regex::Compile(*call[index].literal));
  if (letter == 'z' && call[index].literal) LEVADA_TRY(ParseZone(*call[index].literal));
  // Spark has other forms of some functions for bytes.
  if (letter == 's' && call[index].type.kind == kBinary)
    return Fail(ErrorKind::kConfig, "cast its binary argument to a string");
  return {};
}

}  // namespace

bool IsFixedFunction(std::string_view name) {
  return std::ranges::any_of(kFixed, [&](const Fixed& fixed) { return IsAmong(name, fixed.names); });
}

Result<std::optional<Value>> TranslateFixed(const Call& call) {
  const auto fixed = std::ranges::find_if(kFixed, [&](const Fixed& one) {
    return one.parameters.size() == call.size() && IsAmong(call.name, one.names);
  });
  if (fixed == kFixed.end()) return std::nullopt;
  Values arguments;
  for (std::size_t i = 0; i < call.size(); ++i) {
    LEVADA_TRY(CheckLiteral(call, i, fixed->parameters[i]));
    arguments.push_back(LEVADA_TRY(call.As(i, TypeNamed(fixed->parameters[i]))));
  }
  arguments.push_back(call.casts.zone());
  return Make(TypeNamed(fixed->result), fixed->sql, arguments);
}

}  // namespace levada::transforms::spark
