#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/file.h"
#include "engine/reconcile/packed_rows.h"
#include "engine/table_scan.h"

/// The rows of one table as a round found them. docs/verify.md describes the file.
namespace levada::reconcile {

class SnapshotWriter {
 public:
  SnapshotWriter(std::shared_ptr<File> file, SchemaPtr schema);
  SnapshotWriter(SnapshotWriter&&) noexcept;
  ~SnapshotWriter();

  /// Starts the file, or starts it again.
  Result<void> Begin();

  /// `packed` has the key's cells first, and then the others in their order.
  Result<void> Add(const PackedRows& packed);

  [[nodiscard]] const std::shared_ptr<File>& file() const { return file_; }
  [[nodiscard]] std::uint64_t rows() const { return rows_; }

 private:
  struct Compressor;

  Result<void> AddFrame(std::string_view bytes, std::size_t rows);

  std::shared_ptr<File> file_;
  SchemaPtr schema_;
  std::unique_ptr<Compressor> compressor_;
  std::uint64_t size_ = 0;
  std::uint64_t rows_ = 0;
};

/// Any damage is a kBadData error.
class SnapshotReader {
 public:
  static Result<SnapshotReader> Open(std::shared_ptr<File> file);

  [[nodiscard]] const SchemaPtr& schema() const { return schema_; }

  /// Replaces `offset`, which starts as 0, with that of the rows after those it returns.
  Result<TableRows> ReadAt(std::uint64_t& offset) const;

 private:
  explicit SnapshotReader(std::shared_ptr<File> file) : file_(std::move(file)) {}

  /// Replaces what `bytes` holds, moves `offset` on, and returns the number of rows.
  Result<std::size_t> ReadFrame(std::uint64_t& offset, ByteBuffer& bytes) const;

  std::shared_ptr<File> file_;
  SchemaPtr schema_;
  std::vector<Slot> slots_;
  std::uint64_t first_rows_ = 0;
};

}  // namespace levada::reconcile
