#include "connectors/tail/agenda.h"

#include "connectors/tail/names.h"

namespace levada::tail {

void Agenda::Wake(LogNumber number) {
  if (awake_.insert(number).second) NoteBacklog(number);
  if (in_line_.insert(number).second) line_.push_back(number);
}

void Agenda::Rescanned(std::span<const LogNumber> woken) {
  backlogs_.clear();
  for (const LogNumber number : awake_) NoteBacklog(number);
  for (const LogNumber number : woken) Wake(number);
}

LogFile* Agenda::Next() {
  for (; !alarms_.empty() && alarms_.begin()->first <= Clock::now(); alarms_.erase(alarms_.begin()))
    Wake(alarms_.begin()->second);

  while (!line_.empty()) {
    const LogNumber number = line_.front();
    LogFile* log = roster_.Find(number);
    if (log != nullptr && awake_.contains(number)) {
      if (!one_by_one_) {
        line_.pop_front();
        line_.push_back(number);
      }
      return &InPlaceOf(*log);
    }
    line_.pop_front();
    in_line_.erase(number);
    awake_.erase(number);
  }
  return nullptr;
}

void Agenda::NoteBacklog(LogNumber number) {
  const LogFile* log = roster_.Find(number);
  if (log == nullptr || !log->catching_up()) return;
  const std::string directory(DirectoryOf(log->position().first_path));
  for (const std::string& name : NamesOf(*log)) backlogs_[directory + name].emplace(log->modified(), number);
}

LogFile* Agenda::EldestBacklogBeside(const LogFile& log) {
  const std::string& first_path = log.position().first_path;
  const auto found = backlogs_.find(std::string(DirectoryOf(first_path)) + Unrotated(NameOf(first_path)));
  if (found == backlogs_.end()) return nullptr;
  for (auto& entries = found->second; !entries.empty(); entries.erase(entries.begin())) {
    const auto [modified, number] = *entries.begin();
    LogFile* other = roster_.Find(number);
    if (other != nullptr && other->catching_up() && other->modified() == modified && awake_.contains(number))
      return other;
  }
  return nullptr;
}

LogFile& Agenda::InPlaceOf(LogFile& log) {
  // Only a backlog goes first, so that a rotated file which is still written cannot starve its successor.
  LogFile* eldest = EldestBacklogBeside(log);
  if (eldest == nullptr || eldest->modified() >= log.modified()) eldest = &log;
  // Gzip files are read one at a time, which bounds their memory.
  if (!unpacking_ || !awake_.contains(*unpacking_) || !eldest->path().ends_with(kGzipSuffix)) return *eldest;
  LogFile* begun = roster_.Find(*unpacking_);
  return begun != nullptr ? *begun : *eldest;
}

void Agenda::Done(const LogFile& log, const LogFile::Turn& turn) {
  const LogNumber number = log.number();
  if (turn.more) {
    NoteBacklog(number);
  } else {
    awake_.erase(number);
  }
  if (turn.more && log.unpacking()) {
    unpacking_ = number;
  } else if (unpacking_ == number) {
    unpacking_.reset();
  }
  if (const auto old = alarm_of_.extract(number)) alarms_.erase({old.mapped(), number});
  if (!turn.alarm) return;
  alarm_of_[number] = *turn.alarm;
  alarms_.emplace(*turn.alarm, number);
}

std::optional<Clock::time_point> Agenda::next_alarm() const {
  return alarms_.empty() ? std::nullopt : std::optional(alarms_.begin()->first);
}

}  // namespace levada::tail
