#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "model/table_schema.h"

namespace arrow {
class RecordBatch;
}

namespace levada {

/// Why a slot is null in Arrow: a plain NULL, or something that Arrow cannot say.
class Note {
 public:
  /// A date and time as written, which need not be in the calendar: 0000-00-00, 2024-02-00, 2023-02-31.
  struct Moment {
    int year = 0, month = 0, day = 0;
    std::int64_t microsecond_of_day = 0;
  };

  /// A plain NULL.
  constexpr Note() = default;

  /// The image says nothing of this column.
  static constexpr Note Absent() { return Note(-1); }

  static constexpr Note InvalidDate(const Moment& moment) {
    const std::int64_t date = (((moment.year * 16) + moment.month) * 32) + moment.day;
    return Note(1 + ((date << kTimeBits) | moment.microsecond_of_day));
  }

  [[nodiscard]] constexpr bool is_null() const { return code_ == 0; }
  [[nodiscard]] constexpr bool is_absent() const { return code_ < 0; }
  [[nodiscard]] constexpr bool is_invalid_date() const { return code_ > 0; }

  [[nodiscard]] constexpr Moment invalid_date() const {
    const auto date = static_cast<int>((code_ - 1) >> kTimeBits);
    return {date / 512, date / 32 % 16, date % 32, (code_ - 1) & ((std::int64_t{1} << kTimeBits) - 1)};
  }

  bool operator==(const Note&) const = default;

 private:
  static constexpr int kTimeBits = 37;

  explicit constexpr Note(std::int64_t code) : code_(code) {}

  std::int64_t code_ = 0;
};

/// Row images of one table. Cheap to copy.
struct TableRows {
  SchemaPtr schema;
  std::shared_ptr<arrow::RecordBatch> images;

  /// By column, a Note for each image. Empty, or null for a column, where every null is a plain NULL.
  std::vector<std::shared_ptr<const std::vector<Note>>> notes;

  [[nodiscard]] std::size_t size() const;
};

}  // namespace levada
