#include "transforms/duckdb_result.h"

#include <limits>

#include "base/calendar_text.h"
#include "model/source_types.h"
#include "transforms/duckdb_nested.h"
#include "transforms/duckdb_statement.h"

namespace levada::transforms::duckdb {
namespace {

constexpr std::int64_t kFirstDay = -719'528;  // 0000-01-01
constexpr std::int64_t kLastDay = 2'932'896;  // 9999-12-31

/// Stores a date or a timestamp, which counts `per_day`. -infinity is the zero date.
template <typename T>
bool SetMoment(ColumnBuilder& column, std::size_t image, T value, std::int64_t per_day) {
  if (value == -std::numeric_limits<T>::max()) {
    column.SetNote(image, Note::InvalidDate({}));
    return true;
  }
  column.Set(image, value);
  return value >= kFirstDay * per_day && value < (kLastDay + 1) * per_day;
}

Result<void> AppendColumn(const ResultVector& from, std::size_t count, const Column& column,
                          std::size_t first_image, ColumnBuilder& to) {
  const std::size_t width = FixedWidth(column);
  for (std::size_t row = 0; row < count; ++row) {
    const std::size_t image = first_image + row;
    bool fits = true;
    if (!from.HasValue(row)) {
      to.SetNull(image);
    } else if (column.type == ValueType::kDate) {
      fits = SetMoment(to, image, levada::Load<std::int32_t>(from.At(row, width).data()), 1);
    } else if (column.type == ValueType::kDateTime || column.type == ValueType::kTimestamp) {
      fits = SetMoment(to, image, levada::Load<std::int64_t>(from.At(row, width).data()), kMicrosPerDay);
    } else {
      to.SetBytes(image, from.At(row, width));
    }
    if (!fits) return Fail(ErrorKind::kBadData, "{} is not between the years 0 and 9999", column.name);
  }
  return {};
}

}  // namespace

Result<void> AppendChunk(Chunk* chunk, Index first_column, const TableSchema& schema, RowsBuilder& rows) {
  const std::size_t count = Call().data_chunk_get_size(chunk);
  const std::size_t first_image = rows.size();
  if (first_image + count > rows.capacity()) rows.Reserve(2 * (first_image + count));
  while (rows.size() < first_image + count) rows.AddImage();
  for (std::size_t i = 0; i < schema.columns.size(); ++i) {
    const Column& column = schema.columns[i];
    Vector* vector = Call().data_chunk_get_vector(chunk, first_column + i);
    if (source_types::IsNested(column)) {
      const avro::TypePtr type = LEVADA_TRY(avro::ParseSchema(column.source_type));
      AppendDocuments(*type, vector, count, first_image, rows.columns()[i]);
    } else {
      LEVADA_TRY(AppendColumn(ResultVector(vector), count, column, first_image, rows.columns()[i]));
    }
  }
  return {};
}

Error WithoutValues(const Error& error) {
  const std::string& message = error.message();
  if (const std::size_t own = message.find(kOwnFault);
      own != std::string::npos && own == message.find(':') + 2) {
    return Fail(ErrorKind::kFailed, "an expression failed on a row: {}",
                message.substr(own + kOwnFault.size()));
  }
  return Fail(ErrorKind::kFailed, "an expression failed on a row: {}", message.substr(0, message.find(':')))
      .Hint("TRY_CAST(x AS type) and TRY(expression) give NULL in place of an error");
}

}  // namespace levada::transforms::duckdb
