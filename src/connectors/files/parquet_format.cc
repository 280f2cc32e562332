#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/writer.h>
#include <parquet/properties.h>

#include <optional>
#include <utility>

#include "connectors/files/file_format.h"
#include "formats/plan_cache.h"
#include "formats/records/flat_rows.h"
#include "model/column_view.h"
#include "model/rows_builder.h"

namespace levada::files {
namespace {

/// What Arrow's own objects take for each column of each chunk that waits.
constexpr std::size_t kColumnOverhead = 512;

constexpr std::size_t kMostPooledRows = 4096;

/// The columns of a file. Labels and bodies become text, which every reader knows.
struct FileColumns {
  FileColumns(const TableSchema& own, bool are_records) {
    std::vector<Column> columns = own.columns;
    columns.append_range(records::AddedColumns(are_records)->columns);
    for (Column& column : columns) {
      if (column.is_body || column.type == ValueType::kEnum) column = {.name = column.name};
    }
    schema = TableSchema::Make(own.name, std::move(columns));
  }

  SchemaPtr schema;
};

/// Copies a column's values for so many rows, from the images that `image_of` gives.
template <typename ImageOf>
void Gather(const TableRows& from, std::size_t index, std::size_t rows, ImageOf image_of, std::size_t first,
            ColumnBuilder& to) {
  const Column& column = from.schema->columns[index];
  const ColumnView view = ColumnView::Of(from, index);
  const std::size_t width = FixedWidth(column);
  if (width == 0) {
    std::size_t bytes = 0;
    for (std::size_t row = 0; row < rows; ++row) bytes += view.BytesAt(image_of(row)).size();
    to.bytes().Reserve(bytes);
  }
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t image = image_of(row);
    if (!view.HasValue(image)) {
      to.SetNull(first + row);
    } else if (column.type == ValueType::kEnum) {
      const auto ordinal = view.ValueAt<std::uint16_t>(image);
      to.SetBytes(first + row, ordinal == 0 ? std::string_view() : column.labels[ordinal - 1]);
    } else {
      to.SetBytes(first + row,
                  width == 0 ? view.BytesAt(image) : std::string_view(view.values + (image * width), width));
    }
  }
}

/// Parquet would relabel the output's errors, so the first is kept here.
class OutputStream final : public arrow::io::OutputStream {
 public:
  explicit OutputStream(std::unique_ptr<Output> output) : output_(std::move(output)) {}

  using arrow::io::OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override {
    written_ += size;
    if (outcome_) outcome_ = output_->Write({static_cast<const char*>(data), static_cast<std::size_t>(size)});
    return arrow::Status::OK();
  }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return written_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

  [[nodiscard]] std::size_t written() const { return static_cast<std::size_t>(written_); }
  [[nodiscard]] Output& output() const { return *output_; }

  /// The outcome of a call of Parquet's that wrote here.
  [[nodiscard]] Result<void> Check(const arrow::Status& status) const {
    if (!outcome_ || status.ok()) return outcome_;
    return Fail(ErrorKind::kFailed, "writing Parquet: {}", status.message());
  }

 private:
  const std::unique_ptr<Output> output_;
  std::int64_t written_ = 0;
  Result<void> outcome_;
};

/// Keeps chunks as they are until it is flushed, when they become one row group. So a file that is open holds
/// none of Parquet's buffers.
class ParquetWriter final : public FileWriter {
 public:
  ParquetWriter(std::unique_ptr<Output> output, std::shared_ptr<parquet::WriterProperties> properties)
      : stream_(std::make_shared<OutputStream>(std::move(output))), properties_(std::move(properties)) {}

  Result<void> Add(Chunk chunk) override {
    waiting_size_ += chunk.size;
    const std::size_t overhead = kColumnOverhead * chunk.rows.schema->columns.size();
    if (chunk.size >= overhead) {
      SealPool();
      waiting_.push_back(std::move(chunk.rows.images));
      overhead_ += overhead;
      return {};
    }
    if (pool_ && pool_->size() >= kMostPooledRows) SealPool();
    overhead_ += (pool_ ? 0 : overhead) + chunk.size;  // A pool has up to twice the room that it needs.
    Pool(chunk.rows);
    return {};
  }

  [[nodiscard]] std::size_t size() const override { return stream_->written() + waiting_size_; }
  [[nodiscard]] std::size_t buffered() const override { return waiting_size_ + overhead_; }

  Result<void> Flush() override {
    SealPool();
    if (waiting_.empty()) return {};
    const auto table = arrow::Table::FromRecordBatches(std::exchange(waiting_, {}));
    LEVADA_TRY(stream_->Check(table.status()));
    waiting_size_ = overhead_ = 0;
    if (!writer_) {
      auto opened = parquet::arrow::FileWriter::Open(*(*table)->schema(), arrow::system_memory_pool(),
                                                     stream_, properties_);
      LEVADA_TRY(stream_->Check(opened.status()));
      writer_ = std::move(opened).MoveValueUnsafe();
    }
    return stream_->Check(writer_->WriteTable(**table, (*table)->num_rows()));
  }

