#include "engine/round_pacer.h"

#include <algorithm>

#include "base/pause.h"

namespace levada {
namespace {

using std::chrono::milliseconds;

/// Rounds take so little time that a trickle of records would otherwise make many commits a second.
constexpr milliseconds kCaughtUpInterval{5000};

}  // namespace

void RoundOptions::Declare(OptionSet& options) {
  options.Add("rounds", &is_wanted,
              "Read in rounds, each of which is committed whole or not at all. `round_size` and "
              "`round_interval` imply it.");
  options.Add("round_interval", &interval,
              "The time from one round's start to the next. By default 5s, or none while more is waiting.");
  options.AddInteger("idle_rounds", &idle_rounds, 0, INT32_MAX,
                     "End after so many rounds in a row have found nothing. 0 for never.");
}

bool RoundPacer::AwaitNext(Haul last, const std::stop_token& stop) {
  idle_rounds_ = last == Haul::kNothing ? idle_rounds_ + 1 : 0;
  if (options_.idle_rounds > 0 && idle_rounds_ == options_.idle_rounds) return false;
  milliseconds gap = options_.interval;
  if (gap.count() == 0 && last != Haul::kPart) {
    gap = last == Haul::kAll ? std::max(kCaughtUpInterval, idle_) : idle_;
  }
  if (!Pause(std::chrono::ceil<milliseconds>(began_ + gap - std::chrono::steady_clock::now()), stop))
    return false;
  began_ = std::chrono::steady_clock::now();
  return true;
}

}  // namespace levada
