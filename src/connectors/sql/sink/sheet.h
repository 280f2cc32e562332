#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <string_view>
#include <vector>

#include "model/table_rows.h"

namespace levada::sql {

/// One cell of a Sheet: text as SELECT shows it in UTC, or bytes. A float is the double that equals it.
class Value {
 public:
  /// NULL.
  Value() = default;
  explicit Value(std::string_view text) : data_(text.data()), size_(text.size()), state_(State::kText) {}

  /// The image says nothing of this column.
  static Value Absent() {
    Value value;
    value.state_ = State::kAbsent;
    return value;
  }

  [[nodiscard]] bool has_text() const { return state_ == State::kText; }
  [[nodiscard]] bool is_null() const { return state_ == State::kNull; }
  [[nodiscard]] bool is_absent() const { return state_ == State::kAbsent; }
  [[nodiscard]] std::string_view text() const { return {data_, size_}; }

  bool operator==(const Value& other) const { return state_ == other.state_ && text() == other.text(); }

 private:
  enum class State : std::uint8_t { kNull, kAbsent, kText };

  const char* data_ = nullptr;
  std::uint32_t size_ = 0;
  State state_ = State::kNull;
};

/// A value for each column of a source.
using Row = Value*;

/// Row images in the form that does not depend on the target, so that it can be made on any thread.
class Sheet {
 public:
  static std::shared_ptr<Sheet> Of(const TableRows& rows);

  /// All NULL.
  Sheet(std::size_t rows, std::size_t width) : width_(width), values_(rows * width) {}

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t size() const { return width_ == 0 ? 0 : values_.size() / width_; }
  [[nodiscard]] Row row(std::size_t image) { return values_.data() + (image * width_); }

  /// About the memory that it holds.
  [[nodiscard]] std::size_t bytes() const { return text_bytes_ + (values_.size() * sizeof(Value)); }

  /// A copy that lives as long as the sheet.
  Value Keep(std::string_view text);

  /// Makes an image a copy of `from`.
  Row Copy(std::size_t image, const Value* from);

 private:
  std::size_t width_;
  std::vector<Value> values_;
  std::pmr::monotonic_buffer_resource text_;
  std::size_t text_bytes_ = 0;
  TableRows viewed_;  ///< Text and bytes are not copied out of these.
};

/// Appends a form of `value` after which no other can be mistaken for more of it.
void AppendFramed(const Value& value, std::string& out);

}  // namespace levada::sql
