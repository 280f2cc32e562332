#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "databases/mysql/rows/column_values.h"
#include "databases/mysql/rows/mariadb_values.h"
#include "databases/mysql/rows/packed_decimal.h"
#include "databases/mysql/rows/padded_bytes.h"
#include "databases/mysql/rows/stored_time.h"
#include "databases/mysql/rows/table_map.h"

namespace levada::mysql {

/// How one column's values are laid out in a rows event, and how they become Arrow's.
struct LoggedCell {
  enum class Kind : std::uint8_t {
    kCopy1,
    kCopy2,
    kCopy4,
    kCopy8,
    kMariaDbFloat,
    kMariaDbDouble,
    kInt24,
    kUInt24,
    kDecimal,
    kWideDecimal,
    kBit,
    kYear,
    kDate,
    kTime,
    kDateTime,
    kTimestamp,
    kOldTime,
    kOldDateTime,
    kOldTimestamp,
    kEnum,
    kSet,
    kBytes,
    kZeroPadded,
    kCompressed,
    kVector,
    kUuid,
    kInet4,
    kInet6,
    kJson,
  };

  /// `defined` has been confirmed against `logged`. `column` is its part of the schema, and must outlive the
  /// plan.
  static LoggedCell Plan(const MappedColumn& logged, const ColumnDef& defined, const Column& column,
                         ServerVersion version);

  /// The value that starts at `at`, in padded input. The caller must check that it ends within that input.
  [[nodiscard]] std::string_view Frame(const char* at) const {
    if (length_bytes == 0) return {at, size};
    return {at + length_bytes, LittleEndian(at, length_bytes)};
  }

  /// Stores a framed value of any kind but kJson, which depends on its neighbours. False if it is not valid.
  [[nodiscard, gnu::always_inline]] inline bool Decode(std::string_view value, ColumnBuilder& out,
                                                       std::size_t image) const;

  Kind kind = Kind::kBytes;
  std::uint8_t size = 0;          ///< Of a value, if that is fixed.
  std::uint8_t length_bytes = 0;  ///< Of the length before a value, if not.
  std::uint8_t scale = 0;
  std::uint32_t limit = 0;  ///< The most bytes that a string may have; the labels of an ENUM.
  PackedDecimal decimal;
  const Column* column = nullptr;

 private:
  bool DecodeRare(std::string_view value, ColumnBuilder& out, std::size_t image) const;
  bool AppendRare(std::string_view value, ByteBuffer& out) const;

  static bool StoreTimestamp(ColumnBuilder& out, std::size_t image, std::optional<std::int64_t> micros) {
    if (micros != 0) return Store(out, image, micros);
    out.SetNote(image, Note::InvalidDate({}));
    return true;
  }
};

bool LoggedCell::Decode(std::string_view value, ColumnBuilder& out, std::size_t image) const {
  const char* bytes = value.data();
  const auto set = [&](auto number) {
    out.Set(image, number);
    return true;
  };
  switch (kind) {
    case Kind::kCopy1:
      return set(Load<std::uint8_t>(bytes));
    case Kind::kCopy2:
      return set(Load<std::uint16_t>(bytes));
    case Kind::kCopy4:
      return set(Load<std::uint32_t>(bytes));
    case Kind::kCopy8:
      return set(Load<std::uint64_t>(bytes));
    // MariaDB can store a negative zero, but never shows one. Adding zero makes it positive.
    case Kind::kMariaDbFloat:
      return set(Load<float>(bytes) + 0.0F);
    case Kind::kMariaDbDouble:
      return set(Load<double>(bytes) + 0.0);
    case Kind::kInt24:
      return set(static_cast<std::int32_t>(SignedLittleEndian(bytes, 3)));
    case Kind::kUInt24:
      return set(static_cast<std::uint32_t>(LittleEndian(bytes, 3)));
    case Kind::kDecimal:
      return Store(out, image, decimal.Read(bytes));
    case Kind::kBit:
      return set(BigEndian(bytes, size));
    case Kind::kYear:
      return set(static_cast<std::int16_t>(*bytes == 0 ? 0 : 1900 + Load<std::uint8_t>(bytes)));
    case Kind::kDate:
      return StoreMoment<std::int32_t>(out, image, ReadDate(bytes));
    case Kind::kTime:
      return Store(out, image, ReadTime(bytes, scale).Duration());
    case Kind::kDateTime:
      return StoreMoment<std::int64_t>(out, image, ReadDateTime(bytes, scale));
    case Kind::kTimestamp:
      return StoreTimestamp(out, image, ReadTimestamp(bytes, scale));
    case Kind::kEnum:
      return StoreEnum(out, image, LittleEndian(bytes, size), limit);
    case Kind::kBytes:
      out.SetPaddedBytes(image, value);
      return value.size() <= limit;
    default:
      return DecodeRare(value, out, image);
  }
}

}  // namespace levada::mysql
