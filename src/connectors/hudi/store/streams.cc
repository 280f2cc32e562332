#include "connectors/hudi/store/streams.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "storage/arrow_errors.h"

namespace levada::hudi {
namespace {

/// About what arrives in the time that a request takes to start.
constexpr std::int64_t kReadAhead = 2 << 20;

arrow::Status StatusOf(Result<void> outcome) {
  return outcome ? arrow::Status::OK() : storage::Wrapped(std::move(outcome).error());
}

class RangeFile final : public arrow::io::RandomAccessFile {
 public:
  RangeFile(std::int64_t size, std::string tail, ReadRange read)
      : size_(size),
        read_(std::move(read)),
        start_(size - std::ssize(tail)),
        window_(arrow::Buffer::FromString(std::move(tail))) {}

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t count) override {
    count = std::min(count, size_ - position_);
    if (count <= 0) return arrow::SliceBuffer(window_, 0, 0);
    if (position_ < start_ || position_ + count > start_ + window_->size()) ARROW_RETURN_NOT_OK(Fill(count));
    return arrow::SliceBuffer(window_, std::exchange(position_, position_ + count) - start_, count);
  }

  arrow::Result<std::int64_t> Read(std::int64_t count, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, Read(count));
    std::memcpy(out, bytes->data(), bytes->size());
    return bytes->size();
  }

  arrow::Status Seek(std::int64_t position) override {
    if (position < 0) return arrow::Status::Invalid("an offset lies before the start of the file");
    position_ = position;
    return arrow::Status::OK();
  }

  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Result<std::int64_t> GetSize() override { return size_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  arrow::Status Fill(std::int64_t least) {
    const std::int64_t count = std::min(std::max(least, kReadAhead), size_ - position_);
    Result<std::string> bytes = read_(position_, count);
    if (!bytes) return storage::Wrapped(std::move(bytes).error());
    if (std::ssize(*bytes) != count) return arrow::Status::IOError("the file changed while it was read");
    start_ = position_;
    window_ = arrow::Buffer::FromString(*std::move(bytes));
    return arrow::Status::OK();
  }

  const std::int64_t size_;
  const ReadRange read_;
  std::int64_t position_ = 0;
  std::int64_t start_;  ///< Of the window.
  std::shared_ptr<arrow::Buffer> window_;
};

class UploadStream final : public arrow::io::OutputStream {
 public:
  explicit UploadStream(std::unique_ptr<Upload> upload) : upload_(std::move(upload)) {}

  using OutputStream::Write;
  arrow::Status Write(const void* bytes, std::int64_t count) override {
    if (closed()) return arrow::Status::Invalid("the file is closed");
    size_ += count;
    return StatusOf(upload_->Append({static_cast<const char*>(bytes), static_cast<std::size_t>(count)}));
  }

  arrow::Status Close() override {
    return closed() ? arrow::Status::OK() : StatusOf(std::exchange(upload_, nullptr)->Finish());
  }

  arrow::Result<std::int64_t> Tell() const override { return size_; }
  bool closed() const override { return !upload_; }

 private:
  std::unique_ptr<Upload> upload_;
  std::int64_t size_ = 0;
};

}  // namespace

std::shared_ptr<arrow::io::RandomAccessFile> FileOfRanges(std::int64_t size, std::string tail,
                                                          ReadRange read) {
  return std::make_shared<RangeFile>(size, std::move(tail), std::move(read));
}

std::shared_ptr<arrow::io::OutputStream> StreamTo(std::unique_ptr<Upload> upload) {
  return std::make_shared<UploadStream>(std::move(upload));
}

}  // namespace levada::hudi
