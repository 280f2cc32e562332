#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "connectors/tail/roster.h"

namespace levada::tail {

/// Whose turn it is. Logs take turns of one block, so that a busy one starves no other, but the generations
/// of one log are read oldest first.
class Agenda {
 public:
  /// With `one_by_one`, a log keeps the turn until it has no more.
  Agenda(Roster& roster, bool one_by_one) : roster_(roster), one_by_one_(one_by_one) {}

  void Wake(LogNumber number);

  /// Follow each scan with this, since a scan may change any log's name and time.
  void Rescanned(std::span<const LogNumber> woken);

  /// Null if none is awake. Follow each turn with Done.
  LogFile* Next();
  void Done(const LogFile& log, const LogFile::Turn& turn);

  [[nodiscard]] std::optional<Clock::time_point> next_alarm() const;

 private:
  void NoteBacklog(LogNumber number);

  /// Of the awake logs that are catching up, began where `log` did, and are called as its generations are.
  /// Null if there is none.
  LogFile* EldestBacklogBeside(const LogFile& log);

  LogFile& InPlaceOf(LogFile& log);

  Roster& roster_;
  const bool one_by_one_;
  std::deque<LogNumber> line_;  ///< Those awake, and some that have gone to sleep since they joined.
  std::set<LogNumber> in_line_;
  std::set<LogNumber> awake_;
  /// The awake logs that are catching up, by their first directory and each of their names, oldest first. An
  /// entry that is true no longer stays until it comes first.
  std::map<std::string, std::set<std::pair<FileTime, LogNumber>>> backlogs_;
  std::set<std::pair<Clock::time_point, LogNumber>> alarms_;
  std::map<LogNumber, Clock::time_point> alarm_of_;
  std::optional<LogNumber> unpacking_;
};

}  // namespace levada::tail
