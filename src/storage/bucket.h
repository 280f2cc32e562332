#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "storage/location.h"

namespace Aws::S3 {  // NOLINT(readability-identifier-naming)
class S3Client;
}

namespace levada::storage {

/// S3's own requests, for what Arrow's filesystem lacks: conditional writes, and uploads that another process
/// can abort. A fault is kTransient unless trying again is futile. Safe to call from many threads.
class Bucket {
 public:
  struct Object {
    std::string bytes;  ///< Those that were asked for.
    std::string tag;
    std::uint64_t size = 0;  ///< Of the whole.
  };

  struct Entry {
    std::string key;  ///< Ends with a slash if it stands for a directory.
    std::uint64_t size = 0;
  };

  /// `location` must outlive the result.
  static Result<Bucket> Connect(const Location& location);

  /// Nothing if there is no such object. `range` is as HTTP spells it, such as `0-99` or `-100`.
  Result<std::optional<Object>> Get(const std::string& key, const std::string& range = "") const;

  /// Unless `whole_tree`, it goes no further than the next slash.
  Result<std::vector<Entry>> List(const std::string& prefix, bool whole_tree) const;

  /// Returns the new tag. With `if_tag` it writes only over that, or over nothing if that is empty, and else
  /// returns nothing. A refusal may be due to an earlier attempt of this very call.
  Result<std::optional<std::string>> Put(const std::string& key, std::string_view bytes,
                                         const std::optional<std::string>& if_tag = std::nullopt) const;

  /// False if `to` exists, in a store that checks this for a copy. Fails if `from` does not.
  Result<bool> CopyIfAbsent(const std::string& from, const std::string& to) const;

  /// Those that are not there are no error.
  Result<void> Remove(std::span<const std::string> keys) const;

  // An upload in parts, which are numbered from 1. It is not finished over an object that exists.
  Result<std::string> StartUpload(const std::string& key) const;
  Result<std::string> UploadPart(const std::string& key, const std::string& upload, int number,
                                 std::string_view bytes) const;
  Result<void> FinishUpload(const std::string& key, const std::string& upload,
                            std::span<const std::string> part_tags) const;

  /// Whoever started them.
  Result<void> AbortUploads(const std::string& key) const;

 private:
  Bucket(std::shared_ptr<const Aws::S3::S3Client> client, std::string name)
      : client_(std::move(client)), name_(std::move(name)) {}

  template <typename Request>
  [[nodiscard]] Request About(const std::string& key) const;

  template <typename Outcome>
  Error FailureOf(const Outcome& outcome, std::string_view action, std::string_view key) const;

  std::shared_ptr<const Aws::S3::S3Client> client_;
  std::string name_;
};

}  // namespace levada::storage
