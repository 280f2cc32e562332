#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string_view>
#include <vector>

#include "connectors/sql/trigger/changes.h"
#include "connectors/sql/trigger/installer.h"
#include "connectors/sql/trigger/progress.h"
#include "connectors/sql/trigger/settings.h"

namespace levada::sql::trigger {

/// Keeps one table's triggers as they should be, knows whether they have missed anything, and takes batches
/// from their log.
class Watch {
 public:
  Watch(const Settings& settings, Session& session, std::int64_t owner, Progress progress)
      : settings_(settings), session_(session), owner_(owner), progress_(std::move(progress)) {}

  /// Looks at the catalog, and installs what is missing if it may. An administrator's work is waited for only
  /// if `is_patient`. Entries that were peeked at before this are good if the table is still followed after
  /// it.
  Result<void> Review(Capture capture, bool is_patient, const std::stop_token& stop);

  /// Has the table copied again.
  void Doubt(std::string_view reason);

  /// Whether its triggers are in place.
  [[nodiscard]] bool is_ready() const { return is_ready_; }
  [[nodiscard]] bool is_followed() const {
    return is_ready_ && progress_.phase == Progress::Phase::kFollowing;
  }
  [[nodiscard]] bool has_log() const { return settings_.installer != Installer::kNobody; }

  [[nodiscard]] Result<LogTable::Page> Peek() const;

  /// Whether they say all that happened to the table.
  [[nodiscard]] bool Explains(std::span<const LogEntry> entries) const;

  /// Makes `entries` the next batch, and reads their rows.
  Result<Haul> Take(std::vector<LogEntry> entries);

  /// Empties the log for a copy from the start, which makes every earlier checkpoint useless.
  Result<void> Purge();

  [[nodiscard]] const Capture& capture() const { return capture_; }
  [[nodiscard]] const TableName& name() const { return capture_.table.schema->name; }
  [[nodiscard]] LogTable log() const { return {session_, capture_.log, owner_}; }
  [[nodiscard]] Progress& progress() { return progress_; }

 private:
  using Clock = std::chrono::steady_clock;

  /// Says whether it has.
  Result<bool> Install(const Inspection& inspection, bool is_patient, const std::stop_token& stop);
  Result<void> TakeOver();

  const Settings& settings_;
  Session& session_;
  const std::int64_t owner_;
  Progress progress_;
  Capture capture_;
  bool is_ready_ = false;
  std::optional<std::int64_t> owned_;  ///< When the log that this has taken over was installed.
  std::int64_t claimed_ = 0;           ///< The last batch that anyone has made of it.
  /// Twice the last batch, since to weigh an entry is to read it.
  std::size_t limit_ = LogTable::kMostEntries;
  Clock::time_point next_try_;
  std::chrono::seconds pause_{0};
};

}  // namespace levada::sql::trigger
