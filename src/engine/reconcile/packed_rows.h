#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"
#include "base/byte_reader.h"
#include "base/result.h"
#include "model/cell.h"

/// Rows as runs of bytes, which can be compared, sorted and stored. docs/verify.md describes them.
namespace levada::reconcile {

/// The first byte of a cell.
enum class CellTag : std::uint8_t { kNull, kValue, kAbsent, kInvalidDate };

struct PackedRows {
  struct Row {
    std::size_t offset = 0;
    std::uint32_t size = 0;
    std::uint32_t compared = 0;  ///< How many of its bytes, from the first, count in a comparison.
    std::uint64_t hash = 0;      ///< Of those.
  };

  [[nodiscard]] std::string_view whole(const Row& row) const { return {bytes.data() + row.offset, row.size}; }
  [[nodiscard]] std::string_view compared(const Row& row) const {
    return {bytes.data() + row.offset, row.compared};
  }
  [[nodiscard]] std::size_t weight() const { return bytes.capacity() + (rows.capacity() * sizeof(Row)); }

  ByteBuffer bytes;
  std::vector<Row> rows;
};

/// Where one cell of a packed row belongs.
struct Slot {
  std::size_t column = 0;
  std::size_t width = 0;  ///< The column's FixedWidth.
};

/// A slot for each of the columns `first`, and then for the others in their order.
std::vector<Slot> SlotsOf(const TableSchema& schema, std::span<const std::size_t> first);

void AppendCell(const Cell& cell, std::size_t width, ByteBuffer& out);

Cell TakeCell(ByteReader& reader, std::size_t width);

/// The `count` rows that `bytes` hold one after another.
Result<TableRows> Unpack(const SchemaPtr& schema, std::span<const Slot> slots, std::string_view bytes,
                         std::size_t count);

}  // namespace levada::reconcile
