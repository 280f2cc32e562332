#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/sql/poll/cursor_queries.h"
#include "connectors/sql/poll/sent_rows.h"
#include "connectors/sql/poll/settings.h"

namespace levada::sql {

/// Polls one table or query of one shape.
///
/// Each round reads every row from the floor up, and sends those that it has not sent as they are. The floor
/// rises to a value only when the transactions that were open as that value was first seen have ended. So it
/// passes no row that is yet to be committed, whichever clock, zone or sequence the values come from.
///
/// A round is Sight, then Stamp, then Read with a horizon from after the stamp.
class TablePoll {
 public:
  /// Goes on from what `feed` recalls. All arguments but `relation` must outlive it.
  static Result<TablePoll> Open(const PollSettings& settings, Session& session, Relation relation, Feed& feed,
                                std::size_t memory);

  [[nodiscard]] const SchemaPtr& schema() const { return relation_.schema; }

  /// Finds the greatest value that is not in the future.
  Result<void> Sight(const ServerTime& time);

  /// Whether that is greater than any before.
  [[nodiscard]] bool has_sighted() const;

  /// Says what the time is, after Sight. Gives that of the last sighting that awaits a horizon, or 0.
  Micros Stamp(Micros now);

  /// The horizon that would let a great many rows be sent without being remembered, if there are such.
  [[nodiscard]] std::optional<Micros> AwaitedHorizon() const;

  /// Whether a horizon could raise the floor.
  [[nodiscard]] bool is_waiting() const;

  /// Sends the changes. Says whether round_size left some for later.
  Result<bool> Read(const Horizon& horizon);

  /// What HoodieStreamer would keep.
  [[nodiscard]] std::string StreamerText() const;

 private:
  using Clock = std::chrono::steady_clock;
  using Again = SentRows::Again;

  TablePoll(const PollSettings& settings, Session& session, Relation relation, Feed& feed, Cursor cursor,
            CursorQueries queries, std::size_t memory);

  Result<void> Resume();
  Result<void> StartAfter(std::string value);
  void FollowClock(Micros now, Micros offset);
  void FollowSequence(const std::optional<std::string>& greatest);
  void Lower(std::optional<Floor> floor);

  [[nodiscard]] Result<std::optional<Floor>> FloorAt(Micros through, bool is_exact) const;
  void Raise(std::optional<Floor> floor);

  Result<void> CopyFirst(const std::optional<Floor>& floor);
  Result<void> ReadUpTo(const std::optional<Floor>& floor);
  Result<void> ReadUnsettled();
  Result<void> ReadNewest();
  Result<std::size_t> ReadRange(const std::string& condition, Again again);
  Result<std::size_t> SendRows(const std::string& condition, Op op, Again again);
  [[nodiscard]] std::string Live() const;
  [[nodiscard]] std::string Deleted() const;
  void Keep();

  const PollSettings* settings_;
  Session* session_;
  Relation relation_;
  Feed* feed_;
  Cursor cursor_;
  CursorQueries queries_;
  Progress progress_;
  SentRows sent_;
  bool is_copying_ = false;  ///< As the pipeline's watchers were told.

  // Of this round.
  std::optional<std::string> sighted_;
  std::optional<std::string> limit_;  ///< Where round_size ends it.
  bool is_crowded_ = false;           ///< More rows lie above the floor than a checkpoint can remember.
  bool hides_deletes_ = false;
  Micros local_offset_ = 0;

  std::optional<Clock::time_point> last_round_;
  std::optional<Floor> newest_;  ///< Above it lie the rows that every round reads.
  Clock::time_point next_full_round_;
};

}  // namespace levada::sql
