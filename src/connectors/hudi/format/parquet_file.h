#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/format/rows.h"

namespace arrow::io {
class OutputStream;
class RandomAccessFile;
}  // namespace arrow::io
namespace parquet::arrow {
class FileWriter;
}

/// Parquet with Hudi's own columns, which is what a base file and a log's data block both hold.
namespace levada::hudi {

enum class Compression : std::uint8_t { kSnappy, kZstd, kGzip, kNone };

/// What Hudi's own columns say of the rows of one file.
struct Stamp {
  std::string time;      ///< Of the commit. Rows that have a time already keep it.
  std::size_t task = 0;  ///< Unique among the commit's files.
  std::string partition;
  std::string file_name;
};

class ParquetWriter {
 public:
  /// New rows are numbered from `first_number`.
  ParquetWriter(std::shared_ptr<arrow::io::OutputStream> out, const arrow::Schema& fields, Stamp stamp,
                Compression compression, std::uint64_t first_number = 0);

  /// The rows have the writer's fields, and none is a deletion.
  Result<void> Write(const Rows& rows);

  /// Leaves the stream open.
  Result<void> Close();

  /// What the rows so far took in memory.
  [[nodiscard]] std::size_t bytes_taken() const { return bytes_taken_; }

 private:
  Result<void> Start(const arrow::RecordBatch& sample);
  ArrayPtr NextSequenceNumbers(std::size_t count);

  std::shared_ptr<arrow::io::OutputStream> out_;
  std::shared_ptr<parquet::arrow::FileWriter> writer_;  ///< Null until the first rows.
  FieldsPtr schema_;
  Stamp stamp_;
  Compression compression_;
  std::uint64_t next_number_ = 0;
  std::size_t bytes_taken_ = 0;
  std::size_t row_group_start_ = 0;
};

/// What to read of each row, beside its key.
struct Projection {
  FieldsPtr fields;
  bool with_stamps = false;  ///< Commit times and sequence numbers.
};

/// The rows of a batch that has Hudi's own columns.
Result<Rows> ToRows(const BatchPtr& batch, const Projection& projection);

/// Whether a reader needs the column of that name.
bool IsWanted(const Projection& projection, const std::string& column);

/// Gives the rows in their order, a bounded batch at a time.
Result<void> ReadParquet(std::shared_ptr<arrow::io::RandomAccessFile> file, const Projection& projection,
                         const RowsVisitor& visit);

// For small files that are no table's data, and lack Hudi's own columns.
Result<std::string> ToPlainParquet(const std::vector<BatchPtr>& batches);
Result<std::vector<BatchPtr>> ReadPlainParquet(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                               const FieldsPtr& fields);

}  // namespace levada::hudi
