#include <arrow/adapters/orc/adapter.h>
#include <arrow/array/array_nested.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/reader.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/properties.h>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "connectors/folders/file_readers.h"
#include "formats/avro/arrow_status.h"
#include "formats/avro/json_walk.h"
#include "formats/avro/nested.h"
#include "formats/decode/records.h"

namespace levada::folders {
namespace {

using avro::FromArrow;

constexpr std::int64_t kBatchRows = 2048;

/// For each column.
constexpr std::int64_t kColumnReadBytes = 256 << 10;

struct Plan {
  decode::RawRecords origin;
  avro::TypePtr own;
  avro::TypePtr wanted;
  avro::ExtraFields extra;
  SchemaPtr schema;
};

/// Rows go into a schema of the user's as their JSON would. `columns` are those of `values`, which would take
/// a lock to give each.
Result<void> StoreRow(const Plan& plan, const arrow::StructArray& values, const arrow::ArrayVector& columns,
                      std::int64_t row, ByteBuffer& json, RowsBuilder& rows) {
  json.Truncate(0);
  if (plan.wanted == plan.own) {
    return avro::FillImage(*plan.own, rows, [&](std::size_t i, ColumnBuilder& column, std::size_t image) {
      return avro::StoreArrow(*plan.own->fields[i].type, *columns[i], row, column, image);
    });
  }
  LEVADA_TRY(avro::ArrowToDocument(*plan.own, values, row, json));
  return decode::StoreObject(*plan.wanted, json.view(), {.extra = plan.extra}, rows);
}

Result<void> DecodeBatch(const Plan& plan, const arrow::RecordBatch& input, std::uint64_t first,
                         decode::BatchBuilder& batch) {
  const std::shared_ptr<arrow::StructArray> values = LEVADA_TRY(FromArrow(input.ToStructArray()));
  RowsBuilder& rows = batch.RowsOf(plan.schema, static_cast<std::size_t>(values->length()));
  const arrow::ArrayVector& columns = values->fields();
  ByteBuffer json;
  for (std::int64_t row = 0; row < values->length(); ++row) {
    const std::uint64_t place = first + static_cast<std::uint64_t>(row);
    if (Result<void> stored = StoreRow(plan, *values, columns, row, json, rows); stored) {
      batch.KeepRecord(plan.origin, place);
    } else {
      LEVADA_TRY(
          batch.TurnAway(plan.origin, {.value = json.view(), .place = place}, std::move(stored).error()));
    }
  }
  return {};
}

Result<void> ReadBatches(const FileJob& job, arrow::RecordBatchReader& reader) {
  const decode::Settings& settings = job.context.settings;
  const avro::TypePtr own =
      LEVADA_TRY(avro::TypeFromArrow({"row", arrow::struct_(reader.schema()->fields()), false}));
  const avro::TypePtr& wanted = settings.schema ? settings.schema : own;
  const auto plan = std::make_shared<const Plan>(job.origin, own, wanted, settings.extra,
                                                 job.context.shapes.Of(job.origin.table, wanted));
  std::uint64_t count = 0;
  while (std::shared_ptr<arrow::RecordBatch> batch = LEVADA_TRY(FromArrow(reader.Next()))) {
    if (job.context.stop.stop_requested()) return Stopped();
    const std::uint64_t start = std::exchange(count, count + static_cast<std::uint64_t>(batch->num_rows()));
    const std::uint64_t first = std::max(start, job.skip);
    if (count <= first) continue;
    LEVADA_TRY(FromArrow(batch->ValidateFull()));
    batch = batch->Slice(static_cast<std::int64_t>(first - start));
    LEVADA_TRY(job.emit(
        {.fill = [plan, batch,
                  first](decode::BatchBuilder& out) { return DecodeBatch(*plan, *batch, first + 1, out); },
         .end = count,
         .records = count - first,
         .columns = wanted->fields.size(),
         .bytes = static_cast<std::size_t>(arrow::util::TotalBufferSize(*batch))}));
  }
  return {};
}

/// Arrow would cut the nanoseconds of such a column in silence.
Result<void> CheckInt96(parquet::Int96Reader& column) {
  std::vector<parquet::Int96> values(kBatchRows);
  std::vector<std::int16_t> definitions(kBatchRows);
  std::vector<std::int16_t> repetitions(kBatchRows);
  while (column.HasNext()) {
    std::int64_t count = 0;
    column.ReadBatch(kBatchRows, definitions.data(), repetitions.data(), values.data(), &count);
    for (const parquet::Int96& value : std::span(values).first(static_cast<std::size_t>(count))) {
      if (static_cast<std::int64_t>(parquet::DecodeInt96Timestamp(value).nanoseconds) % 1000 == 0) continue;
      return Fail(ErrorKind::kBadData, "field {}: a timestamp is finer than microseconds",
                  column.descr()->path()->ToDotString());
    }
  }
  return {};
}

Result<void> CheckInt96(parquet::ParquetFileReader& file) try {
  const parquet::SchemaDescriptor& schema = *file.metadata()->schema();
  for (int column = 0; column < schema.num_columns(); ++column) {
    if (schema.Column(column)->physical_type() != parquet::Type::INT96) continue;
    for (int group = 0; group < file.metadata()->num_row_groups(); ++group) {
      const std::shared_ptr<parquet::RowGroupReader> rows = file.RowGroup(group);
      LEVADA_TRY(CheckInt96(dynamic_cast<parquet::Int96Reader&>(*rows->Column(column))));
    }
  }
  return {};
} catch (const parquet::ParquetException& damage) {
  return Fail(ErrorKind::kBadData, "{}", damage.what());
}

}  // namespace

Result<void> ReadParquet(const FileJob& job) {
  parquet::ReaderProperties pages;
  pages.enable_buffered_stream();
  pages.set_buffer_size(kColumnReadBytes);
  pages.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties columns;
  columns.set_batch_size(kBatchRows);
  columns.set_pre_buffer(false);  // That would keep the whole file in memory.
  columns.set_arrow_extensions_enabled(false);
  // In nanoseconds, dates such as 9999-12-31 would overflow.
  columns.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);

  parquet::arrow::FileReaderBuilder builder;
  LEVADA_TRY(FromArrow(builder.Open(job.file, pages)));
  const auto file = LEVADA_TRY(FromArrow(builder.properties(columns)->Build()));
  if (job.skip == 0) LEVADA_TRY(CheckInt96(*file->parquet_reader()));
  const auto batches = LEVADA_TRY(FromArrow(file->GetRecordBatchReader()));
  return ReadBatches(job, *batches);
}

Result<void> ReadOrc(const FileJob& job) {
  const auto file = LEVADA_TRY(
      FromArrow(arrow::adapters::orc::ORCFileReader::Open(job.file, arrow::default_memory_pool())));
  const auto batches = LEVADA_TRY(FromArrow(file->GetRecordBatchReader(kBatchRows, {})));
  return ReadBatches(job, *batches);
}

}  // namespace levada::folders
