#pragma once

#include <condition_variable>
#include <cstddef>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/thread_pool.h"
#include "connectors/hudi/store/streams.h"
#include "connectors/hudi/store/volume.h"
#include "storage/bucket.h"

namespace levada::hudi {

/// Sends files in the background, so that those who write them go on computing. Even a small one goes as an
/// upload in parts: unlike a plain request that is held up on its way, the next owner can abort that. Safe to
/// call from many threads.
class S3Uploads {
 public:
  /// The arguments must outlive this, and this its uploads.
  S3Uploads(const storage::Bucket& bucket, const MayChange& may_change)
      : bucket_(bucket), may_change_(may_change) {}

  /// With a `ticket_key` the upload is left open, and an object there holds what Complete needs. It is then
  /// awaited by that key.
  std::unique_ptr<Upload> Start(std::string key, std::string ticket_key = "");

  Result<void> Complete(const std::string& key, std::string_view ticket) const;

  /// The outcome of a finished upload that nobody has awaited yet, if there is one.
  Result<void> Await(const std::string& key);

  /// Waits for all, and forgets their outcomes.
  void Settle();

 private:
  class Parts;

  /// Blocks while too many bytes wait. Tasks start in order, so each may wait for earlier ones.
  template <typename T>
  std::shared_future<Result<T>> Submit(std::size_t bytes, std::move_only_function<Result<T>()> task);

  const storage::Bucket& bucket_;
  const MayChange& may_change_;

  std::mutex mutex_;
  std::condition_variable sent_;
  std::size_t waiting_bytes_ = 0;
  std::map<std::string, std::shared_future<Result<void>>> finished_;
  ThreadPool threads_{0};
};

}  // namespace levada::hudi
