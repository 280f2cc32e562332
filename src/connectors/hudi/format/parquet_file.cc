#include "connectors/hudi/format/parquet_file.h"

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <array>

#include "base/guarded.h"
#include "base/json_text.h"
#include "base/number_text.h"
#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/format/parquet_tuning.h"

namespace levada::hudi {
namespace {

/// Of rows as they lie in memory. A row group is held there whole, though compressed, to write or read it.
constexpr std::size_t kRowGroupBytes = 64 << 20;
constexpr std::int64_t kRowsPerRead = 16 << 10;

/// Hudi's BLOOM index fails on a file that has no filter. This one has 64 bits, all set, so it sends every
/// key on to the file itself: 431 KB less than Hudi's own, and no hashing.
constexpr const char* kOpenBloomFilter = "/////wAAAAEBAAAAQAAAAAEAAAABAAAAAf////8AAAABAQAAAED//////////w==";

std::shared_ptr<arrow::KeyValueMetadata> Footer() {
  return arrow::key_value_metadata({
      {"hoodie_bloom_filter_type_code", "DYNAMIC_V0"},
      {"org.apache.hudi.bloomfilter", kOpenBloomFilter},
      // Tells Spark that dates before 1582 are in the Gregorian calendar. Without it, Spark refuses them.
      {"org.apache.spark.version", "3.5.0"},
  });
}

const TypePtr& RepeatedText() {
  static const TypePtr kType = arrow::dictionary(arrow::int32(), arrow::utf8());
  return kType;
}

/// `count` times the same text, which Parquet then need not hash for each row.
ArrayPtr Repeat(std::string_view text, std::size_t count) {
  TextColumn dictionary;
  dictionary.Add(text);
  const auto zeros = std::make_shared<arrow::Int32Array>(
      static_cast<std::int64_t>(count), arrow::Buffer::FromVector(std::vector<std::int32_t>(count)));
  return std::make_shared<arrow::DictionaryArray>(RepeatedText(), zeros, dictionary.Finish());
}

Result<void> ReadBatches(std::shared_ptr<arrow::io::RandomAccessFile> file, const Projection& projection,
                         const std::function<Result<void>(const BatchPtr&)>& visit) {
  return Guarded([&]() -> Result<void> {
    parquet::ArrowReaderProperties properties;
    properties.set_batch_size(kRowsPerRead);
    properties.set_pre_buffer(false);
    properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    parquet::arrow::FileReaderBuilder builder;
    LEVADA_TRY_ARROW(builder.Open(std::move(file)));
    const auto reader = LEVADA_TRY_ARROW(builder.properties(properties)->Build());

    const parquet::SchemaDescriptor& schema = *reader->parquet_reader()->metadata()->schema();
    std::vector<int> leaves;
    for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
      if (IsWanted(projection, schema.GetColumnRoot(leaf)->name())) leaves.push_back(leaf);
    }
    for (int row_group = 0; row_group < reader->num_row_groups(); ++row_group) {
      const auto batches = LEVADA_TRY_ARROW(reader->GetRecordBatchReader({row_group}, leaves));
      while (const BatchPtr batch = LEVADA_TRY_ARROW(batches->Next())) LEVADA_TRY(visit(batch));
    }
    return {};
  });
}

}  // namespace

ParquetWriter::ParquetWriter(std::shared_ptr<arrow::io::OutputStream> out, const arrow::Schema& fields,
                             Stamp stamp, Compression compression, std::uint64_t first_number)
    : out_(std::move(out)), stamp_(std::move(stamp)), compression_(compression), next_number_(first_number) {
  arrow::FieldVector all = WithMetaColumns(fields);
  for (const MetaColumn column : {kPartitionPath, kFileName}) {
    all[column] = all[column]->WithType(RepeatedText());
  }
  schema_ = arrow::schema(std::move(all));
}

Result<void> ParquetWriter::Start(const arrow::RecordBatch& sample) {
  const auto properties = LEVADA_TRY(TuneParquet(sample, compression_));
  writer_ = LEVADA_TRY_ARROW(
      parquet::arrow::FileWriter::Open(*schema_, arrow::default_memory_pool(), out_, properties));
  return {};
}

