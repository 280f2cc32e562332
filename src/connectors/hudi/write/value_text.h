#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/hudi/format/layout.h"
#include "connectors/hudi/store/arrow_calls.h"
#include "connectors/hudi/write/time_pattern.h"

namespace levada::hudi {

/// One column of some stored rows, as keys and directories need it. One that the rows lack is all null.
class ValueText {
 public:
  /// Unless it `prints_timestamps`, they are numbers.
  ValueText(const arrow::RecordBatch& rows, std::string_view column, bool prints_timestamps = false);

  [[nodiscard]] bool IsNull(std::size_t row) const;
  [[nodiscard]] bool is_text() const { return text_ != nullptr; }
  [[nodiscard]] bool holds_integers() const;
  [[nodiscard]] bool holds_times() const;

  /// Appends a value that is not null, as Java prints it. Bytes are in hexadecimal.
  void Append(std::size_t row, std::string& out) const;

  /// The value's bytes if it is text, and otherwise 0.
  [[nodiscard]] std::size_t TextSize(std::size_t row) const;

  /// What `clock` reads at the value's time, or a date as it is. Nothing if the value is no time.
  [[nodiscard]] std::optional<std::int64_t> TimeAt(std::size_t row, TimeUnit unit,
                                                   const DirectoryClock& clock) const;

 private:
  ArrayPtr values_;
  const arrow::StringArray* text_ = nullptr;
  std::shared_ptr<arrow::StringArray> invalid_dates_;
  bool prints_timestamps_;
};

std::int64_t MicrosPer(TimeUnit unit);

}  // namespace levada::hudi
