#include "formats/avro/leaf.h"
#include "formats/not_finite.h"

#include <simdutf.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <ranges>
#include <utility>

#include "base/calendar_text.h"
#include "base/json_reader.h"
#include "base/json_text.h"
#include "formats/avro/binary.h"

namespace levada::avro {
namespace {

using enum ErrorKind;

/// Some 30,000 years either side of 1970, within which every date can be printed.
constexpr std::int64_t kMaxDays = 11'000'000;

constexpr int kDigitsOfInt64 = 18;

char SignOf(char byte) { return static_cast<char>(static_cast<signed char>(byte) >> 7); }

/// Big-endian two's complement, less the leading bytes that only repeat its sign.
std::string_view Shortest(std::string_view bytes) {
  while (bytes.size() > 1 && bytes[0] == SignOf(bytes[1])) bytes.remove_prefix(1);
  return bytes;
}

bool HasAtMost(WideInteger value, int digits) {
  static const auto kLimits = [] {
    std::array<WideInteger, kMaxDecimalDigits + 1> limits{WideInteger{{1}}};
    for (std::size_t i = 1; i < limits.size(); ++i) (limits[i] = limits[i - 1]).MultiplyAdd(10, 0);
    return limits;
  }();
  if (static_cast<std::int64_t>(value.words.back()) < 0) value.Negate();
  return std::ranges::lexicographical_compare(
      std::views::reverse(value.words), std::views::reverse(kLimits[static_cast<std::size_t>(digits)].words));
}

void WriteDecimalBytes(const Type& type, const WideInteger& value, ByteBuffer& out) {
  auto all = std::bit_cast<std::array<char, sizeof value>>(value);
  std::ranges::reverse(all);
  const std::string_view bytes = Shortest({all.data(), all.size()});
  if (type.kind == Kind::kBytes) return WriteBytes(out, bytes);
  LEVADA_CHECK(bytes.size() <= type.size);
  out.EndAt(std::fill_n(out.Reserve(type.size), type.size - bytes.size(), SignOf(bytes[0])));
  out.Append(bytes);
}

char* PrintReal(char* at, double value, bool is_float) {
  if (!std::isfinite(value)) return WriteNotFinite(at, value);
  return is_float ? WriteShortest(at, static_cast<float>(value)) : WriteShortest(at, value);
}

char* PrintTime(char* at, const Type& type, std::int64_t value) {
  const int scale = UnitOf(type) == 1 ? 6 : 3;
  if (type.logical == Logical::kDate) return WriteDate(at, static_cast<std::int32_t>(value));
  if (type.logical <= Logical::kTimeMicros) return WriteDuration(at, value, scale);
  return WriteDateTime(at, value, scale);
}

Result<void> TakeInteger(const Type& type, std::int64_t value, Leaf& leaf) {
  if (type.kind == Kind::kInt && !std::in_range<std::int32_t>(value)) {
    return Fail(kBadData, "too large for an int");
  }
  if (type.logical != Logical::kNone) return SetTime(type, value, leaf);
  leaf.integer = value;
  return {};
}

Result<void> ReadUnchecked(const Type& type, ByteReader& in, Leaf& leaf) {
  switch (type.kind) {
    case Kind::kBoolean:
      leaf.integer = in.U8();
      if (leaf.integer > 1) return Fail(kBadData, "a boolean is neither 0 nor 1");
      return {};
    case Kind::kInt:
    case Kind::kLong:
      return TakeInteger(type, ReadLong(in), leaf);
    case Kind::kFloat:
      leaf.real = std::bit_cast<float>(in.U32());
      return {};
    case Kind::kDouble:
      leaf.real = std::bit_cast<double>(in.U64());
      return {};
    case Kind::kString:
      leaf.bytes = ReadBytes(in);
      return CheckText(type, leaf);
    case Kind::kBytes:
    case Kind::kFixed:
      leaf.bytes = type.kind == Kind::kBytes ? ReadBytes(in) : in.Bytes(type.size);
      return type.logical == Logical::kDecimal ? SetDecimal(type, leaf.bytes, leaf) : Result<void>();
    case Kind::kEnum:
      leaf.integer = ReadLong(in);
      if (leaf.integer < 0 || leaf.integer >= std::ssize(type.symbols)) {
        return Fail(kBadData, "the enum has no symbol of that number");
      }
      leaf.bytes = type.symbols[static_cast<std::size_t>(leaf.integer)];
      return {};
    default:
      return {};
  }
}

}  // namespace

std::int64_t UnitOf(const Type& type) {
  using enum Logical;
  const Logical logical = type.logical;
  return logical == kTimeMillis || logical == kTimestampMillis || logical == kLocalTimestampMillis ? 1000 : 1;
}

WideInteger Widen(std::string_view bytes) {
  std::array<char, sizeof(WideInteger)> all{};
  if (!bytes.empty()) all.fill(SignOf(bytes.back()));
  std::ranges::copy(bytes, all.begin());
  return std::bit_cast<WideInteger>(all);
}

Result<void> SetTime(const Type& type, std::int64_t count, Leaf& leaf) {
  const std::int64_t unit = UnitOf(type);
  std::int64_t most = type.logical == Logical::kDate ? kMaxDays : kMaxDays * kMicrosPerDay / unit;
  if (type.kind == Kind::kInt) most = std::min<std::int64_t>(most, INT32_MAX);
  if (count > most || count < -most) return Fail(kBadData, "beyond the range of a {}", Describe(type));
  leaf.integer = count * unit;
  return {};
}

Result<void> SetDecimal(const Type& type, std::string_view bytes, Leaf& leaf) {
  bytes = Shortest(bytes);
  std::array<char, sizeof(WideInteger)> reversed{};
  if (bytes.size() > reversed.size()) return Fail(kBadData, "too large for {}", Describe(type));
  std::ranges::reverse_copy(bytes, reversed.begin());
  leaf.decimal = Widen({reversed.data(), bytes.size()});
  return CheckDecimal(type, leaf);
}

Result<void> CheckDecimal(const Type& type, const Leaf& leaf) {
  if (HasAtMost(leaf.decimal, type.precision)) return {};
  return Fail(kBadData, "too large for {}", Describe(type));
}

Result<void> SetSymbol(const Type& type, std::string_view symbol, Leaf& leaf) {
  const auto known = std::ranges::find(type.symbols, symbol);
  if (known == type.symbols.end()) return Fail(kBadData, "not a symbol of the enum {}", type.name);
  leaf.integer = known - type.symbols.begin();
  leaf.bytes = *known;
  return {};
}

Result<void> CheckText(const Type& type, const Leaf& leaf) {
  if (!simdutf::validate_utf8(leaf.bytes.data(), leaf.bytes.size())) return Fail(kBadData, "not UTF-8");
  if (type.logical != Logical::kJson) return {};
  JsonReader in(leaf.bytes);
  LEVADA_TRY(in.TakeValue());
  return in.met_non_finite() ? Fail(kBadData, "JSON cannot hold NaN or Infinity") : in.Finish();
}

Result<void> ReadLeaf(const Type& type, ByteReader& in, Leaf& leaf) {
  Result<void> read = ReadUnchecked(type, in, leaf);
  return in.ok() ? std::move(read) : Fail(kBadData, "the Avro is cut short, or is not of this schema");
}

void WriteLeaf(const Type& type, const Leaf& leaf, ByteBuffer& out) {
  if (type.logical == Logical::kDecimal) return WriteDecimalBytes(type, leaf.decimal, out);
  switch (type.kind) {
    case Kind::kBoolean:
      return out.AppendValue(leaf.integer != 0);
    case Kind::kInt:
    case Kind::kLong:
    case Kind::kEnum:
      return WriteLong(out, UnitOf(type) == 1 ? leaf.integer : leaf.integer / 1000);
    case Kind::kFloat:
      return out.AppendValue(static_cast<float>(leaf.real));
    case Kind::kDouble:
      return out.AppendValue(leaf.real);
    case Kind::kBytes:
    case Kind::kString:
      return WriteBytes(out, leaf.bytes);
    case Kind::kFixed:
      return out.Append(leaf.bytes);
    default:
      return;
  }
}

void PrintLeaf(const Type& type, const Leaf& leaf, ByteBuffer& out) {
  if (type.logical == Logical::kJson) return AppendCompactJson(leaf.bytes, out);
  char* at = out.Reserve(kMaxNumberText);
  if (type.logical == Logical::kDecimal) {
    const auto low = static_cast<std::int64_t>(leaf.decimal.words[0]);
    return out.EndAt(type.precision <= kDigitsOfInt64 ? WriteDecimal(at, low, type.scale)
                                                      : WriteDecimal(at, leaf.decimal, type.scale));
  }
  if (type.logical != Logical::kNone)
    return out.EndAt(Put(PrintTime(Put(at, "\""), type, leaf.integer), "\""));
  switch (type.kind) {
    case Kind::kBoolean:
      return out.Append(leaf.integer != 0 ? "true" : "false");
    case Kind::kInt:
    case Kind::kLong:
      return out.EndAt(WriteSigned(at, leaf.integer));
    case Kind::kFloat:
    case Kind::kDouble:
      return out.EndAt(PrintReal(at, leaf.real, type.kind == Kind::kFloat));
    case Kind::kString:
    case Kind::kEnum:
      return AppendJsonString(leaf.bytes, out);
    case Kind::kBytes:
    case Kind::kFixed:
      at = Put(out.Reserve(simdutf::base64_length_from_binary(leaf.bytes.size()) + 2), "\"");
      return out.EndAt(Put(at + simdutf::binary_to_base64(leaf.bytes.data(), leaf.bytes.size(), at), "\""));
    default:
      return out.Append("null");
  }
}

void StoreLeaf(const Type& type, const Leaf& leaf, ColumnBuilder& column, std::size_t image) {
  if (type.logical == Logical::kDecimal) {
    const auto& words = leaf.decimal.words;
    if (type.precision <= kDigitsOfInt64) return column.Set(image, words[0]);
    if (type.precision <= kDigitsOfInt128) return column.Set(image, std::array{words[0], words[1]});
    return column.Set(image, words);
  }
  if (leaf.invalid_date.is_invalid_date()) return column.SetNote(image, leaf.invalid_date);
  switch (type.kind) {
    case Kind::kNull:
      return column.SetNull(image);
    case Kind::kBoolean:
      return column.Set(image, static_cast<std::int8_t>(leaf.integer));
    case Kind::kInt:
      if (type.logical == Logical::kTimeMillis) return column.Set(image, leaf.integer);
      return column.Set(image, static_cast<std::int32_t>(leaf.integer));
    case Kind::kLong:
      return column.Set(image, leaf.integer);
    case Kind::kFloat:
      return column.Set(image, static_cast<float>(leaf.real));
    case Kind::kDouble:
      return column.Set(image, leaf.real);
    default:
      if (type.logical == Logical::kJson) {
        AppendCompactJson(leaf.bytes, column.bytes());
      } else {
        column.bytes().Append(leaf.bytes);
      }
      return column.EndValue(image);
  }
}

}  // namespace levada::avro
