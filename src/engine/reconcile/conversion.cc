#include "engine/reconcile/conversion.h"

#include <simdutf.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "base/byte_reader.h"
#include "base/calendar_text.h"
#include "base/json_reader.h"
#include "base/strings.h"

namespace levada::reconcile {
namespace {

using enum ValueType;

bool IsSigned(ValueType type) { return type <= kInt64 || type == kYear; }
bool IsWhole(ValueType type) { return type <= kUInt64 || type == kYear || type == kBit; }
bool IsText(ValueType type) { return type == kText || type == kSet || type == kJson; }
bool IsBinary(ValueType type) { return type == kBytes || type == kGeometry || type == kVector; }
bool IsInstant(ValueType type) { return type == kDateTime || type == kTimestamp; }

/// A number as its digits, with no zero at either end, times a power of ten.
struct Number {
  static std::optional<Number> Parse(std::string_view text) {
    Number number{.is_negative = text.starts_with('-')};
    if (number.is_negative) text.remove_prefix(1);
    if (const std::size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
      const auto power =
          ParseNumber<int>(text.substr(mark + (text.substr(mark + 1).starts_with('+') ? 2 : 1)));
      if (!power) return std::nullopt;
      number.exponent = *power;
      text = text.substr(0, mark);
    }
    std::string& digits = number.digits = text;
    if (const std::size_t point = digits.find('.'); point != std::string::npos) {
      digits.erase(point, 1);
      number.exponent -= static_cast<std::int64_t>(digits.size() - point);
    }
    if (digits.empty() || !std::ranges::all_of(digits, [](char c) { return c >= '0' && c <= '9'; })) {
      return std::nullopt;
    }
    digits.erase(0, digits.find_first_not_of('0'));
    for (; digits.ends_with('0'); ++number.exponent) digits.pop_back();
    return digits.empty() ? Number{} : number;
  }

  /// In units of ten to the power of minus `scale`, if that is exact and takes at most `precision` digits.
  [[nodiscard]] std::optional<WideInteger> Scaled(int precision, int scale) const {
    WideInteger value;
    if (digits.empty()) return value;
    const std::int64_t zeros = exponent + scale;
    if (zeros < 0 || std::ssize(digits) + zeros > precision) return std::nullopt;
    for (const char digit : digits) value.MultiplyAdd(10, digit - '0');
    for (std::int64_t i = 0; i < zeros; ++i) value.MultiplyAdd(10, 0);
    if (is_negative) value.Negate();
    return value;
  }

