#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "connectors/hudi/store/storage.h"

/// Arrow's streams over a store. Their errors keep their kinds on the way through Arrow and Parquet.
namespace levada::hudi {

/// Gives `count` bytes from `offset`, which the file has.
using ReadRange = std::function<Result<std::string>(std::int64_t offset, std::int64_t count)>;

/// A file of `size` bytes, of which `tail` are the last. It reads ahead, since each request costs much.
std::shared_ptr<arrow::io::RandomAccessFile> FileOfRanges(std::int64_t size, std::string tail,
                                                          ReadRange read);

/// A file on its way to a store. It never appears there unless Finish is called.
class Upload {
 public:
  virtual ~Upload() = default;

  virtual Result<void> Append(std::string_view bytes) = 0;
  virtual Result<void> Finish() = 0;
};

/// Closing it finishes the upload.
std::shared_ptr<arrow::io::OutputStream> StreamTo(std::unique_ptr<Upload> upload);

}  // namespace levada::hudi
