#include "databases/mysql/rows/logged_cell.h"

#include <algorithm>

namespace levada::mysql {
namespace {

using Kind = LoggedCell::Kind;

LoggedCell Fixed(Kind kind, std::size_t size) {
  return {.kind = kind, .size = static_cast<std::uint8_t>(size)};
}

/// A CHAR or VARCHAR, whose length takes as many bytes as its longest value needs.
LoggedCell Short(Kind kind, std::uint32_t limit) {
  return {.kind = kind, .length_bytes = static_cast<std::uint8_t>(limit > UINT8_MAX ? 2 : 1), .limit = limit};
}

LoggedCell Blob(Kind kind, std::uint32_t length_bytes) {
  return {.kind = kind,
          .length_bytes = static_cast<std::uint8_t>(length_bytes),
          .limit = UINT32_MAX >> (32 - (8 * length_bytes))};
}

Kind KindOfChar(const ColumnDef& defined) {
  switch (defined.type) {
    case SqlType::kUuid:
      return Kind::kUuid;
    case SqlType::kInet4:
      return Kind::kInet4;
    case SqlType::kInet6:
      return Kind::kInet6;
    default:
      return defined.charset == kBinaryCharset ? Kind::kZeroPadded : Kind::kBytes;
  }
}

LoggedCell PlanDecimal(const MappedColumn& logged, const Column& column) {
  const PackedDecimal layout = PackedDecimal::Of(logged.length, logged.scale).value_or(PackedDecimal());
  LoggedCell cell = Fixed(FixedWidth(column) == 8 ? Kind::kDecimal : Kind::kWideDecimal, layout.size());
  cell.decimal = layout;
  return cell;
}

LoggedCell PlanLayout(const MappedColumn& logged, const ColumnDef& defined, const Column& column,
                      unsigned scale) {
  using enum WireType;
  switch (logged.type) {
    case kTiny:
      return Fixed(Kind::kCopy1, 1);
    case kShort:
      return Fixed(Kind::kCopy2, 2);
    case kInt24:
      return Fixed(defined.is_unsigned ? Kind::kUInt24 : Kind::kInt24, 3);
    case kLong:
    case kFloat:
      return Fixed(Kind::kCopy4, 4);
    case kLongLong:
    case kDouble:
      return Fixed(Kind::kCopy8, 8);
    case kDecimal:
      return PlanDecimal(logged, column);
    case kBit:
      return Fixed(Kind::kBit, BitmapBytes(logged.length));
    case kYear:
      return Fixed(Kind::kYear, 1);
    case kDate:
      return Fixed(Kind::kDate, 3);
    case kTime2:
      return Fixed(Kind::kTime, 3 + FractionBytes(scale));
    case kDateTime2:
      return Fixed(Kind::kDateTime, 5 + FractionBytes(scale));
    case kTimestamp2:
      return Fixed(Kind::kTimestamp, 4 + FractionBytes(scale));
    case kTime:
      return Fixed(Kind::kOldTime, kOldTimeBytes.at(scale));
    case kDateTime:
      return Fixed(Kind::kOldDateTime, kOldDateTimeBytes.at(scale));
    case kTimestamp:
      return Fixed(Kind::kOldTimestamp, 4 + FractionBytes(scale));
    case kEnum: {
      LoggedCell cell = Fixed(Kind::kEnum, logged.length);
      cell.limit = static_cast<std::uint32_t>(column.labels.size());
      return cell;
    }
    case kSet:
      return Fixed(Kind::kSet, logged.length);
    case kString:
      return Short(KindOfChar(defined), logged.length);
    case kVarChar:
      return Short(defined.type == SqlType::kVector ? Kind::kVector : Kind::kBytes, logged.length);
    case kCompressedVarChar:
      return Short(Kind::kCompressed, logged.length);
    case kCompressedBlob:
      return Blob(Kind::kCompressed, logged.length);
    case kJson:
      return Blob(Kind::kJson, logged.length);
    case kVector:
      return Blob(Kind::kVector, logged.length);
    default:
      return Blob(Kind::kBytes, logged.length);
  }
}

}  // namespace

LoggedCell LoggedCell::Plan(const MappedColumn& logged, const ColumnDef& defined, const Column& column,
                            ServerVersion version) {
  // Only times use it. It comes from the definition because the event lacks it for MariaDB's old formats.
  const auto scale = std::min(static_cast<unsigned>(defined.scale.value_or(0)), kMaxTimeScale);
  LoggedCell cell = PlanLayout(logged, defined, column, scale);
  if (version.mariadb && logged.type == WireType::kFloat) cell.kind = Kind::kMariaDbFloat;
  if (version.mariadb && logged.type == WireType::kDouble) cell.kind = Kind::kMariaDbDouble;
  cell.scale = static_cast<std::uint8_t>(scale);
  cell.column = &column;
  return cell;
}

bool LoggedCell::DecodeRare(std::string_view value, ColumnBuilder& out, std::size_t image) const {
  const char* bytes = value.data();
  switch (kind) {
    case Kind::kWideDecimal:
      return StoreWide(out, image, decimal.ReadWide(bytes), FixedWidth(*column));
    case Kind::kOldTime:
      return Store(out, image, ReadOldTime(bytes, scale).Duration());
    case Kind::kOldDateTime:
      return StoreMoment<std::int64_t>(out, image, ReadOldDateTime(bytes, scale));
    case Kind::kOldTimestamp:
      return StoreTimestamp(out, image, ReadOldTimestamp(bytes, scale));
    case Kind::kSet:
      return StoreSet(out, image, LittleEndian(bytes, size), column->labels);
    default:
      if (value.size() > limit || !AppendRare(value, out.bytes())) return false;
      out.EndValue(image);
      return true;
  }
}

bool LoggedCell::AppendRare(std::string_view value, ByteBuffer& out) const {
  switch (kind) {
    case Kind::kZeroPadded: {
      char* at = std::ranges::copy(value, out.Reserve(limit)).out;
      out.EndAt(std::fill_n(at, limit - value.size(), '\0'));
      return true;
    }
    case Kind::kCompressed:
      return AppendUncompressed(value, limit, out);
    case Kind::kVector:
      out.Append(value);
      return value.size() % sizeof(float) == 0;
    case Kind::kUuid:
      AppendUuid(value, out);
      return true;
    case Kind::kInet4:
      AppendInet4(value, out);
      return true;
    case Kind::kInet6:
      AppendInet6(value, out);
      return true;
    default:
      std::unreachable();
  }
}

}  // namespace levada::mysql
