#include "engine/reconcile/packed_rows.h"

#include <algorithm>

#include "model/rows_builder.h"

namespace levada::reconcile {

std::vector<Slot> SlotsOf(const TableSchema& schema, std::span<const std::size_t> first) {
  std::vector<Slot> slots;
  slots.reserve(schema.columns.size());
  for (const std::size_t column : first) slots.push_back({column, FixedWidth(schema.columns[column])});
  for (std::size_t column = 0; column < schema.columns.size(); ++column) {
    if (!std::ranges::contains(first, column)) slots.push_back({column, FixedWidth(schema.columns[column])});
  }
  return slots;
}

void AppendCell(const Cell& cell, std::size_t width, ByteBuffer& out) {
  if (const auto* value = std::get_if<std::string_view>(&cell)) {
    out.AppendValue(CellTag::kValue);
    if (width == 0) out.AppendValue(static_cast<std::uint32_t>(value->size()));
    out.Append(*value);
  } else if (const Note note = std::get<Note>(cell); note.is_invalid_date()) {
    const Note::Moment moment = note.invalid_date();
    out.AppendValue(CellTag::kInvalidDate);
    out.AppendValue(static_cast<std::uint16_t>(moment.year));
    out.AppendValue(static_cast<std::uint8_t>(moment.month));
    out.AppendValue(static_cast<std::uint8_t>(moment.day));
    out.AppendValue(moment.microsecond_of_day);
  } else {
    out.AppendValue(note.is_null() ? CellTag::kNull : CellTag::kAbsent);
  }
}

Cell TakeCell(ByteReader& reader, std::size_t width) {
  switch (static_cast<CellTag>(reader.U8())) {
    case CellTag::kValue:
      return reader.Bytes(width == 0 ? reader.U32() : width);
    case CellTag::kInvalidDate:
      return Note::InvalidDate(
          {reader.U16(), reader.U8(), reader.U8(), static_cast<std::int64_t>(reader.U64())});
    case CellTag::kAbsent:
      return Note::Absent();
    default:
      return Note();
  }
}

Result<TableRows> Unpack(const SchemaPtr& schema, std::span<const Slot> slots, std::string_view bytes,
                         std::size_t count) {
  const auto damaged = [&] {
    return Fail(ErrorKind::kBadData, "stored rows of {} are damaged", schema->name);
  };
  if (count > bytes.size()) return damaged();
  RowsBuilder builder(schema, count);
  ByteReader reader(bytes);
  while (builder.size() < count) {
    const std::size_t image = builder.AddImage();
    for (const Slot& slot : slots) {
      const Cell cell = TakeCell(reader, slot.width);
      if (!reader.ok()) return damaged();
      ColumnBuilder& column = builder.columns()[slot.column];
      if (const Note* note = std::get_if<Note>(&cell)) {
        column.SetNote(image, *note);
      } else {
        column.SetBytes(image, std::get<std::string_view>(cell));
      }
    }
  }
  if (!reader.empty()) return damaged();
  if (std::ranges::any_of(builder.columns(), &ColumnBuilder::overflowed)) {
    return Fail(ErrorKind::kBadData, "a row of {} holds more than 2 GB in one column", schema->name);
  }
  return std::move(builder).Finish();
}

}  // namespace levada::reconcile
