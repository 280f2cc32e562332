#include "databases/mysql/rows/table_map.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "databases/mysql/client/wire.h"
#include "databases/mysql/rows/packed_decimal.h"
#include "databases/mysql/rows/padded_bytes.h"
#include "databases/mysql/rows/stored_time.h"

namespace levada::mysql {
namespace {

using enum WireType;

/// Servers allow 4096.
constexpr std::size_t kMaxColumns = 8192;

/// The optional metadata that follows the fixed part, each piece as a type, a length and a value.
enum class Field : std::uint8_t {
  kSignedness = 1,
  kDefaultCharset = 2,
  kColumnCharsets = 3,
  kNames = 4,
  kSetLabels = 5,
  kEnumLabels = 6,
  kSimpleKey = 8,
  kPrefixedKey = 9,
  kLabelDefaultCharset = 10,
  kLabelCharsets = 11,
  kDimensions = 13,
};

TableName ReadName(ByteReader& in) {
  TableName name;
  for (std::string* part : {&name.database, &name.table}) {
    *part = in.Bytes(in.U8());
    in.Skip(1);
  }
  return name;
}

/// CHAR, ENUM and SET share one code. The first byte is the real type, with the two high bits of a long
/// CHAR's length hidden in it, inverted.
bool ReadStringDetails(ByteReader& in, MappedColumn& column) {
  const unsigned first = in.U8();
  column.type = static_cast<WireType>(first | 0x30);
  column.length = ((~first & 0x30) << 4) | in.U8();
  if (column.type == kEnum) return column.length == 1 || column.length == 2;
  if (column.type == kSet) return column.length >= 1 && column.length <= 8;
  return column.type == kString;
}

/// Reads what the event adds to a column's type. False if the type is unknown or cannot be like that.
bool ReadDetails(ByteReader& in, MappedColumn& column) {
  switch (column.type) {
    case kTiny:
    case kShort:
    case kInt24:
    case kLong:
    case kLongLong:
    case kYear:
    case kDate:
    case kTime:
    case kDateTime:
    case kTimestamp:
      return true;
    case kFloat:
    case kDouble:
      in.Skip(1);
      return true;
    case kDecimal:
      column.length = in.U8();
      column.scale = in.U8();
      return PackedDecimal::Of(column.length, column.scale).has_value();
    case kBit:
      column.length = in.U8();
      column.length += in.U8() * 8U;
      return column.length >= 1 && column.length <= 64;
    case kTime2:
    case kDateTime2:
    case kTimestamp2:
      column.scale = in.U8();
      return column.scale <= kMaxTimeScale;
    case kVarChar:
    case kCompressedVarChar:
      column.length = in.U16();
      return column.length > 0 || column.type == kVarChar;
    case kBlob:
    case kCompressedBlob:
    case kJson:
    case kGeometry:
    case kVector:
      column.length = in.U8();
      return column.length >= 1 && column.length <= 4;
    case kString:
      return ReadStringDetails(in, column);
    default:
      return false;
  }
}

/// Most lists of optional metadata have an item only for the columns of some types.
std::vector<MappedColumn*> ColumnsOfTypes(TableMap& map, std::initializer_list<WireType> types) {
  std::vector<MappedColumn*> chosen;
  for (MappedColumn& column : map.columns) {
    if (std::ranges::contains(types, column.type)) chosen.push_back(&column);
  }
  return chosen;
}

std::vector<MappedColumn*> CharacterColumns(TableMap& map) {
  return ColumnsOfTypes(map, {kString, kVarChar, kBlob, kCompressedVarChar, kCompressedBlob,
                              map.version.mariadb ? kGeometry : kVector});
}

bool ReadSignedness(ByteReader& in, TableMap& map) {
  const auto columns =
      ColumnsOfTypes(map, {kTiny, kShort, kInt24, kLong, kLongLong, kFloat, kDouble, kDecimal, kYear});
  const std::string_view bits = in.Bytes(BitmapBytes(columns.size()));
  if (!in.ok()) return false;
  // Unlike the event's other bitmaps, this one starts at the high bit of each byte.
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i]->is_unsigned = BitAt(bits.data(), i ^ 7);
  return true;
}

/// The commonest collation, then the exceptions.
bool ReadDefaultCharset(ByteReader& in, std::span<MappedColumn* const> columns) {
  const auto usual = static_cast<unsigned>(ReadPacked(in));
  for (MappedColumn* column : columns) column->collation = usual;
  while (!in.empty()) {
    const std::uint64_t index = ReadPacked(in);
    if (index >= columns.size()) return false;
    columns[index]->collation = static_cast<unsigned>(ReadPacked(in));
  }
  return true;
}

bool ReadCharsets(ByteReader& in, std::span<MappedColumn* const> columns) {
  for (MappedColumn* column : columns) column->collation = static_cast<unsigned>(ReadPacked(in));
  return true;
}

bool ReadLabels(ByteReader& in, std::span<MappedColumn* const> columns) {
  for (MappedColumn* column : columns) {
    const std::uint64_t count = ReadPacked(in);
    if (count > std::min<std::size_t>(in.rest().size(), UINT16_MAX)) return false;
    for (std::string& label : column->labels.emplace(count)) label = ReadPackedBytes(in);
  }
  return true;
}

bool ReadKey(ByteReader& in, TableMap& map, bool with_prefixes) {
  while (!in.empty()) {
    if (map.primary_key.emplace_back(ReadPacked(in)) >= map.columns.size()) return false;
    if (with_prefixes && ReadPacked(in) != 0) map.key_has_prefix = true;
  }
  return true;
}

bool ReadField(Field field, ByteReader& in, TableMap& map) {
  switch (field) {
    case Field::kSignedness:
      return ReadSignedness(in, map);
    case Field::kDefaultCharset:
      return ReadDefaultCharset(in, CharacterColumns(map));
    case Field::kColumnCharsets:
      return ReadCharsets(in, CharacterColumns(map));
    case Field::kLabelDefaultCharset:
      return ReadDefaultCharset(in, ColumnsOfTypes(map, {kEnum, kSet}));
    case Field::kLabelCharsets:
      return ReadCharsets(in, ColumnsOfTypes(map, {kEnum, kSet}));
    case Field::kNames:
      for (MappedColumn& column : map.columns) column.name = ReadPackedBytes(in);
      return true;
    case Field::kSetLabels:
      return ReadLabels(in, ColumnsOfTypes(map, {kSet}));
    case Field::kEnumLabels:
      return ReadLabels(in, ColumnsOfTypes(map, {kEnum}));
    case Field::kSimpleKey:
    case Field::kPrefixedKey:
      return ReadKey(in, map, field == Field::kPrefixedKey);
    case Field::kDimensions:
      for (MappedColumn* column : ColumnsOfTypes(map, {kVector})) {
        column->dimensions = static_cast<std::uint32_t>(ReadPacked(in));
      }
      return true;
  }
  // Geometry subtypes, visibility and whatever comes later do not shape rows.
  in.Skip(in.rest().size());
  return true;
}

}  // namespace