  bool is_negative = false;
  std::string digits;
  std::int64_t exponent = 0;
};

WideInteger Widen(std::string_view bytes, bool is_signed) {
  WideInteger value;
  if (is_signed && (bytes.back() & 0x80) != 0) value.words.fill(UINT64_MAX);
  std::memcpy(value.words.data(), bytes.data(), bytes.size());
  return value;
}

template <typename T>
std::string_view Keep(const T& value, std::string& room) {
  return room.assign(reinterpret_cast<const char*>(&value), sizeof value);
}

std::optional<Cell> ReadExactNumber(std::string_view text, const Column& to, std::string& room) {
  constexpr int kWholeDigits = 20;
  const std::optional<Number> number = Number::Parse(text);
  if (!number) return std::nullopt;
  const bool is_decimal = to.type == kDecimal;
  const std::optional<WideInteger> value =
      is_decimal ? number->Scaled(to.precision, to.scale.value_or(0)) : number->Scaled(kWholeDigits, 0);
  if (!value) return std::nullopt;
  const std::string_view bytes = Keep(value->words, room).substr(0, FixedWidth(to));
  if (Widen(bytes, is_decimal || IsSigned(to.type)).words != value->words) return std::nullopt;
  return bytes;
}

template <typename T>
std::optional<Cell> KeepIf(const std::optional<T>& value, std::string& room) {
  return value ? std::optional<Cell>(Keep(*value, room)) : std::nullopt;
}

/// Takes the digits before `end`, and that too.
std::optional<unsigned> TakeField(std::string_view& text, char end) {
  const std::size_t at = std::min(text.find(end), text.size());
  const std::optional<unsigned> field = ParseNumber<unsigned>(text.substr(0, at));
  text.remove_prefix(std::min(at + 1, text.size()));
  return field;
}

/// h:mm:ss[.f], in microseconds.
std::optional<std::int64_t> ReadClock(std::string_view text) {
  constexpr unsigned kMostHours = 1'000'000'000;
  const std::optional<unsigned> hours = TakeField(text, ':');
  const std::optional<unsigned> minutes = TakeField(text, ':');
  const std::optional<Number> seconds = Number::Parse(text);
  const std::optional<WideInteger> micros = seconds ? seconds->Scaled(8, 6) : std::nullopt;
  if (!hours || !minutes || !micros || seconds->is_negative || *hours > kMostHours || *minutes > 59) {
    return std::nullopt;
  }
  return MicrosOfClock(*hours, *minutes, 0) + static_cast<std::int64_t>(micros->words[0]);
}

std::optional<Cell> ReadDuration(std::string_view text, std::string& room) {
  if (!text.starts_with('-')) return KeepIf(ReadClock(text), room);
  return KeepIf(ReadClock(text.substr(1)).transform(std::negate()), room);
}

/// Y-M-D, and perhaps a clock in UTC.
std::optional<Cell> ReadMoment(std::string_view text, bool is_date, std::string& room) {
  const std::size_t gap = text.find_first_of(" T");
  std::optional<std::int64_t> clock = 0;
  if (gap != std::string_view::npos) {
    std::string_view rest = text.substr(gap + 1);
    for (const std::string_view zone : {"Z", "+00", "+00:00"}) {
      if (rest.ends_with(zone)) rest.remove_suffix(zone.size());
    }
    clock = ReadClock(rest);
  }
  text = text.substr(0, gap);
  const bool is_before_zero = text.starts_with('-');
  if (is_before_zero) text.remove_prefix(1);
  const std::optional<unsigned> years = TakeField(text, '-');
  const std::optional<unsigned> month = TakeField(text, '-');
  const std::optional<unsigned> day = ParseNumber<unsigned>(text);
  if (!years || !month || !day || !clock || *years > INT16_MAX || *month > 12 || *day > 31)
    return std::nullopt;
  if (*clock >= kMicrosPerDay || (is_date && *clock != 0)) return std::nullopt;

  const int year = static_cast<int>(*years) * (is_before_zero ? -1 : 1);
  const auto date = std::chrono::year(year) / std::chrono::month(*month) / std::chrono::day(*day);
  if (!date.ok()) {
    if (is_before_zero) return std::nullopt;
    return Note::InvalidDate({year, static_cast<int>(*month), static_cast<int>(*day), *clock});
  }
  const std::int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
  return is_date ? Keep(static_cast<std::int32_t>(days), room) : Keep((days * kMicrosPerDay) + *clock, room);
}

std::optional<Cell> ReadLabel(std::string_view text, const Column& to, std::string& room) {
  const auto label = std::ranges::find(to.labels, text);
  if (label != to.labels.end()) return Keep(static_cast<std::uint16_t>(label - to.labels.begin() + 1), room);
  return text.empty() ? std::optional<Cell>(Keep(std::uint16_t{0}, room)) : std::nullopt;
}

bool IsDocument(std::string_view text) {
  JsonReader reader(text);
  return reader.TakeValue().has_value() && reader.Finish().has_value();
}

std::optional<Cell> Read(std::string text, const Column& to, std::string& room) {
  if (IsWhole(to.type) || to.type == kDecimal) return ReadExactNumber(text, to, room);
  if (to.type == kFloat) return KeepIf(ParseNumber<float>(text), room);
  if (to.type == kDouble) return KeepIf(ParseNumber<double>(text), room);
  if (to.type == kTime) return ReadDuration(text, room);
  if (to.type == kDate || IsInstant(to.type)) return ReadMoment(text, to.type == kDate, room);
  if (to.type == kEnum) return ReadLabel(text, to, room);
  if (IsText(to.type) && !simdutf::validate_utf8(text.data(), text.size())) return std::nullopt;
  if (to.type == kJson) {
    if (!IsDocument(text)) return std::nullopt;
    std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  }
  return std::string_view(room = std::move(text));
}

/// `reader` stands at a valid value, so its depth is bounded.
Result<void> AppendCanonical(JsonReader& reader, std::string& out) {
  const auto append_text = [&out](std::string_view text) {
    out += fmt::format("\"{}:{}", text.size(), text);
  };
  const char first = reader.Peek();
  if (first == '{') {
    std::map<std::string, std::string> members;
    LEVADA_TRY(reader.TakeObject([&](std::string_view name) {
      return AppendCanonical(reader, members.insert_or_assign(std::string(name), "").first->second);
    }));
    out += '{';
    for (const auto& [name, value] : members) {
      append_text(name);
      out += value;
    }
  } else if (first == '[') {
    out += '[';
    LEVADA_TRY(reader.TakeArray([&] { return AppendCanonical(reader, out); }));
  } else if (std::string_view token; first == '"') {
    std::string unescaped;
    if (!reader.TakeString(token, unescaped)) return reader.Invalid();
    append_text(token);
  } else {
    if (!reader.TakeWord(token)) return reader.Invalid();
    const std::optional<Number> number = Number::Parse(token);
    out += number ? fmt::format("{}{}e{}", number->is_negative ? '-' : '+', number->digits, number->exponent)
                  : std::string(token);
  }
  out += ';';
  return {};
}

}  // namespace

bool StoreAlike(const Column& a, const Column& b) {
  if (a.type != b.type) {
    return (IsInstant(a.type) && IsInstant(b.type)) || (IsBinary(a.type) && IsBinary(b.type));
  }
  if (a.type == kDecimal) return a.precision == b.precision && a.scale == b.scale;
  return a.type != kEnum || a.labels == b.labels;
}

std::string TextOf(const Column& column, const Cell& cell) {
  std::array<char, 2 * kMaxNumberText> text{};
  char* const at = text.data();
  if (const Note* note = std::get_if<Note>(&cell)) {
    if (!note->is_invalid_date()) return "NULL";
    const Note::Moment moment = note->invalid_date();
    char* end = WriteDate(at, moment.year, moment.month, moment.day);
    if (column.type == kDate) return {at, end};
    *end = ' ';
    return {at, WriteClock(end + 1, moment.microsecond_of_day, column.scale.value_or(0))};
  }
  const auto bytes = std::get<std::string_view>(cell);
  if (IsWhole(column.type)) return {at, WriteDecimal(at, Widen(bytes, IsSigned(column.type)), 0)};
  const auto scale_for = [&](std::int64_t micros) {
    const int scale = std::min(column.scale.value_or(0), 6);
    return micros % static_cast<std::int64_t>(kPowersOfTen[6 - scale]) == 0 ? scale : 6;
  };
  switch (column.type) {
    case kDecimal:
      return {at, WriteDecimal(at, Widen(bytes, true), column.scale.value_or(0))};
    case kFloat:
      return {at, std::to_chars(at, text.end(), Load<float>(bytes.data())).ptr};
    case kDouble:
      return {at, std::to_chars(at, text.end(), Load<double>(bytes.data())).ptr};
    case kDate:
      return {at, WriteDate(at, Load<std::int32_t>(bytes.data()))};
    case kTime:
    case kDateTime:
    case kTimestamp: {
      const auto micros = Load<std::int64_t>(bytes.data());
      return {at, (column.type == kTime ? WriteDuration : WriteDateTime)(at, micros, scale_for(micros))};
    }
    case kEnum: {
      const auto ordinal = Load<std::uint16_t>(bytes.data());
      return ordinal == 0 ? "" : column.labels.at(ordinal - 1);
    }
    default:
      return std::string(bytes);
  }
}

std::optional<Cell> Convert(const Column& from, const Cell& cell, const Column& to, std::string& room) {
  const Note* note = std::get_if<Note>(&cell);
  if (note != nullptr && !note->is_invalid_date()) return cell;
  if (from.type == kInt64 && to.type == kTime)
    return cell;  // Where there are no times, microseconds stand in.
  return Read(TextOf(from, cell), to, room);
}

std::optional<std::string> CanonicalDocument(std::string_view json) {
  JsonReader reader(json);
  std::string canonical;
  if (!IsDocument(json) || !AppendCanonical(reader, canonical)) return std::nullopt;
  return canonical;
}

}  // namespace levada::reconcile
