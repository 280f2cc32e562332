#include "connectors/mysql/copy/key_part.h"

#include <arrow/util/decimal.h>
#include <fmt/format.h>

#include <array>
#include <bit>
#include <chrono>

#include "base/calendar_text.h"
#include "databases/mysql/client/sql_text.h"

namespace levada::mysql {
namespace {

namespace chrono = std::chrono;

constexpr char kSignBit = '\x80';

bool IsSigned(ValueType type) {
  using enum ValueType;
  return type == kInt8 || type == kInt16 || type == kInt32 || type == kInt64 || type == kDecimal ||
         type == kYear || type == kTime;
}

bool IsDate(ValueType type) {
  return type == ValueType::kDate || type == ValueType::kDateTime || type == ValueType::kTimestamp;
}

void AppendNumber(std::string_view little_endian, bool is_signed, std::string& key) {
  const std::size_t start = key.size();
  key.append(little_endian.rbegin(), little_endian.rend());
  if (is_signed) key[start] ^= kSignBit;
}

arrow::Decimal256 ReadNumber(std::size_t width, bool is_signed, ByteReader& key) {
  std::string big_endian(key.Bytes(width));
  big_endian.resize(width);
  if (is_signed) {
    big_endian.front() ^= kSignBit;
  } else {
    big_endian.insert(0, 1, '\0');
  }
  return arrow::Decimal256::FromBigEndian(reinterpret_cast<const std::uint8_t*>(big_endian.data()),
                                          static_cast<std::int32_t>(big_endian.size()))
      .ValueOrDie();
}

/// Dates are kept by their written fields, so that invalid ones sort among the rest as they do on the server.
Note::Moment MomentOf(ValueType type, const Cell& cell) {
  if (const auto* note = std::get_if<Note>(&cell)) return note->invalid_date();
  const char* bytes = std::get<std::string_view>(cell).data();
  const chrono::sys_time<chrono::microseconds> time(type == ValueType::kDate
                                                        ? chrono::days(Load<std::int32_t>(bytes))
                                                        : chrono::microseconds(Load<std::int64_t>(bytes)));
  const chrono::sys_days midnight = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(midnight);
  return {static_cast<int>(date.year()), static_cast<int>(static_cast<unsigned>(date.month())),
          static_cast<int>(static_cast<unsigned>(date.day())), (time - midnight).count()};
}

void AppendMoment(const Note::Moment& moment, std::string& key) {
  for (const std::int64_t field :
       {std::int64_t{(moment.year * 10000) + (moment.month * 100) + moment.day}, moment.microsecond_of_day}) {
    AppendNumber({reinterpret_cast<const char*>(&field), sizeof field}, false, key);
  }
}

std::string ClockText(std::uint64_t microseconds) {
  std::array<char, kMaxCalendarText + 16> room{};
  return {room.data(), WriteClock(room.data(), microseconds, 6)};
}

std::string ReadMomentLiteral(ValueType type, ByteReader& key) {
  const std::uint64_t date = std::byteswap(key.U64());
  const std::uint64_t time = std::byteswap(key.U64());
  return fmt::format("'{:04}-{:02}-{:02}{}'", date / 10000, date / 100 % 100, date % 100,
                     type == ValueType::kDate ? "" : " " + ClockText(time));
}

/// Each zero byte is followed by a one, and two zeros end the part.
void AppendBytes(std::string_view bytes, std::string& key) {
  for (const char byte : bytes) {
    key += byte;
    if (byte == '\0') key += '\1';
  }
  key.append(2, '\0');
}

std::string ReadBytes(ByteReader& key) {
  std::string bytes;
  while (true) {
    const std::uint8_t byte = key.U8();
    if (byte == 0 && key.U8() == 0) return bytes;
    bytes += static_cast<char>(byte);
  }
}

}  // namespace

void AppendKeyPart(const Column& column, const Cell& cell, std::string& key) {
  if (IsDate(column.type)) {
    AppendMoment(MomentOf(column.type, cell), key);
  } else if (FixedWidth(column) > 0) {
    AppendNumber(std::get<std::string_view>(cell), IsSigned(column.type), key);
  } else {
    AppendBytes(std::get<std::string_view>(cell), key);
  }
}

std::string ReadKeyLiteral(const ColumnDef& def, const Column& column, ByteReader& key) {
  if (IsDate(column.type)) return ReadMomentLiteral(column.type, key);
  if (FixedWidth(column) == 0) {
    const std::string bytes = ReadBytes(key);
    if (def.type == SqlType::kUuid) return fmt::format("CAST({} AS UUID)", QuoteText(bytes));
    // Labels and addresses are held in UTF-8, whatever the column's character set.
    return def.type == SqlType::kSet || def.charset.empty() ? QuoteText(bytes)
                                                            : QuoteText(bytes, def.charset);
  }
  if (column.type == ValueType::kFloat)
    return fmt::format("{:.16e}", double{std::bit_cast<float>(std::byteswap(key.U32()))});
  if (column.type == ValueType::kDouble)
    return fmt::format("{:.16e}", std::bit_cast<double>(std::byteswap(key.U64())));

  const arrow::Decimal256 number = ReadNumber(FixedWidth(column), IsSigned(column.type), key);
  const std::string_view sign = number.IsNegative() ? "-" : "";
  const arrow::Decimal256 magnitude = arrow::Decimal256::Abs(number);
  if (column.type == ValueType::kTime)
    return fmt::format("CAST('{}{}' AS TIME(6))", sign, ClockText(magnitude.low_bits()));
  // Written out in full, since a literal with an exponent would be a double.
  const auto scale = static_cast<std::size_t>(column.scale.value_or(0));
  std::string digits = fmt::format("{:0>{}}", magnitude.ToIntegerString(), scale + 1);
  if (scale > 0) digits.insert(digits.size() - scale, 1, '.');
  return std::string(sign) + digits;
}

}  // namespace levada::mysql