Result<TableName> TableMap::ParseName(std::string_view body) {
  ByteReader in(body);
  TableName name = ReadName(in);
  if (!in.ok()) return Fail(ErrorKind::kBadData, "a table map ends inside the table's name");
  return name;
}

Result<TableMap> TableMap::Parse(std::string_view body, ServerVersion version) {
  ByteReader in(body);
  TableMap map{.name = ReadName(in), .version = version};
  const std::string_view types = ReadPackedBytes(in);
  ByteReader details(ReadPackedBytes(in));
  const std::string_view nullable = in.Bytes(BitmapBytes(types.size()));
  const auto damaged = [&] { return Fail(ErrorKind::kBadData, "the table map of {} is damaged", map.name); };
  if (!in.ok() || types.empty() || types.size() > kMaxColumns) return damaged();

  map.columns.resize(types.size());
  for (std::size_t i = 0; i < types.size(); ++i) {
    MappedColumn& column = map.columns[i];
    column.type = static_cast<WireType>(types[i]);
    column.nullable = BitAt(nullable.data(), i);
    if (!ReadDetails(details, column)) {
      return Fail(ErrorKind::kBadData, "column {} of {} is stored in an unknown way (type {}, length {})",
                  i + 1, map.name, std::to_underlying(column.type), column.length);
    }
  }
  if (!details.ok() || !details.empty()) return damaged();

  while (!in.empty()) {
    const auto field = static_cast<Field>(in.U8());
    ByteReader value(ReadPackedBytes(in));
    // A list with items left over was made for other columns than we take it to be.
    if (!in.ok() || !ReadField(field, value, map) || !value.ok() || !value.empty()) return damaged();
  }
  return map;
}

}  // namespace levada::mysql
