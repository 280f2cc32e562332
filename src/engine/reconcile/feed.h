#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>

#include "base/result.h"
#include "engine/reconcile/packed_rows.h"

namespace levada::reconcile {

/// One batch of a scan.
struct Portion {
  PackedRows packed;
  PackedRows strays;  ///< Of a kept table: see Differences::strays.
};

/// Reads one side on a thread of its own, a few batches ahead of whoever takes them.
class Feed {
 public:
  using Put = std::function<Result<void>(Portion)>;
  using Producer = std::function<Result<void>(const Put&)>;

  /// `halt` ends the producer's waits. It is requested if the feed is destroyed before its end.
  Feed(Producer producer, std::stop_source halt);
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed();

  /// Never an empty batch. Nothing once the producer has succeeded.
  Result<std::optional<Portion>> Next();

 private:
  Result<void> Push(Portion portion);

  std::stop_source halt_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Portion> queue_;
  std::size_t weight_ = 0;
  std::optional<Result<void>> outcome_;
  std::jthread thread_;
};

}  // namespace levada::reconcile