  Result<void> Finish() override {
    LEVADA_TRY(Flush());
    LEVADA_TRY(stream_->Check(writer_->Close()));
    return stream_->output().Finish();
  }

 private:
  void Pool(const TableRows& rows) {
    RowsBuilder& pool = pool_ ? *pool_ : pool_.emplace(rows.schema, rows.size());
    const std::size_t first = pool.size();
    if (first + rows.size() > pool.capacity()) pool.Reserve(2 * (first + rows.size()));
    for (std::size_t row = 0; row < rows.size(); ++row) pool.AddImage();
    for (std::size_t i = 0; i < pool.columns().size(); ++i)
      Gather(rows, i, rows.size(), std::identity(), first, pool.columns()[i]);
  }

  void SealPool() {
    if (pool_) waiting_.push_back(std::move(*pool_).Finish().images);
    pool_.reset();
  }

  const std::shared_ptr<OutputStream> stream_;
  const std::shared_ptr<parquet::WriterProperties> properties_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  arrow::RecordBatchVector waiting_;
  std::optional<RowsBuilder>
      pool_;  ///< Chunks too small to be worth arrays of their own. They follow `waiting_`.
  std::size_t waiting_size_ = 0;
  std::size_t overhead_ = 0;
};

class ParquetFormat final : public FileFormat {
 public:
  explicit ParquetFormat(std::shared_ptr<parquet::WriterProperties> properties)
      : properties_(std::move(properties)) {}

  [[nodiscard]] bool is_tabular() const override { return true; }
  [[nodiscard]] SinkTraits traits() const override { return {}; }

  Result<Chunk> Encode(ChangeBatch& batch) const override {
    const std::vector<records::FlatRows> flats = records::Flatten(batch);
    std::size_t rows = 0;
    for (const records::FlatRows& flat : flats) rows += flat.rows.size();
    if (rows == 0) return Chunk();

    RowsBuilder builder(columns_.Get(flats.front().own.schema, flats.front().are_records).schema, rows);
    for (const records::FlatRows& flat : flats) {
      const std::size_t first = builder.size();
      for (std::size_t row = 0; row < flat.rows.size(); ++row) builder.AddImage();
      auto to = builder.columns().begin();
      for (std::size_t i = 0; i < flat.own.schema->columns.size(); ++i) {
        Gather(
            flat.own, i, flat.rows.size(), [&](std::size_t row) { return flat.rows[row].image; }, first,
            *to++);
      }
      for (std::size_t i = 0; i < flat.added.schema->columns.size(); ++i) {
        Gather(
            flat.added, i, flat.rows.size(), [&](std::size_t row) { return flat.rows[row].added_image; },
            first, *to++);
      }
    }
    Chunk chunk{.rows = std::move(builder).Finish()};
    chunk.size = static_cast<std::size_t>(arrow::util::TotalBufferSize(*chunk.rows.images));
    return chunk;
  }

  [[nodiscard]] std::string ExtensionFor(const ChangeBatch& /*first*/) const override { return ".parquet"; }

  Result<std::unique_ptr<FileWriter>> Open(std::unique_ptr<Output> output,
                                           const ChangeBatch& /*first*/) const override {
    return std::make_unique<ParquetWriter>(std::move(output), properties_);
  }

 private:
  const std::shared_ptr<parquet::WriterProperties> properties_;
  mutable PlanCache<FileColumns> columns_;
};

std::optional<arrow::Compression::type> ArrowCodec(Codec codec) {
  switch (codec) {
    case Codec::kNone:
      return arrow::Compression::UNCOMPRESSED;
    case Codec::kAuto:
    case Codec::kSnappy:
      return arrow::Compression::SNAPPY;
    case Codec::kGzip:
      return arrow::Compression::GZIP;
    case Codec::kZstd:
      return arrow::Compression::ZSTD;
    case Codec::kLz4:
      return arrow::Compression::LZ4;
    case Codec::kBrotli:
      return arrow::Compression::BROTLI;
    case Codec::kLzo:
      break;
  }
  return std::nullopt;
}

}  // namespace

Result<std::unique_ptr<FileFormat>> MakeParquetFormat(Compression compression) {
  const std::optional<arrow::Compression::type> codec = ArrowCodec(compression.codec);
  if (!codec) {
    return Fail(ErrorKind::kConfig, "lzo does not compress Parquet")
        .Hint("use snappy, zstd, gzip, lz4 or brotli");
  }
  parquet::WriterProperties::Builder properties;
  properties.memory_pool(arrow::system_memory_pool())->compression(*codec);
  if (compression.level != 0) properties.compression_level(static_cast<int>(compression.level));
  return std::make_unique<ParquetFormat>(properties.build());
}

}  // namespace levada::files
