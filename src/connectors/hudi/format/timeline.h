#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/format/layout.h"
#include "connectors/hudi/store/storage.h"

namespace levada::hudi {

enum class Action : std::uint8_t {
  kCommit,
  kDeltaCommit,
  kReplaceCommit,
  kClustering,     ///< Only while it is pending: it completes as a kReplaceCommit.
  kLogCompaction,  ///< Likewise, as a kDeltaCommit.
  kCompaction,     ///< Likewise, as a kCommit.
  kClean,
  kRollback,
  kSavepoint,
  kRestore,
};

enum class State : std::uint8_t { kRequested, kInflight, kCompleted };

/// As file names spell them. Lets fmt print both.
std::string_view format_as(Action action);
std::string_view format_as(State state);

/// What Hudi calls an instant. Its time is `yyyyMMddHHmmssSSS` in the table's zone, and times compare as
/// text.
struct Event {
  std::string time;
  Action action = Action::kCommit;
  State state = State::kRequested;
  std::string completion;  ///< When it completed, from table version 8 on.

  /// Sorts completed instants as readers came to see them.
  [[nodiscard]] const std::string& order() const { return completion.empty() ? time : completion; }

  /// Whether it writes or replaces data files.
  [[nodiscard]] bool writes() const { return action <= Action::kCompaction; }
  [[nodiscard]] bool completed() const { return state == State::kCompleted; }
  [[nodiscard]] std::string FileName() const;

  bool operator==(const Event& other) const {
    return time == other.time && action == other.action && state == other.state;
  }
};

/// Whether a reader sees what the commit of some time wrote.
using Visible = std::function<bool(std::string_view time)>;

/// A table's active instants. For one thread at a time.
class Timeline {
 public:
  /// `meta` is the table's `.hoodie` directory. `storage` must outlive the result.
  static Result<Timeline> Load(const Storage& storage, std::string meta, const Properties& properties);

  [[nodiscard]] const std::string& directory() const { return directory_; }

  /// Each instant in the furthest state that it has reached, oldest first.
  [[nodiscard]] const std::vector<Event>& events() const { return events_; }

  /// The completed writes, oldest first.
  [[nodiscard]] std::vector<Event> Commits() const;

  /// The write of that time. Null if there is none.
  [[nodiscard]] const Event* WriteAt(std::string_view time) const;

  /// The instant in each state that has a file, the earliest first.
  [[nodiscard]] std::vector<Event> StatesOf(const Event& event) const;

  /// The time of an instant at `moment`. Unless the table says UTC, Hudi's writers use their machine's zone.
  [[nodiscard]] std::string TimeAt(std::chrono::system_clock::time_point moment) const;

  /// How long ago that time was. 0 if it is yet to come.
  [[nodiscard]] std::chrono::milliseconds AgeOf(std::string_view time) const;

  /// The time now, or if the clock is not past them, the first after `other` and every time here.
  [[nodiscard]] std::string TimeAfter(std::string_view other = "") const;

  /// Whether readers take the files of `time` for committed. They do so with all that is older than the first
  /// commit here.
  [[nodiscard]] bool IsCommitted(std::string_view time) const;

  /// IsCommitted as it is now, for any thread and for as long as it is kept.
  [[nodiscard]] Visible Committed() const;

  Result<std::string> Read(const Event& event) const;

  /// Durably makes an instant pending. Its plan is whole or absent after a crash, and stays as it is if
  /// the instant is pending already.
  Result<void> Begin(const std::string& time, Action action, std::string_view plan);

  /// Durably stores what will complete the instant `time`, where no reader sees it.
  Result<void> Draft(const std::string& time, std::string_view contents) const;
  Result<bool> HasDraft(const std::string& time) const;

  /// Completes an instant with its draft, in one durable step.
  Result<void> Publish(const std::string& time, Action action);

  /// Draft and Publish.
  Result<void> Complete(const std::string& time, Action action, std::string_view contents);

  /// Durably makes a completed write pending again, which hides it from readers.
  Result<void> Retract(const Event& event);

  /// Removes the instants' files, the completed ones last and in the order given. Sync makes that durable.
  Result<void> Forget(std::span<const Event> events);
  Result<void> Forget(const Event& event) { return Forget({&event, 1}); }
  Result<void> Sync() const { return storage_->Sync(directory_); }

 private:
  Timeline(const Storage& storage, std::string meta) : storage_(&storage), meta_(std::move(meta)) {}

  [[nodiscard]] std::string PathOf(const Event& event) const { return Join(directory_, event.FileName()); }
  [[nodiscard]] std::string DraftPath(const std::string& time) const;
  void Record(const Event& event);

  const Storage* storage_;
  std::string meta_;
  std::string directory_;
  bool has_completions_ = false;
  bool is_utc_ = true;
  std::vector<Event> events_;
  std::set<std::string, std::less<>> file_names_;
};

}  // namespace levada::hudi