Result<void> ParquetWriter::Write(const Rows& rows) {
  const std::size_t count = rows.size();
  if (count == 0) return {};
  if (bytes_taken_ - row_group_start_ >= kRowGroupBytes) {
    LEVADA_TRY_ARROW(writer_->NewBufferedRowGroup());
    row_group_start_ = bytes_taken_;
  }
  bytes_taken_ += rows.bytes();

  ArrayPtr times = rows.commit_times;
  if (!times) {
    TextColumn repeated;
    for (std::size_t row = 0; row < count; ++row) repeated.Add(stamp_.time);
    times = repeated.Finish();
  }
  arrow::ArrayVector columns{times,
                             rows.sequence_numbers ? rows.sequence_numbers : NextSequenceNumbers(count),
                             rows.keys, Repeat(stamp_.partition, count), Repeat(stamp_.file_name, count)};
  columns.append_range(rows.values->columns());
  const BatchPtr batch =
      arrow::RecordBatch::Make(schema_, static_cast<std::int64_t>(count), std::move(columns));
  if (!writer_) LEVADA_TRY(Start(*batch));
  return FromArrow(writer_->WriteRecordBatch(*batch));
}

Result<void> ParquetWriter::Close() {
  if (!writer_) LEVADA_TRY(Start(*LEVADA_TRY_ARROW(arrow::RecordBatch::MakeEmpty(schema_))));
  LEVADA_TRY_ARROW(writer_->AddKeyValueMetadata(Footer()));
  return FromArrow(writer_->Close());
}

ArrayPtr ParquetWriter::NextSequenceNumbers(std::size_t count) {
  std::array<char, 2 * kMaxNumberText> text{};
  char* const number = Put(text.data(), fmt::format("{}_{}_", stamp_.time, stamp_.task));
  TextColumn numbers;
  for (std::size_t row = 0; row < count; ++row) {
    numbers.Add({text.data(), WriteUnsigned(number, next_number_++)});
  }
  return numbers.Finish();
}

Result<Rows> ToRows(const BatchPtr& batch, const Projection& projection) {
  Rows rows{std::dynamic_pointer_cast<arrow::StringArray>(batch->GetColumnByName(kMetaColumns[kRecordKey])),
            LEVADA_TRY(Conform(batch, projection.fields)), batch->GetColumnByName(kMetaColumns[kCommitTime]),
            batch->GetColumnByName(kMetaColumns[kSequenceNumber])};
  if (!rows.keys) return Fail(ErrorKind::kBadData, "it has no {}", kMetaColumns[kRecordKey]);
  return rows;
}

bool IsWanted(const Projection& projection, const std::string& column) {
  const bool is_stamp = column == kMetaColumns[kCommitTime] || column == kMetaColumns[kSequenceNumber];
  return column == kMetaColumns[kRecordKey] || (is_stamp && projection.with_stamps) ||
         FindField(projection.fields->fields(), column) >= 0;
}

Result<void> ReadParquet(std::shared_ptr<arrow::io::RandomAccessFile> file, const Projection& projection,
                         const RowsVisitor& visit) {
  return ReadBatches(std::move(file), projection, [&](const BatchPtr& batch) -> Result<void> {
    return visit(LEVADA_TRY(ToRows(batch, projection)));
  });
}

Result<std::string> ToPlainParquet(const std::vector<BatchPtr>& batches) {
  const auto out = LEVADA_TRY_ARROW(arrow::io::BufferOutputStream::Create());
  const auto properties = parquet::WriterProperties::Builder().compression(arrow::Compression::GZIP)->build();
  const auto writer = LEVADA_TRY_ARROW(parquet::arrow::FileWriter::Open(
      *batches.front()->schema(), arrow::default_memory_pool(), out, properties));
  for (const BatchPtr& batch : batches) LEVADA_TRY_ARROW(writer->WriteRecordBatch(*batch));
  LEVADA_TRY_ARROW(writer->Close());
  return LEVADA_TRY_ARROW(out->Finish())->ToString();
}

Result<std::vector<BatchPtr>> ReadPlainParquet(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                               const FieldsPtr& fields) {
  std::vector<BatchPtr> batches;
  LEVADA_TRY(ReadBatches(std::move(file), {fields}, [&](const BatchPtr& batch) -> Result<void> {
    batches.push_back(LEVADA_TRY(Conform(batch, fields)));
    return {};
  }));
  return batches;
}

}  // namespace levada::hudi
