#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/sql/poll/lookout.h"

namespace levada::sql {

/// What a number counts since 1970, if it is a time.
enum class CursorUnit : std::uint8_t { kNone, kSeconds, kMilliseconds, kMicroseconds };

/// A column whose values rise as rows are written: numbers, or readings of a clock. Values are as ValueText
/// gives them.
class Cursor {
 public:
  static Result<Cursor> Of(const Relation& relation, std::string_view name, CursorUnit unit);

  [[nodiscard]] std::size_t place() const { return place_; }
  [[nodiscard]] const Column& column() const { return column_; }
  [[nodiscard]] bool is_indexed() const { return is_indexed_; }

  /// Whether it holds whole numbers, none of them twice.
  [[nodiscard]] bool is_sequence() const { return is_sequence_; }
  [[nodiscard]] bool is_number() const;

  /// Whether its times are instants, and not those of some zone's clocks.
  [[nodiscard]] bool is_in_utc() const {
    return column_.type == ValueType::kTimestamp || unit_ != CursorUnit::kNone;
  }

  /// Fails unless values like this one sort in the order of their times or numbers.
  [[nodiscard]] Result<void> Check(std::string_view value) const;

  [[nodiscard]] bool Less(std::string_view a, std::string_view b) const;

  /// Nothing unless the value is a time.
  [[nodiscard]] std::optional<Micros> TimeOf(std::string_view value) const;

  /// The last value up to `time`, in the form of `like`, which is a time.
  [[nodiscard]] std::string ValueAt(Micros time, std::string_view like) const;

  /// For how long rows may go on being written with this value. Nothing if there is no telling.
  [[nodiscard]] std::optional<Micros> Tick(std::string_view value) const;

  /// A value as Spark prints it in a zone with this offset, and back.
  [[nodiscard]] std::string ForSpark(std::string_view value, Micros offset) const;
  [[nodiscard]] std::string FromSpark(std::string_view text, Micros offset) const;

 private:
  std::size_t place_ = 0;
  Column column_;
  CursorUnit unit_ = CursorUnit::kNone;
  bool is_indexed_ = false;
  bool is_sequence_ = false;
};

}  // namespace levada::sql
