#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "base/result.h"
#include "config/options.h"
#include "config/url.h"

namespace arrow::fs {
class FileSystem;
struct HdfsOptions;
struct S3Options;
}  // namespace arrow::fs
namespace arrow::io {
class HadoopFileSystem;
}

namespace levada::storage {

enum class Storage : std::uint8_t { kLocal, kS3, kHdfs };

/// The engine retries without end, and says that it does, so the SDK need not try for long.
inline constexpr int kS3Attempts = 3;

/// What a `file:`, `s3://` or `hdfs://` URL and its options say about reaching a filesystem.
class Location {
 public:
  explicit Location(Storage storage) : storage_(storage) {}

  void Declare(OptionSet& options);

  /// Called once the options are set, before any pipeline runs. Reaches nothing.
  Result<void> SetUrl(const Url& url);

  [[nodiscard]] Storage storage() const { return storage_; }

  /// As Arrow spells it: in S3 it starts with the bucket. A local one may be relative.
  [[nodiscard]] const std::string& path() const { return path_; }

  /// The first use of S3 starts the AWS SDK, and that of HDFS a JVM. The location must outlive the result.
  [[nodiscard]] Result<std::shared_ptr<arrow::fs::FileSystem>> Connect() const;

  /// Connect, for a caller that needs HDFS's own rename, which does not replace a file.
  [[nodiscard]] Result<std::shared_ptr<arrow::io::HadoopFileSystem>> ConnectToHdfsClient() const;

  /// Starts the AWS SDK, and says how to reach the bucket.
  [[nodiscard]] Result<arrow::fs::S3Options> StartS3() const;
  [[nodiscard]] const std::string& bucket() const { return url_.hosts.front().name; }

  /// Whether an option that only S3 has is set.
  [[nodiscard]] bool has_s3_options() const {
    return anonymous_ ||
           !(endpoint_ + region_ + access_key_ + secret_key_.text + session_token_.text).empty();
  }

 private:
  class AwsSdk;

  Result<void> SetS3Url(const Url& url);
  [[nodiscard]] Result<arrow::fs::HdfsOptions> StartHdfs() const;

  Storage storage_;
  Url url_;
  std::string path_;

  std::shared_ptr<AwsSdk> aws_sdk_;
  std::string endpoint_;
  std::string region_;
  std::string access_key_;
  Secret secret_key_;
  Secret session_token_;
  bool anonymous_ = false;
  std::chrono::milliseconds timeout_ = std::chrono::minutes(1);
};

}  // namespace levada::storage
