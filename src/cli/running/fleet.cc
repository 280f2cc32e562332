#include "cli/running/fleet.h"

#include <algorithm>
#include <ranges>

#include "base/log.h"

namespace levada::cli {

std::string format_as(const Fleet::Changes& changes) {
  return fmt::format("{} started, {} restarted, {} stopped, {} unchanged", changes.started, changes.restarted,
                     changes.stopped, changes.unchanged);
}

Fleet::Changes Fleet::Adopt(std::vector<Plan> plans) {
  std::map<std::string, Member> former;
  for (Member& member : std::exchange(members_, {})) {
    const std::string name = member.watched.name;
    former.emplace(name, std::move(member));
  }

  Changes changes;
  for (auto& [job, fingerprint] : plans) {
    if (auto known = former.extract(job.watched.name)) {
      Member& member = known.mapped();
      if (member.fingerprint == fingerprint && (!member.run || member.run->status() == ExitStatus::kDone)) {
        ++changes.unchanged;
        members_.push_back(std::move(member));
        continue;
      }
      ++changes.restarted;
      if (member.writes_stdout && !keeps_state_)
        log::Warn("{} starts afresh, since without --state it keeps no position", job.watched.name);
      Dismiss(member);
    } else {
      ++changes.started;
    }
    members_.push_back({job.watched, fingerprint, job.writes_stdout, std::move(job)});
  }
  for (Member& member : former | std::views::values) {
    ++changes.stopped;
    Dismiss(member);
  }

  const std::scoped_lock lock(board_mutex_);
  board_.clear();
  for (const Member& member : members_) board_.push_back(member.watched);
  return changes;
}

void Fleet::Dismiss(Member& member) {
  if (!member.run || member.run->has_ended()) return;
  member.run->RequestStop();
  leaving_.emplace(member.watched.name, std::move(member.run));
  patience_ends_ = Clock::now() + kStopDeadline;
}

void Fleet::ClearAway() {
  std::erase_if(leaving_, [this](const auto& entry) {
    const Run& run = *entry.second;
    if (!run.has_ended()) return false;
    failed_to_stop_ |= is_stopping_ && run.status() != ExitStatus::kDone;
    return true;
  });
  if (!patience_ends_ || (!leaving_.empty() && Clock::now() < *patience_ends_)) return;
  patience_ends_.reset();
  for (const std::string& name : leaving_ | std::views::keys)
    log::Warn("{} has not stopped after {} s; the others go on without it", name, kStopDeadline.count());
}

void Fleet::Tend() {
  ClearAway();
  for (Member& member : members_) {
    if (member.waiting && !patience_ends_ && !leaving_.contains(member.watched.name)) {
      member.run = std::make_unique<Run>(*std::move(member.waiting), runner_, changed_);
      member.waiting.reset();
    }
    if (member.run && member.writes_stdout && !has_stdout_) member.run->RequestStop();
  }
}

void Fleet::Stop() {
  is_stopping_ = true;
  for (Member& member : members_) {
    member.waiting.reset();
    if (member.run) member.run->RequestStop();
  }
}

bool Fleet::is_busy() const {
  return !leaving_.empty() || std::ranges::any_of(members_, [](const Member& member) {
    return member.waiting || (member.run && !member.run->has_ended());
  });
}

ExitStatus Fleet::status() const {
  std::vector statuses{failed_to_stop_ ? ExitStatus::kFailed : ExitStatus::kDone};
  for (const Member& member : members_) {
    if (member.run) statuses.push_back(member.run->status());
  }
  // A restart is futile only if it would help no pipeline.
  return std::ranges::contains(statuses, ExitStatus::kFailed) ? ExitStatus::kFailed
                                                              : std::ranges::max(statuses);
}

Board Fleet::board() const {
  return [this] {
    const std::scoped_lock lock(board_mutex_);
    return board_;
  };
}

}  // namespace levada::cli
