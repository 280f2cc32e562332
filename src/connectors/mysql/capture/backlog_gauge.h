#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "base/result.h"
#include "connectors/mysql/binlog/log_position.h"
#include "engine/source_progress.h"

namespace levada::mysql {

/// Gives where each file of a binlog ends now, oldest first.
using ListEnds = std::function<Result<std::vector<LogPosition>>()>;

/// Tells a pipeline's watchers how far the binlog goes on. It asks only while old changes are being read, so
/// a capture that is idle or keeps up costs the server nothing.
class BacklogGauge {
 public:
  BacklogGauge(SourceProgress progress, ListEnds list_ends)
      : progress_(progress), list_ends_(std::move(list_ends)) {}

  /// All before `point` has been emitted. `is_old` if the last of it was logged a while ago.
  void Reach(LogPoint point, bool is_old);

  /// Nothing more can be read for the moment.
  void Drain();

 private:
  using Clock = std::chrono::steady_clock;

  SourceProgress progress_;
  ListEnds list_ends_;
  std::vector<LogPosition> ends_;
  Clock::time_point next_listing_;
  bool may_have_caught_up_ = false;
};

}  // namespace levada::mysql
