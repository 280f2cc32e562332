#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/format/log_block.h"
#include "connectors/hudi/format/merge_rule.h"
#include "connectors/hudi/format/parquet_file.h"

namespace arrow::io {
class BufferOutputStream;
}

/// The log files of a merge-on-read table. Each of levada's holds one commit's changes to one file group, as
/// Parquet blocks and delete blocks, and is never appended to.
namespace levada::hudi {

class LogWriter {
 public:
  /// `schema` is that of `fields` with Hudi's own columns. `out` must outlive the writer.
  LogWriter(arrow::io::OutputStream& out, FieldsPtr fields, std::string schema, Stamp stamp,
            Compression compression);

  /// A key may be both deleted and written only if that deletion precedes every row.
  Result<void> Write(const Rows& rows);
  Result<void> Delete(const Rows& rows);

  /// Leaves the stream open.
  Result<void> Close();

 private:
  Result<void> EndDataBlock();
  Result<void> EndDeleteBlock();

  arrow::io::OutputStream* out_;
  FieldsPtr fields_;
  std::string schema_;
  Stamp stamp_;
  Compression compression_;
  std::uint64_t rows_ = 0;

  std::shared_ptr<arrow::io::BufferOutputStream> data_;
  std::optional<ParquetWriter> data_writer_;
  ByteBuffer deletes_;
  std::int64_t delete_count_ = 0;
};

/// Some of the records of one block.
struct LogRows {
  Rows rows;
  std::vector<std::optional<Rank>> ranks;  ///< In a delete block, those that MergeRule::ReadRank gives.
  std::vector<bool> absent;                ///< In a partial block, which columns its records say nothing of.
};

/// Gives the records of a block of data or of deletions, whoever wrote it.
Result<void> ReadBlock(arrow::io::RandomAccessFile& file, const LogBlock& block, const Projection& projection,
                       const MergeRule& rule, const std::function<Result<void>(const LogRows&)>& visit);

}  // namespace levada::hudi
