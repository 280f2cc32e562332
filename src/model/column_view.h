#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/byte_reader.h"
#include "model/table_rows.h"

namespace levada {

/// The raw buffers of one column, for loops that cannot afford Arrow's accessors. Valid while the rows live.
struct ColumnView {
  static ColumnView Of(const TableRows& rows, std::size_t column);

  [[nodiscard]] bool HasValue(std::size_t image) const {
    const std::size_t bit = first_bit + image;
    return validity == nullptr || ((validity[bit / 8] >> (bit % 8)) & 1) != 0;
  }

  /// Why an image has no value.
  [[nodiscard]] Note NoteAt(std::size_t image) const { return notes == nullptr ? Note() : notes[image]; }

  /// For a column of fixed width.
  template <typename T>
  [[nodiscard]] T ValueAt(std::size_t image) const {
    return Load<T>(values + (image * sizeof(T)));
  }

  /// For a column of varying width.
  [[nodiscard]] std::string_view BytesAt(std::size_t image) const {
    const auto begin = ValueAt<std::uint32_t>(image);
    return {bytes.data() + begin, ValueAt<std::uint32_t>(image + 1) - begin};
  }

  const std::uint8_t* validity = nullptr;  ///< Null if every image has a value.
  std::size_t first_bit = 0;
  const char* values = nullptr;  ///< Values of fixed width, or offsets into `bytes`.
  std::string_view bytes;
  const Note* notes = nullptr;
  bool padded = false;  ///< Whether ByteBuffer::kPadding bytes after `bytes` are readable.
};

}  // namespace levada
