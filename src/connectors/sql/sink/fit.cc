#include "connectors/sql/sink/fit.h"

#include <simdutf.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <ranges>

#include "base/calendar_text.h"
#include "base/numeral.h"
#include "base/spelled_time.h"
#include "base/strings.h"
#include "connectors/sql/sink/design.h"
#include "formats/sql_facts.h"

namespace levada::sql {
namespace {

using Kind = Type::Kind;

constexpr std::string_view kFits;
constexpr std::string_view kNotNumber = "it is not a number";
constexpr std::string_view kOutOfRange = "it is out of range";
constexpr std::string_view kRounded = "it would be rounded";
constexpr std::string_view kTooLong = "it is too long";

bool IsNotFinite(std::string_view text) { return text == "NaN" || text == "Infinity" || text == "-Infinity"; }

/// As in a postcode or a telephone number.
bool HasNeedlessStart(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return text.starts_with('+') || (text.size() > 1 && text[0] == '0' && text[1] != '.');
}

/// The digits that an element of PostgreSQL's array or range keeps: after the point, or of a float in all.
std::optional<std::size_t> DigitsOfElement(std::string_view sql) {
  if (sql == "real[]") return FLT_DIG;
  if (sql == "double precision[]") return DBL_DIG;
  if (sql == "money[]") return 2;
  if (!sql.ends_with("[]") && !sql.ends_with("range")) return std::nullopt;
  const bool is_time = sql.starts_with("time") || sql.starts_with("ts") || sql.starts_with("interval");
  if (!is_time && !sql.starts_with("numeric(")) return std::nullopt;
  const std::size_t close = sql.find(')');
  if (close == std::string_view::npos) return 6;
  if (!is_time && !sql.contains(',')) return 0;
  const std::size_t start = sql.find_last_of("(,", close) + 1;
  return ParseNumber<std::size_t>(sql.substr(start, close - start)).value_or(0);
}

bool RoundsElement(std::string_view sql, std::string_view text) {
  if (sql == "date[]" || sql == "daterange") return text.contains(':');
  const bool is_float = sql == "real[]" || sql == "double precision[]";
  const std::optional<std::size_t> most = DigitsOfElement(sql);
  for (std::size_t at = 0; most && at < text.size(); ++at) {
    const std::size_t end = std::min(text.find_first_not_of("0123456789.", at), text.size());
    std::string_view digits = text.substr(at, end - at);
    digits = digits.substr(0, digits.find_last_not_of("0.") + 1);
    digits.remove_prefix(
        std::min(is_float ? digits.find_first_not_of("0.") : digits.find('.'), digits.size()));
    if (digits.size() - (digits.contains('.') ? 1 : 0) > *most) return true;
    at = end;
  }
  return false;
}

/// For the types of PostgreSQL's own that cut or round without a word.
std::string_view CheckOther(const Type& target, std::string_view text) {
  if (RoundsElement(target.sql, text)) return kRounded;
  if (target.name == "name") return text.size() > kLongestPostgresName ? kTooLong : kFits;
  if (target.name == "\"char\"") return text.size() > 1 && text[0] != '\\' ? kTooLong : kFits;
  const std::optional<Numeral> amount = target.name == "money" ? Numeral::Parse(text) : std::nullopt;
  return amount && amount->fraction_digits() > 2 ? kRounded : kFits;
}

bool HoldsAllIntegers(const Type& target, const Column& source) {
  if (source.type > ValueType::kUInt64) return false;
  const bool is_unsigned = IsUnsigned(source.type);
  const std::uint64_t most = UINT64_MAX >> (64 - (8 * FixedWidth(source)) + (is_unsigned ? 0 : 1));
  return target.most >= most && (is_unsigned || target.least < -static_cast<std::int64_t>(most));
}

bool IsCertain(const Server& server, const Column& source, const Type& target) {
  const bool is_signed = !target.name.contains("unsigned");
  switch (target.kind) {
    case Kind::kInteger:
      return HoldsAllIntegers(target, source);
    case Kind::kDecimal:
      return source.type == ValueType::kDecimal && is_signed &&
             target.Holds({.kind = Kind::kDecimal,
                           .length = static_cast<std::uint64_t>(source.precision),
                           .scale = source.scale.value_or(0)});
    case Kind::kFloat:
    case Kind::kDouble:
      // What a DOUBLE(M,D) stores may be a hair away from D digits.
      return IsFloat(source.type) && target.scale && source.source_type == target.sql;
    case Kind::kNumeric:
      return IsBinary(source.type) || (source.type < ValueType::kUInt64 && server.is_sqlite());
    case Kind::kAny:
      return !IsFloat(source.type);
    case Kind::kOther:
      return source.source_type == target.sql && target.sql.ends_with("[]");
    default:
      return false;
  }
}

}  // namespace

bool IsInteger(ValueType type) {
  return type <= ValueType::kUInt64 || type == ValueType::kBit || type == ValueType::kYear;
}

Fit::Fit(const Server& server, const Column& source, Type target, bool takes_null, bool lacks_four_bytes)
    : engine_(server.engine),
      is_mariadb_(server.is_mariadb),
      column_(source.name),
      source_(source.type),
      is_source_padded_(source.source_type.starts_with("character(") || TypeName(source) == "char"),
      target_(std::move(target)),
      takes_null_(takes_null),
      lacks_four_bytes_(lacks_four_bytes),
      is_certain_(IsCertain(server, source, target_)) {}

std::string Fit::Explain(std::string_view reason) const {
  return fmt::format("the value of '{}' does not fit the target's {}: {}", column_,
                     target_.sql.empty() ? "column" : target_.sql, reason);
}

std::string_view Fit::Check(Value& value, Sheet& sheet) const {
  const std::string_view text = value.text();
  switch (target_.kind) {
    case Kind::kInteger:
    case Kind::kYear:
    case Kind::kBits:
    case Kind::kFloat:
    case Kind::kDouble:
    case Kind::kDecimal:
      return CheckNumber(value, sheet);
    case Kind::kNumeric:
    case Kind::kAny:
      return CheckAffinity(text);
    case Kind::kDate:
    case Kind::kDateTime:
      return CheckMoment(value, sheet);
    case Kind::kTime:
      // An interval has more forms than a time, and only the server knows them all.
      return target_.sql == "interval" && source_ == ValueType::kText ? CheckText(value) : CheckTime(text);
    case Kind::kEnum:
    case Kind::kSet:
      return CheckLabels(text);
    case Kind::kJson:
      if (const std::string_view reason = CheckText(value); !reason.empty()) return reason;
      return CheckJson(text);
    case Kind::kBytes:
      if (target_.length != 0 && text.size() > target_.length) return kTooLong;
      return target_.is_padded && text.size() < target_.length ? "it would be padded" : kFits;
    case Kind::kText:
      return CheckText(value);
    case Kind::kOther:
      if (const std::string_view reason = CheckText(value); !reason.empty()) return reason;
      return CheckOther(target_, text);
  }
  std::unreachable();
}

std::string_view Fit::CheckNumber(Value& value, Sheet& sheet) const {
  const std::string_view text = value.text();
  const bool is_float = target_.kind == Kind::kFloat || target_.kind == Kind::kDouble;
  if (IsNotFinite(text)) {
    const bool is_held = engine_ == Engine::kPostgres ? is_float || (target_.kind == Kind::kDecimal &&
                                                                     (text == "NaN" || target_.length == 0))
                                                      : engine_ == Engine::kSqlite && text != "NaN";
    return is_held ? kFits : "it is not finite";
  }
  if (!IsInteger(source_) && !IsFloat(source_) && source_ != ValueType::kDecimal) {
    if (target_.kind == Kind::kBits && engine_ == Engine::kPostgres) return CheckText(value);
    if (HasNeedlessStart(text)) return Numeral::Parse(text) ? "it would lose how it begins" : kNotNumber;
  }
  if (!is_float && target_.kind != Kind::kDecimal) return CheckInteger(value, sheet);
  if (text.starts_with('-') && target_.name.contains("unsigned")) return kOutOfRange;

  if (!is_float || target_.scale) {
    const std::optional<Numeral> numeral = Numeral::Parse(text);
    if (!numeral) return kNotNumber;
    if (target_.length != 0) {
      const int scale = target_.scale.value_or(0);
      if (!numeral->digits.empty() && std::ssize(numeral->digits) - numeral->point > scale) return kRounded;
      if (!numeral->digits.empty() && numeral->point > static_cast<int>(target_.length) - scale)
        return kOutOfRange;
    }
    // MySQL would read an exponent as a double.
    if (!is_float && text.find_first_of("eE") != std::string_view::npos) value = sheet.Keep(numeral->Plain());
  }
  return is_float ? CheckFloat(value, sheet) : kFits;
}

std::string_view Fit::CheckInteger(Value& value, Sheet& sheet) const {
  if (!IsInteger(source_)) {
    const std::optional<Numeral> numeral = Numeral::Parse(value.text());
    if (!numeral) return kNotNumber;
    if (numeral->fraction_digits() > 0) return kRounded;
    if (numeral->whole_digits() > 20) return kOutOfRange;
    value = sheet.Keep(numeral->Plain());
  }
  if (value.text().starts_with('-')) {
    const auto number = ParseNumber<std::int64_t>(value.text());
    return number && *number >= target_.least ? kFits : kOutOfRange;
  }
  const auto number = ParseNumber<std::uint64_t>(value.text());
  if (!number || *number > target_.most) return kOutOfRange;
  if (target_.kind == Kind::kYear && *number != 0 && *number < 1901) return kOutOfRange;
  if (target_.kind == Kind::kBits && engine_ == Engine::kPostgres)
    value = sheet.Keep(fmt::format("{:0{}b}", *number, target_.length));
  return kFits;
}

std::string_view Fit::CheckFloat(Value& value, Sheet& sheet) const {
  if (source_ == ValueType::kFloat || (source_ == ValueType::kDouble && target_.kind == Kind::kDouble))
    return kFits;
  const std::optional<double> number = target_.kind == Kind::kFloat
                                           ? std::optional<double>(ExactFloat(value.text()))
                                           : ExactDouble(value.text());
  if (!number) return Numeral::Parse(value.text()) ? kRounded : kNotNumber;
  value = sheet.Keep(ShortestText(*number));
  return kFits;
}

std::string_view Fit::CheckAffinity(std::string_view text) const {
  if (IsFloat(source_)) return text == "NaN" ? "it is not finite" : kFits;
  if (!Numeral::Parse(TrimSpace(text))) return kFits;
  const auto integer = ParseNumber<std::int64_t>(text);
  const std::optional<double> number = ExactDouble(text);
  if (IsInteger(source_)) return integer ? kFits : kOutOfRange;
  if (source_ == ValueType::kDecimal) return integer || number ? kFits : kRounded;
  const bool reads_the_same =
      integer ? std::to_string(*integer) == text : number && ShortestText(*number) == text;
  return reads_the_same ? kFits : "it would become a number that reads otherwise";
}

std::string_view Fit::CheckMoment(Value& value, Sheet& sheet) const {
  const bool is_postgres = engine_ == Engine::kPostgres;
  if (is_postgres && (value.text() == "infinity" || value.text() == "-infinity")) return kFits;
  std::optional<SpelledMoment> moment = SpelledMoment::Parse(value.text());
  if (!moment) return "it is not a date that the target has";
  if (moment->clock.scale > target_.scale.value_or(0)) return kRounded;
  const bool is_in_calendar = moment->is_in_calendar();
  if (!is_in_calendar && (is_postgres || moment->is_iso)) return "the calendar has no such day";
  if (moment->is_iso) {
    std::array<char, kMaxCalendarText + 16> room{};
    value = sheet.Keep({room.data(), WriteDateTime(room.data(), moment->micros(), 6)});
    moment = SpelledMoment::Parse(value.text());
  }
  if (!moment || (is_postgres ? moment->year == 0 : moment->year > 9999)) return kOutOfRange;
  if (target_.kind == Kind::kDate) {
    value = Value(value.text().substr(0, value.text().find(' ')));
    return moment->clock.micros == 0 ? kFits : "it has a time of day";
  }
  if (target_.name != "timestamp") return kFits;
  if (!is_in_calendar)
    return moment->year + moment->month + moment->day + moment->clock.micros == 0 ? kFits : kOutOfRange;
  const std::int64_t seconds = moment->micros() / kMicrosPerSecond;
  return seconds >= 1 && seconds <= (is_mariadb_ ? std::int64_t{UINT32_MAX} : INT32_MAX) ? kFits
                                                                                         : kOutOfRange;
}

std::string_view Fit::CheckTime(std::string_view text) const {
  const std::optional<SpelledClock> clock = SpelledClock::Take(text);
  if (!clock || !text.empty()) return "it is not a time";
  if (clock->scale > target_.scale.value_or(0)) return kRounded;
  if (target_.name == "interval") return kFits;
  if (engine_ == Engine::kPostgres)
    return clock->is_negative || clock->micros > kMicrosPerDay ? kOutOfRange : kFits;
  const std::int64_t most = is_mariadb_ ? MicrosOfClock(839, 0, 0) - 1 : MicrosOfClock(838, 59, 59);
  return clock->micros > most ? kOutOfRange : kFits;
}

std::string_view Fit::CheckLabels(std::string_view text) const {
  constexpr std::string_view kNoLabel = "it is not among the labels";
  if (target_.kind == Kind::kEnum) return std::ranges::contains(target_.labels, text) ? kFits : kNoLabel;
  for (const auto label : std::views::split(text, ',')) {
    if (!std::ranges::contains(target_.labels, std::string_view(label))) return kNoLabel;
  }
  return kFits;
}

std::string_view Fit::CheckText(Value& value) const {
  std::string_view text = value.text();
  if (IsBinary(source_) && !simdutf::validate_utf8(text.data(), text.size())) return "it is not UTF-8";
  if (engine_ == Engine::kPostgres && text.contains('\0')) return "it holds a NUL character";
  if (lacks_four_bytes_ && std::ranges::any_of(text, [](unsigned char c) { return c >= 0xF0; }))
    return "it has a character that utf8mb3 lacks";
  if (target_.kind != Kind::kText) return kFits;
  if (target_.is_padded && text.ends_with(' ')) {
    if (!is_source_padded_) return "it would lose its trailing blanks";
    text = text.substr(0, text.find_last_not_of(' ') + 1);
    value = Value(text);
  }
  if (target_.length == 0 || text.size() <= target_.length) return kFits;
  return target_.counts_bytes || simdutf::count_utf8(text.data(), text.size()) > target_.length ? kTooLong
                                                                                                : kFits;
}

std::string_view Fit::CheckJson(std::string_view text) const {
  if (engine_ == Engine::kMySql)
    return HasOnlyMachineNumbers(text) ? kFits : "a number in it would be rounded";
  if (target_.name != "jsonb") return kFits;
  for (std::size_t at = text.find('\\'); at != std::string_view::npos; at = text.find('\\', at + 2)) {
    if (text.substr(at).starts_with("\\u0000")) return "it holds a NUL character";
  }
  return kFits;
}

}  // namespace levada::sql
