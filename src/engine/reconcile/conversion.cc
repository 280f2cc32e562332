#include "engine/reconcile/conversion.h"

#include <simdutf.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "base/byte_reader.h"
#include "base/calendar_text.h"
#include "base/json_reader.h"
#include "base/numeral.h"
#include "base/spelled_time.h"
#include "base/strings.h"

namespace levada::reconcile {
namespace {

using enum ValueType;

bool IsSigned(ValueType type) { return type <= kInt64 || type == kYear; }
bool IsWhole(ValueType type) { return type <= kUInt64 || type == kYear || type == kBit; }
bool IsText(ValueType type) { return type == kText || type == kSet || type == kJson; }
bool IsBinary(ValueType type) { return type == kBytes || type == kGeometry || type == kVector; }
bool IsInstant(ValueType type) { return type == kDateTime || type == kTimestamp; }

/// In units of ten to the power of minus `scale`, if that is exact and takes at most `precision` digits.
std::optional<WideInteger> Scaled(const Numeral& number, int precision, int scale) {
  WideInteger value;
  if (number.digits.empty()) return value;
  const std::int64_t zeros = number.point + scale - std::ssize(number.digits);
  if (zeros < 0 || number.point + scale > precision) return std::nullopt;
  for (const char digit : number.digits) value.MultiplyAdd(10, digit - '0');
  for (std::int64_t i = 0; i < zeros; ++i) value.MultiplyAdd(10, 0);
  if (number.is_negative) value.Negate();
  return value;
}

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
  const std::optional<Numeral> number = Numeral::Parse(text);
  if (!number) return std::nullopt;
  const bool is_decimal = to.type == kDecimal;
  const std::optional<WideInteger> value =
      is_decimal ? Scaled(*number, to.precision, to.scale.value_or(0)) : Scaled(*number, kWholeDigits, 0);
  if (!value) return std::nullopt;
  const std::string_view bytes = Keep(value->words, room).substr(0, FixedWidth(to));
  if (Widen(bytes, is_decimal || IsSigned(to.type)).words != value->words) return std::nullopt;
  return bytes;
}

template <typename T>
std::optional<Cell> KeepIf(const std::optional<T>& value, std::string& room) {
  return value ? std::optional<Cell>(Keep(*value, room)) : std::nullopt;
}

constexpr int kFinestScale = 6;

std::optional<Cell> ReadDuration(std::string_view text, std::string& room) {
  const std::optional<SpelledClock> clock = SpelledClock::Take(text);
  if (!clock || !text.empty() || clock->scale > kFinestScale) return std::nullopt;
  return Keep(clock->is_negative ? -clock->micros : clock->micros, room);
}

std::optional<Cell> ReadMoment(std::string_view text, bool is_date, std::string& room) {
  const bool is_before_zero = text.starts_with('-');
  std::optional<SpelledMoment> moment = SpelledMoment::Parse(text.substr(is_before_zero ? 1 : 0));
  if (!moment || moment->clock.scale > kFinestScale) return std::nullopt;
  if (is_before_zero) moment->year = -moment->year;
  if (!moment->is_in_calendar()) {
    if (is_before_zero || moment->is_iso || (is_date && moment->clock.micros != 0)) return std::nullopt;
    return Note::InvalidDate({moment->year, moment->month, moment->day, moment->clock.micros});
  }
  const std::int64_t micros = moment->micros();
  if (!is_date) return Keep(micros, room);
  if (micros % kMicrosPerDay != 0) return std::nullopt;
  return Keep(static_cast<std::int32_t>(micros / kMicrosPerDay), room);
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
    const std::optional<Numeral> number = Numeral::Parse(token);
    out += number ? fmt::format("{}{}e{}", number->is_negative ? '-' : '+', number->digits, number->point)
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

bool PadsText(const Column& column) {
  const std::string type = AsciiLower(column.source_type.substr(0, column.source_type.find('(')));
  return type == "char" || type == "character" || type == "bpchar";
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
      return std::string(bytes.ends_with(' ') && PadsText(column) ? Unpadded(bytes) : bytes);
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
