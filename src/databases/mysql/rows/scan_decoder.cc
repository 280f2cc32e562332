#include "databases/mysql/rows/scan_decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "base/json_text.h"
#include "databases/mysql/client/sql_text.h"
#include "databases/mysql/client/wire.h"
#include "databases/mysql/rows/column_values.h"
#include "databases/mysql/rows/wire_type.h"
#include "model/decimal_text.h"

namespace levada::mysql {
namespace {

/// How one field of a result is framed, and how it becomes Arrow's.
struct ScannedCell {
  const Column* column;
  ValueType type;
  std::size_t size;   ///< Of the field's values; 0 if each comes after its length.
  std::size_t width;  ///< Of Arrow's.
};

/// What to select so as to get the value that the binlog has.
std::string Selection(const ColumnDef& column) {
  std::string name = QuoteName(column.name);
  switch (column.type) {
    case SqlType::kEnum:
    case SqlType::kSet:
      // As numbers, so that labels always come from the definition.
      return fmt::format("CAST({} AS UNSIGNED)", name);
    case SqlType::kYear:
      // MariaDB's YEAR(2) stores the century but does not show it.
      return fmt::format("CAST(IF(LENGTH({0}) = 2, YEAR({0}), {0}) AS UNSIGNED)", name);
    default:
      return name;
  }
}

std::size_t FieldSize(WireType type) {
  switch (type) {
    case WireType::kTiny:
      return 1;
    case WireType::kShort:
      return 2;
    case WireType::kInt24:
    case WireType::kLong:
    case WireType::kFloat:
      return 4;
    case WireType::kLongLong:
    case WireType::kDouble:
      return 8;
    default:
      return 0;
  }
}

bool Suits(const ResultField& field, const ColumnDef& column) {
  using enum WireType;
  const auto type = static_cast<WireType>(field.type);
  const auto is_integer = [&](WireType expected) {
    return type == expected && field.is_unsigned == column.is_unsigned;
  };
  const bool is_string = type == kVarChar || (type >= kTinyBlob && type <= kString);
  switch (column.type) {
    case SqlType::kTinyInt:
      return is_integer(kTiny);
    case SqlType::kSmallInt:
      return is_integer(kShort);
    case SqlType::kMediumInt:
      return is_integer(kInt24);
    case SqlType::kInt:
      return is_integer(kLong);
    case SqlType::kBigInt:
      return is_integer(kLongLong);
    case SqlType::kFloat:
      return type == kFloat;
    case SqlType::kDouble:
      return type == kDouble;
    case SqlType::kDecimal:
      return type == kDecimal;
    case SqlType::kBit:
      return type == kBit;
    case SqlType::kDate:
      return type == kDate;
    case SqlType::kTime:
      return type == kTime;
    case SqlType::kDateTime:
      return type == kDateTime;
    case SqlType::kTimestamp:
      return type == kTimestamp;
    case SqlType::kYear:
    case SqlType::kEnum:
    case SqlType::kSet:
      return type == kLong || type == kLongLong;
    case SqlType::kJson:
      return type == kJson;
    case SqlType::kGeometry:
      return type == kGeometry;
    case SqlType::kVector:
      return type == kVector || is_string;
    default:
      return is_string;
  }
}

// The protocol leaves off the trailing fields of dates and times that are zero, as ByteReader reads them.

TimeFields ReadMoment(std::string_view value) {
  ByteReader in(value);
  return {in.U16(), in.U8(), in.U8(), in.U8(), in.U8(), in.U8(), in.U32()};
}

TimeFields ReadDuration(std::string_view value) {
  ByteReader in(value);
  const bool negative = in.U8() != 0;
  const std::uint32_t days = in.U32() % 1024;
  return {.hour = (days * 24) + in.U8(),
          .minute = in.U8(),
          .second = in.U8(),
          .micros = in.U32(),
          .negative = negative};
}

bool DecodeCell(const ScannedCell& cell, std::string_view value, ColumnBuilder& out, std::size_t image) {
  using enum ValueType;
  const char* bytes = value.data();
  const auto set = [&](auto number) {
    out.Set(image, number);
    return true;
  };
  switch (cell.type) {
    case kInt8:
    case kUInt8:
      return set(Load<std::uint8_t>(bytes));
    case kInt16:
    case kUInt16:
    case kYear:
      return set(Load<std::uint16_t>(bytes));
    case kInt32:
    case kUInt32:
    case kFloat:
      return set(Load<std::uint32_t>(bytes));
    case kInt64:
    case kUInt64:
    case kDouble:
      return set(Load<std::uint64_t>(bytes));
    case kDecimal:
      return StoreDecimalText(*cell.column, cell.width, value, out, image);
    case kBit:
      return !value.empty() && value.size() <= 8 && set(BigEndian(bytes, value.size()));
    case kDate:
      return StoreMoment<std::int32_t>(out, image, ReadMoment(value.substr(0, 4)));
    case kTime:
      return Store(out, image, ReadDuration(value).Duration());
    case kDateTime:
    case kTimestamp:
      return StoreMoment<std::int64_t>(out, image, ReadMoment(value));
    case kEnum:
      return StoreEnum(out, image, LittleEndian(bytes, cell.size), cell.column->labels.size());
    case kSet:
      return StoreSet(out, image, LittleEndian(bytes, cell.size), cell.column->labels);
    case kText:
    case kJson:
    case kBytes:
    case kGeometry:
    case kVector:
      out.SetPaddedBytes(image, value);
      return true;
  }
  std::unreachable();
}

Error DamagedRow(const TableSchema& schema) {
  return Fail(ErrorKind::kBadData, "a row that the server sent does not fit the columns of {}", schema.name);
}

/// A row is a zero, a null bitmap that starts at its third bit, and the values.
[[gnu::flatten]] Result<void> DecodeRow(std::string_view packet, std::span<const ScannedCell> cells,
                                        const TableSchema& schema, RowsBuilder& builder) {
  constexpr std::size_t kFirstNullBit = 2;
  ByteReader in(packet);
  const bool is_row = in.U8() == 0;
  const char* nulls = in.Bytes(BitmapBytes(kFirstNullBit + cells.size())).data();
  if (!is_row || !in.ok()) return DamagedRow(schema);

  const std::size_t image = builder.AddImage();
  const std::span<ColumnBuilder> columns = builder.columns();
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (BitAt(nulls, kFirstNullBit + i)) {
      columns[i].SetNull(image);
      continue;
    }
    const std::string_view value = cells[i].size == 0 ? ReadPackedBytes(in) : in.Bytes(cells[i].size);
    if (!in.ok()) return DamagedRow(schema);
    if (!DecodeCell(cells[i], value, columns[i], image)) return BadValue(schema, i);
  }
  if (!in.empty()) return DamagedRow(schema);
  return {};
}

bool IsControl(char c) { return static_cast<unsigned char>(c) < ' '; }

/// Looks at whole blocks with no early exit, which compilers turn into vector instructions.
bool HasControl(std::string_view text) {
  constexpr std::size_t kBlock = 64;
  unsigned char least = UINT8_MAX;
  for (; text.size() >= kBlock; text.remove_prefix(kBlock)) {
    for (std::size_t i = 0; i < kBlock; ++i) least = std::min(least, static_cast<unsigned char>(text[i]));
  }
  return IsControl(static_cast<char>(least)) || std::ranges::any_of(text, IsControl);
}

/// The server leaves line breaks raw in the base64 of opaque values, which is not valid JSON.
void EscapeControlCharacters(ColumnBuilder& column, std::size_t images) {
  if (column.overflowed() || !HasControl(column.bytes().view())) return;
  column.Rewrite(images, [](std::string_view document, ByteBuffer& out) {
    for (const char c : document) {
      if (IsControl(c)) {
        out.EndAt(PutJsonEscape(out.Reserve(6), c));
      } else {
        out.AppendValue(c);
      }
    }
  });
}

}  // namespace

