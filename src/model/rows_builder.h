#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"
#include "base/byte_reader.h"
#include "model/table_rows.h"

namespace levada {

/// One column of a RowsBuilder. Each image is set once, in order, by one of the Set methods or by EndValue.
class ColumnBuilder {
 public:
  /// For a column whose FixedWidth is the size of T.
  template <typename T>
  void Set(std::size_t image, const T& value) {
    std::memcpy(values_ + (image * sizeof value), &value, sizeof value);
  }

  /// For any column: a value's bytes as Arrow stores them.
  void SetBytes(std::size_t image, std::string_view value);

  /// For a column of varying width, where ByteBuffer::kPadding bytes after `value` are readable.
  void SetPaddedBytes(std::size_t image, std::string_view value) {
    char* to = bytes_.Reserve(value.size());
    if (value.size() <= ByteBuffer::kPadding) [[likely]] {
      std::memcpy(to, value.data(), ByteBuffer::kPadding);
    } else {
      std::memcpy(to, value.data(), value.size());
    }
    bytes_.EndAt(to + value.size());
    EndValue(image);
  }

  void SetNull(std::size_t image) {
    validity_[image / 8] &= static_cast<std::uint8_t>(~(1U << (image % 8)));
    ++null_count_;
    if (width_ == 0) EndValue(image);
  }

  void SetNote(std::size_t image, Note note);

  /// All values so far of a column of varying width. Append the next one here, then call EndValue.
  ByteBuffer& bytes() { return bytes_; }
  void EndValue(std::size_t image) { Set(image + 1, static_cast<std::uint32_t>(bytes_.size())); }

  /// A value of varying width that is already set; empty if it is null.
  [[nodiscard]] std::string_view BytesAt(std::size_t image) const {
    const auto begin = Load<std::uint32_t>(values_ + (image * 4));
    return {bytes_.data() + begin, Load<std::uint32_t>(values_ + (image * 4) + 4) - begin};
  }

  /// Replaces each of the column's `images` values that is not empty by what `append(value, out)` appends.
  template <typename Append>
  void Rewrite(std::size_t images, const Append& append) {
    ByteBuffer old;
    old.swap(bytes_);
    bytes_.Reserve(old.size());
    std::uint32_t begin = 0;
    for (std::size_t image = 0; image < images; ++image) {
      const auto end = Load<std::uint32_t>(values_ + (image * 4) + 4);
      if (end != begin) append(old.view().substr(begin, end - begin), bytes_);
      EndValue(image);
      begin = end;
    }
  }

  /// Whether the values outgrew Arrow's 32-bit offsets. If so, the column is good for nothing.
  [[nodiscard]] bool overflowed() const { return bytes_.size() > INT32_MAX; }

 private:
  friend class RowsBuilder;

  /// Bytes that the values or offsets of so many images take.
  [[nodiscard]] std::size_t ValuesSize(std::size_t images) const {
    return width_ == 0 ? (images + 1) * 4 : images * width_;
  }

  char* values_ = nullptr;
  std::uint8_t* validity_ = nullptr;
  std::size_t width_ = 0;
  std::size_t null_count_ = 0;
  ByteBuffer bytes_;
  std::vector<Note> notes_;  ///< Up to the last image that has one.
};

/// Builds TableRows an image at a time, in the very memory that Arrow will use. All that has a fixed width
/// shares one allocation, so that a batch of one wide row is cheap.
class RowsBuilder {
 public:
  RowsBuilder(SchemaPtr schema, std::size_t capacity);

  /// Stay where they are for as long as the builder lives.
  [[nodiscard]] std::span<ColumnBuilder> columns() { return columns_; }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  /// Makes room for `capacity` images in all, supposing those to come are as long as those so far.
  void Reserve(std::size_t capacity);

  /// Starts an image, for which there must be room, and returns its number. Every column must then be set.
  std::size_t AddImage() { return size_++; }

  /// No column may have overflowed.
  TableRows Finish() &&;

 private:
  SchemaPtr schema_;
  std::vector<ColumnBuilder> columns_;
  ByteBuffer fixed_;  ///< Each column's values or offsets, then its validity bits.
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace levada
