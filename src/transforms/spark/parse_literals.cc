#include <algorithm>
#include <array>
#include <utility>

#include "base/calendar_text.h"
#include "base/strings.h"
#include "transforms/spark/parser.h"

namespace levada::transforms::spark {
namespace {

using enum Kind;

constexpr auto kTypeNames = std::to_array<std::pair<std::string_view, Kind>>({
    {"boolean", kBoolean},
    {"tinyint", kByte},
    {"byte", kByte},
    {"smallint", kShort},
    {"short", kShort},
    {"int", kInt},
    {"integer", kInt},
    {"bigint", kLong},
    {"long", kLong},
    {"float", kFloat},
    {"real", kFloat},
    {"double", kDouble},
    {"decimal", kDecimal},
    {"dec", kDecimal},
    {"numeric", kDecimal},
    {"string", kString},
    {"varchar", kString},
    {"char", kString},
    {"binary", kBinary},
    {"date", kDate},
    {"timestamp", kTimestamp},
    {"timestamp_ltz", kTimestamp},
    {"timestamp_ntz", kLocalTimestamp},
    {"array", kArray},
    {"map", kMap},
    {"struct", kStruct},
});

struct Unit {
  std::string_view name;
  Kind kind;
  std::int64_t size;
};

constexpr auto kUnits = std::to_array<Unit>({
    {"year", kMonths, 12},
    {"month", kMonths, 1},
    {"week", kDays, 7 * kMicrosPerDay},
    {"day", kDays, kMicrosPerDay},
    {"hour", kMicros, MicrosOfClock(1, 0, 0)},
    {"minute", kMicros, MicrosOfClock(0, 1, 0)},
    {"second", kMicros, kMicrosPerSecond},
    {"millisecond", kMicros, 1000},
    {"microsecond", kMicros, 1},
});

/// The sum of amounts, each followed by its unit.
Result<Expression> IntervalOf(const std::vector<std::string>& words) {
  Kind kind = kNull;
  std::int64_t total = 0;
  for (std::size_t i = 0; i < words.size(); i += 2) {
    std::string name = i + 1 < words.size() ? AsciiLower(words[i + 1]) : "";
    if (name.ends_with('s')) name.pop_back();
    const auto unit = std::ranges::find(kUnits, name, &Unit::name);
    const auto amount = ParseNumber<std::int32_t>(words[i]);
    std::int64_t part = 0;
    if (!amount || unit == kUnits.end() || (i > 0 && (kind == kMonths) != (unit->kind == kMonths)) ||
        __builtin_mul_overflow(*amount, unit->size, &part) || __builtin_add_overflow(total, part, &total)) {
      return Unsupported("an INTERVAL but of whole years and months, or of whole days and smaller units,");
    }
    kind = std::max(kind, unit->kind);
  }
  return Expression{.text = std::to_string(total), .type = kind};
}

}  // namespace

Result<Expression> Parser::ParseNumberLiteral(bool negative) {
  const std::string written = AsciiLower(in_.Next().text);
  const std::string digits = written.substr(0, written.find_first_of("lsydfb"));
  const std::string suffix = written.substr(digits.size());
  Expression number{.text = (negative ? "-" : "") + digits};
  const auto whole = ParseNumber<std::int64_t>(number.text);
  if (suffix == "f" || suffix == "d" || (suffix.empty() && digits.contains('e'))) {
    number.type = suffix == "f" ? kFloat : kDouble;
  } else if (whole && suffix != "bd") {
    const bool is_int = suffix.empty() && std::in_range<std::int32_t>(*whole);
    number.type = suffix == "y" ? kByte : suffix == "s" ? kShort : is_int ? kInt : kLong;
  } else {
    const std::size_t point = std::min(digits.find('.'), digits.size());
    const int scale = static_cast<int>(digits.size() - std::min(point + 1, digits.size()));
    const int precision = static_cast<int>(point - std::min(point, digits.find_first_not_of('0'))) + scale;
    if (precision > kMostDigits || digits.contains('e') || suffix.size() == 1)
      return Unsupported("the number " + written);
    number.type = Type::Decimal(std::max(precision, 1), scale);
  }
  return number;
}

Result<Expression> Parser::ParseInterval() {
  std::vector<std::string> words;
  do {
    const std::string sign = in_.Take("-") ? "-" : "";
    const std::string amount = sign + in_.Next().text;
    for (const std::string_view word : SplitList(amount, ' ')) words.emplace_back(word);
    if (words.size() % 2 == 1 || words.empty()) words.push_back(LEVADA_TRY(in_.TakeName()));
  } while (in_.Peek().form == Token::Form::kNumber || in_.Peek().form == Token::Form::kString);
  if (in_.Peek().Is("to")) return Unsupported("INTERVAL … TO");
  return IntervalOf(words);
}

Result<Type> Parser::ParseSchema(std::string_view text) {
  const auto whole = [](std::string_view written) -> Result<Type> {
    Parser parser(LEVADA_TRY(Tokens::Of(written)));
    Type type = LEVADA_TRY(parser.ParseType());
    if (parser.in_.Peek().form != Token::Form::kEnd) return parser.in_.Unexpected("the schema's end");
    return type;
  };
  Result<Type> type = whole(text);
  return type ? type : whole(fmt::format("struct<{} >", text));
}

Result<Type> Parser::ParseType() {
  const Level level(depth_);
  LEVADA_TRY(CheckDepth(depth_));
  const std::string name = AsciiLower(LEVADA_TRY(in_.TakeName()));
  const auto known = std::ranges::find(kTypeNames, name, [](const auto& entry) { return entry.first; });
  if (known == kTypeNames.end()) return Unsupported("the type " + name);
  Type type(known->second);
  if (type.is_nested()) {
    LEVADA_TRY(in_.Expect("<"));
    do {
      if (type.kind == kStruct) type.names.push_back(LEVADA_TRY(in_.TakeName()));
      in_.Take(":");
      type.parts.push_back(LEVADA_TRY(ParseType()));
    } while (type.kind == kStruct ? in_.Take(",")
                                  : type.kind == kMap && type.parts.size() == 1 && in_.Take(","));
    if (type.kind == kMap && type.parts.size() == 1) return in_.Unexpected("','");
    LEVADA_TRY(in_.Expect(">"));
    return type;
  }
  // A cast to varchar(n) is one to a string of any length.
  int precision = 10;
  int scale = 0;
  if (in_.Take("(")) {
    precision = ParseNumber<int>(LEVADA_TRY(in_.TakeDigits())).value_or(0);
    if (in_.Take(",")) scale = ParseNumber<int>(LEVADA_TRY(in_.TakeDigits())).value_or(precision + 1);
    LEVADA_TRY(in_.Expect(")"));
  }
  if (type.kind != kDecimal) return type;
  if (precision >= 1 && precision <= kMostDigits && scale <= precision)
    return Type::Decimal(precision, scale);
  return Fail(ErrorKind::kConfig, "there is no decimal({},{})", precision, scale);
}

}  // namespace levada::transforms::spark