struct ScanDecoder::Plan {
  std::vector<ColumnDef> columns;
  SchemaPtr schema;
  TextConverter text;
  std::string select_list;
};

Result<ScanDecoder> ScanDecoder::Make(const TableDef& table, SchemaPtr schema, TextForm text) {
  LEVADA_CHECK(table.columns.size() == schema->columns.size());
  Plan plan{table.columns, std::move(schema), LEVADA_TRY(TextConverter::Make(table, text))};
  for (const ColumnDef& column : table.columns) {
    if (!plan.select_list.empty()) plan.select_list += ", ";
    plan.select_list += Selection(column);
  }
  return ScanDecoder(std::make_shared<const Plan>(std::move(plan)));
}

const std::string& ScanDecoder::select_list() const { return plan_->select_list; }

Result<TableRows> ScanDecoder::Decode(std::span<const ResultField> fields, const ScannedRows& rows) const {
  const TableSchema& schema = *plan_->schema;
  if (fields.size() != schema.columns.size()) return DamagedRow(schema);
  std::vector<ScannedCell> cells;
  cells.reserve(fields.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const Column& column = schema.columns[i];
    if (!Suits(fields[i], plan_->columns[i])) {
      return Fail(ErrorKind::kBadData,
                  "the server sends column '{}' of {} as type {}, which does not suit {}", column.name,
                  schema.name, fields[i].type, column.source_type);
    }
    cells.emplace_back(&column, column.type, FieldSize(static_cast<WireType>(fields[i].type)),
                       FixedWidth(column));
  }

  // The first rows show how much room the text of the rest needs.
  constexpr std::size_t kSampleRows = 64;
  RowsBuilder builder(plan_->schema, std::min(rows.count, kSampleRows));
  ByteReader packets(rows.packets.view());
  for (std::size_t row = 0; row < rows.count; ++row) {
    if (row == builder.capacity()) builder.Reserve(std::min(rows.count, row * kSampleRows));
    LEVADA_TRY(DecodeRow(packets.Bytes(packets.U32()), cells, schema, builder));
  }
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].type == ValueType::kJson) EscapeControlCharacters(builder.columns()[i], builder.size());
  }
  return plan_->text.Finish(std::move(builder), schema);
}

}  // namespace levada::mysql
