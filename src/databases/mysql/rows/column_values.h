#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/number_text.h"
#include "base/result.h"
#include "databases/mysql/rows/stored_time.h"
#include "databases/mysql/rows/text_form.h"
#include "databases/mysql/schema/table_def.h"
#include "databases/mysql/text/charset.h"
#include "model/rows_builder.h"

/// The last steps from a value to Arrow. The binlog and scans share them, and so give the same bytes. Each
/// Store function returns false for a value that its column cannot hold.
namespace levada::mysql {

template <typename T>
bool Store(ColumnBuilder& column, std::size_t image, const std::optional<T>& value) {
  if (value) column.Set(image, *value);
  return value.has_value();
}

/// Stores a date as days if T has 32 bits, or a date and time as microseconds if it has 64.
template <typename T>
bool StoreMoment(ColumnBuilder& column, std::size_t image, const TimeFields& time) {
  if (!time.IsMoment()) return false;
  const auto year = static_cast<int>(time.year);
  const std::int64_t clock = time.Clock().value_or(0);
  const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(time.month),
                                         std::chrono::day(time.day)};
  if (date.ok()) [[likely]] {
    const std::int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
    column.Set(image, static_cast<T>(sizeof(T) == 4 ? days : (days * kMicrosPerDay) + clock));
  } else {
    column.SetNote(
        image, Note::InvalidDate({year, static_cast<int>(time.month), static_cast<int>(time.day), clock}));
  }
  return true;
}

/// Stores the lowest `width` bytes of an unscaled decimal.
inline bool StoreWide(ColumnBuilder& column, std::size_t image, const std::optional<WideInteger>& value,
                      std::size_t width) {
  if (value) column.SetBytes(image, {reinterpret_cast<const char*>(value->words.data()), width});
  return value.has_value();
}

inline bool StoreEnum(ColumnBuilder& column, std::size_t image, std::uint64_t ordinal, std::size_t labels) {
  column.Set(image, static_cast<std::uint16_t>(ordinal));
  return ordinal <= labels;
}

bool StoreSet(ColumnBuilder& column, std::size_t image, std::uint64_t members,
              const std::vector<std::string>& labels);

/// The error for a value that a Store function refused, or that could not be read.
Error BadValue(const TableSchema& schema, std::size_t column);

/// Turns the text of a batch, which was gathered as stored, into UTF-8. Checking a whole column at once costs
/// a fraction of checking each value.
class TextConverter {
 public:
  /// A character set that is not known is a kBadData error.
  static Result<TextConverter> Make(const TableDef& table, TextForm form);

  /// Converts the text and finishes the rows. Fails if a column has outgrown Arrow's limit.
  Result<TableRows> Finish(RowsBuilder builder, const TableSchema& schema) const;

 private:
  struct TextColumn {
    std::size_t index;
    const Charset* charset;
  };

  std::vector<TextColumn> columns_;
};

}  // namespace levada::mysql
