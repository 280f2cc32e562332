#include "connectors/mysql/capture/backlog_gauge.h"

#include <algorithm>
#include <utility>

#include "connectors/mysql/binlog/server_log.h"

namespace levada::mysql {
namespace {

constexpr std::chrono::seconds kListingInterval{5};

}  // namespace

void BacklogGauge::Reach(LogPoint point, bool is_old) {
  if (is_old && list_ends_ && Clock::now() >= next_listing_) {
    // A fault that matters will show in the reading.
    if (Result<std::vector<LogPosition>> ends = list_ends_()) ends_ = *std::move(ends);
    next_listing_ = Clock::now() + kListingInterval;
  }
  ends_.erase(ends_.begin(), std::ranges::upper_bound(ends_, point, {}, &LogPosition::point));
  may_have_caught_up_ = ends_.empty();
  if (!may_have_caught_up_) progress_.Behind({BytesAfter(point, ends_), Backlog::Unit::kBytes});
}

void BacklogGauge::Drain() {
  if (std::exchange(may_have_caught_up_, false)) progress_.Behind({0, Backlog::Unit::kBytes});
}

}  // namespace levada::mysql
