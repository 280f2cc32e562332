#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/byte_buffer.h"
#include "base/json_text.h"
#include "databases/mysql/client/server_version.h"
#include "databases/mysql/rows/padded_bytes.h"

/// MySQL's stored form of JSON. ByteBuffer::kPadding bytes after all input must be readable.
namespace levada::mysql {

/// How a server prints a double that is a whole number.
enum class JsonDialect : std::uint8_t { kBareWholeDoubles, kPointedWholeDoubles };

inline JsonDialect JsonDialectOf(ServerVersion version) {
  return version.IsMySqlAtLeast(80004) ? JsonDialect::kPointedWholeDoubles : JsonDialect::kBareWholeDoubles;
}

/// Appends the text that the server prints for `document`, except that control characters are always escaped.
/// Strings are copied without checking that they are UTF-8. False if the document is damaged.
[[nodiscard]] bool AppendJsonText(std::string_view document, JsonDialect dialect, ByteBuffer& out);

/// The server allows 100 levels.
inline constexpr int kMaxJsonDepth = 128;

struct JsonValue {
  enum class Type : std::uint8_t {
    kSmallObject,
    kLargeObject,
    kSmallArray,
    kLargeArray,
    kLiteral,
    kInt16,
    kUInt16,
    kInt32,
    kUInt32,
    kInt64,
    kUInt64,
    kDouble,
    kString,
    kOpaque = 15,
  };

  /// The value of a whole document. An empty one is null.
  static JsonValue Root(std::string_view document);

  [[nodiscard]] bool is_container() const { return type <= Type::kLargeArray; }

  Type type = Type::kLiteral;
  std::string_view bytes;  ///< From the value's start; they may run on past its end.
};

/// An object or array: a count, a size, an entry for each key, an entry for each value, then what they point
/// at.
class JsonContainer {
 public:
  /// Nothing but fits() may be asked of one that does not fit.
  explicit JsonContainer(const JsonValue& value)
      : is_object_(value.type <= JsonValue::Type::kLargeObject),
        width_(static_cast<unsigned>(value.type) % 2 == 0 ? 2 : 4),
        count_(LittleEndian(value.bytes.data(), width_)),
        values_at_((2 * width_) + (is_object_ ? count_ * (width_ + 2) : 0)) {
    const std::size_t size = LittleEndian(value.bytes.data() + width_, width_);
    if (size <= value.bytes.size()) bytes_ = {value.bytes.data(), size};
  }

  /// Whether it lies within its value, and its entries within it.
  [[nodiscard]] bool fits() const { return header_size() <= bytes_.size(); }

  [[nodiscard]] bool is_object() const { return is_object_; }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t header_size() const { return values_at_ + (count_ * (width_ + 1)); }

  /// Nothing if it lies outside the container.
  [[nodiscard]] std::optional<std::string_view> Key(std::size_t index) const {
    const char* entry = bytes_.data() + (2 * width_) + (index * (width_ + 2));
    const std::size_t offset = LittleEndian(entry, width_);
    const std::size_t size = Load<std::uint16_t>(entry + width_);
    if (offset + size > bytes_.size()) return std::nullopt;
    return std::string_view(bytes_.data() + offset, size);
  }

  /// Its bytes are empty if it lies outside the container.
  [[nodiscard]] JsonValue Value(std::size_t index) const {
    using enum JsonValue::Type;
    const char* entry = bytes_.data() + values_at_ + (index * (width_ + 1));
    const auto type = static_cast<JsonValue::Type>(*entry);
    if (type >= kLiteral && type <= (width_ == 2 ? kUInt16 : kUInt32)) return {type, {entry + 1, width_}};
    const std::size_t offset = std::min<std::size_t>(LittleEndian(entry + 1, width_), bytes_.size());
    return {type, {bytes_.data() + offset, bytes_.size() - offset}};
  }

 private:
  bool is_object_;
  std::size_t width_;  ///< Of counts, sizes and offsets.
  std::size_t count_;
  std::size_t values_at_;
  std::string_view bytes_;
};

/// Prints values at a cursor (see base/json_text.h). A null cursor is returned if they are damaged.
class JsonPrinter {
 public:
  /// `input_size` is the size of all that will be printed. No byte of a sound document is read twice, so one
  /// whose offsets overlap, and which could print without end, runs out of this allowance.
  JsonPrinter(JsonDialect dialect, std::size_t input_size, ByteBuffer& out)
      : dialect_(dialect), allowance_(input_size), out_(&out) {}

  [[nodiscard]] char* Print(char* at, const JsonValue& value, int depth);

  /// Prints an object or array of `count` members, given each one's key and a way to print its value.
  template <typename KeyAt, typename PrintAt>
  [[nodiscard]] char* PrintMembers(char* at, bool is_object, std::size_t count, const KeyAt& key_at,
                                   const PrintAt& print_at) {
    at = Write(at, is_object ? "{" : "[");
    for (std::size_t i = 0; i < count; ++i) {
      if (i > 0) at = Write(at, ", ");
      if (is_object) {
        std::optional<std::string_view> key = key_at(i);
        if (!key || !Spend(key->size())) return nullptr;
        at = Write(WriteJsonString(*out_, at, *key), ": ");
      }
      at = print_at(at, i);
      if (at == nullptr) return nullptr;
    }
    return Write(at, is_object ? "}" : "]");
  }

  /// Whether a container may be read, which spends some of the allowance.
  bool Admit(const JsonContainer& container) { return container.fits() && Spend(container.header_size()); }

 private:
  bool Spend(std::size_t bytes) { return !__builtin_sub_overflow(allowance_, bytes, &allowance_); }
  char* Write(char* at, std::string_view text) { return WriteText(*out_, at, text); }

  char* PrintScalar(char* at, const JsonValue& value);
  char* PrintDouble(char* at, double value) const;
  char* PrintOpaque(char* at, std::string_view bytes);
  std::optional<std::string_view> Counted(std::string_view bytes);

  JsonDialect dialect_;
  std::size_t allowance_;
  ByteBuffer* out_;
};

}  // namespace levada::mysql
