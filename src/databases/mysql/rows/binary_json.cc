#include "databases/mysql/rows/binary_json.h"

#include <simdutf.h>

#include <array>
#include <cmath>

#include "base/calendar_text.h"
#include "base/number_text.h"
#include "databases/mysql/rows/packed_decimal.h"
#include "databases/mysql/rows/stored_time.h"
#include "databases/mysql/rows/wire_type.h"

namespace levada::mysql {
namespace {

char* PrintDecimal(char* at, std::string_view bytes) {
  if (bytes.size() < 2) return nullptr;
  const auto scale = static_cast<std::uint8_t>(bytes[1]);
  const auto layout = PackedDecimal::Of(static_cast<std::uint8_t>(bytes[0]), scale);
  if (!layout || layout->size() > bytes.size() - 2) return nullptr;
  const std::optional<WideInteger> unscaled = layout->ReadWide(bytes.data() + 2);
  return unscaled ? WriteDecimal(at, *unscaled, scale) : nullptr;
}

char* PrintTime(char* at, std::string_view bytes) {
  const std::optional<std::int64_t> micros = ReadJsonTime(bytes.data()).Duration();
  if (bytes.size() < 8 || !micros) return nullptr;
  return Put(WriteDuration(Put(at, "\""), *micros, kMaxTimeScale), "\"");
}

char* PrintMoment(char* at, std::string_view bytes, bool with_clock) {
  const TimeFields time = ReadJsonDateTime(bytes.data());
  const std::optional<std::int64_t> clock = time.Clock();
  if (bytes.size() < 8 || !clock || !time.IsMoment()) return nullptr;
  at = WriteDate(Put(at, "\""), static_cast<int>(time.year), time.month, time.day);
  if (with_clock) at = WriteDuration(Put(at, " "), *clock, kMaxTimeScale);
  return Put(at, "\"");
}

/// The server breaks base64 into lines, even inside a JSON string.
char* PrintBase64(ByteBuffer& out, char* at, std::uint8_t type, std::string_view bytes) {
  constexpr std::size_t kLineBytes = 57;
  at = Put(WriteUnsigned(Put(at, "\"base64:type"), type), ":");
  for (std::size_t done = 0; done < bytes.size(); done += kLineBytes) {
    at = MakeRoom(out, at, 2 * kLineBytes);
    if (done > 0) at = PutJsonEscape(at, '\n');
    const std::string_view line = bytes.substr(done, kLineBytes);
    at += simdutf::binary_to_base64(line.data(), line.size(), at);
  }
  return Put(at, "\"");
}

}  // namespace

JsonValue JsonValue::Root(std::string_view document) {
  static constexpr std::array<char, ByteBuffer::kPadding> kNull{};
  if (document.empty()) return {Type::kLiteral, {kNull.data(), 1}};
  return {static_cast<Type>(document.front()), document.substr(1)};
}

[[gnu::flatten]] char* JsonPrinter::Print(char* at, const JsonValue& value, int depth) {
  if (!value.is_container()) return PrintScalar(at, value);
  JsonContainer container(value);
  if (!Admit(container) || depth >= kMaxJsonDepth) return nullptr;
  return PrintMembers(
      at, container.is_object(), container.count(), [&](std::size_t i) { return container.Key(i); },
      [&](char* to, std::size_t i) {
        JsonValue member = container.Value(i);
        return member.is_container() ? Print(to, member, depth + 1) : PrintScalar(to, member);
      });
}

char* JsonPrinter::PrintScalar(char* at, const JsonValue& value) {
  using enum JsonValue::Type;
  const char* bytes = value.bytes.data();
  const auto integer = [&]<typename T>(T number) -> char* {
    if (value.bytes.size() < sizeof number) return nullptr;
    if constexpr (std::is_signed_v<T>) return WriteSigned(at, number);
    return WriteUnsigned(at, static_cast<std::uint64_t>(number));
  };

  at = MakeRoom(*out_, at, kMaxNumberText);
  switch (value.type) {
    case kLiteral: {
      constexpr std::array<std::string_view, 3> kLiterals = {"null", "true", "false"};
      const auto literal = static_cast<std::uint8_t>(*bytes);
      return value.bytes.empty() || literal >= kLiterals.size() ? nullptr : Put(at, kLiterals[literal]);
    }
    case kInt16:
      return integer(Load<std::int16_t>(bytes));
    case kUInt16:
      return integer(Load<std::uint16_t>(bytes));
    case kInt32:
      return integer(Load<std::int32_t>(bytes));
    case kUInt32:
      return integer(Load<std::uint32_t>(bytes));
    case kInt64:
      return integer(Load<std::int64_t>(bytes));
    case kUInt64:
      return integer(Load<std::uint64_t>(bytes));
    case kDouble:
      return value.bytes.size() < sizeof(double) ? nullptr : PrintDouble(at, Load<double>(bytes));
    case kString: {
      std::optional<std::string_view> text = Counted(value.bytes);
      return text ? WriteJsonString(*out_, at, *text) : nullptr;
    }
    case kOpaque:
      return PrintOpaque(at, value.bytes);
    default:
      return nullptr;
  }
}

[[gnu::noinline]] char* JsonPrinter::PrintDouble(char* at, double value) const {
  if (!std::isfinite(value)) return nullptr;
  char* end = WriteShortest(at, value);
  const bool looks_whole = std::none_of(at, end, [](char c) { return c == '.' || c == 'e'; });
  return looks_whole && dialect_ == JsonDialect::kPointedWholeDoubles ? Put(end, ".0") : end;
}

/// A value of an SQL type that JSON lacks: the type's code, then its counted bytes.
[[gnu::noinline]] char* JsonPrinter::PrintOpaque(char* at, std::string_view bytes) {
  if (bytes.empty()) return nullptr;
  const auto type = static_cast<std::uint8_t>(bytes.front());
  const std::optional<std::string_view> data = Counted(bytes.substr(1));
  if (!data) return nullptr;
  switch (static_cast<WireType>(type)) {
    case WireType::kDecimal:
      return PrintDecimal(at, *data);
    case WireType::kTime:
      return PrintTime(at, *data);
    case WireType::kDate:
      return PrintMoment(at, *data, false);
    case WireType::kDateTime:
    case WireType::kTimestamp:
      return PrintMoment(at, *data, true);
    default:
      return PrintBase64(*out_, at, type, *data);
  }
}

/// The bytes that follow their count, which is written seven bits at a time.
std::optional<std::string_view> JsonPrinter::Counted(std::string_view bytes) {
  constexpr std::size_t kLongestCount = 5;
  std::size_t count = 0;
  for (std::size_t i = 0; i < std::min(bytes.size(), kLongestCount); ++i) {
    const auto byte = static_cast<std::uint8_t>(bytes[i]);
    count |= std::size_t{byte & 0x7FU} << (7 * i);
    if (byte >= 0x80) continue;
    if (count >= bytes.size() - i || !Spend(count)) break;
    return std::string_view(bytes.data() + i + 1, count);
  }
  return std::nullopt;
}

bool AppendJsonText(std::string_view document, JsonDialect dialect, ByteBuffer& out) {
  const char* end =
      JsonPrinter(dialect, document.size(), out).Print(out.Reserve(0), JsonValue::Root(document), 0);
  if (end != nullptr) out.EndAt(end);
  return end != nullptr;
}

}  // namespace levada::mysql
