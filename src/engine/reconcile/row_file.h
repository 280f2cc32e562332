#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/file.h"
#include "engine/reconcile/yardstick.h"

/// Files of packed rows, for snapshots and backlogs. docs/verify.md describes them.
namespace levada::reconcile {

class RowFileWriter {
 public:
  explicit RowFileWriter(std::shared_ptr<File> file);
  RowFileWriter(RowFileWriter&&) noexcept;
  ~RowFileWriter();

  /// Starts the file, or starts it again.
  Result<void> Begin(const SchemaPtr& schema);

  /// Says what shape the next rows have.
  Result<void> Reshape(const SchemaPtr& schema);

  /// Each row has the key's cells first, and then the others in their order.
  Result<void> Add(std::string_view bytes, std::size_t rows);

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

/// Any damage is a kBadData error. A copy goes on from the same place.
class RowFileReader {
 public:
  static Result<RowFileReader> Open(std::shared_ptr<File> file);

  [[nodiscard]] const std::string& path() const { return file_->path(); }

  /// Of the rows that were read last, or else of the first. It unpacks them.
  [[nodiscard]] const std::shared_ptr<const Yardstick>& yardstick() const { return yardstick_; }

  /// Replaces what `bytes` holds with what one Add was given, and returns the number of rows.
  Result<std::size_t> Next(ByteBuffer& bytes);

 private:
  explicit RowFileReader(std::shared_ptr<File> file) : file_(std::move(file)) {}

  /// Likewise, but a frame of no rows is a shape, which it takes.
  Result<std::size_t> ReadFrame(ByteBuffer& bytes);

  std::shared_ptr<File> file_;
  std::shared_ptr<const Yardstick> yardstick_;
  std::uint64_t offset_ = 0;
};

}  // namespace levada::reconcile
