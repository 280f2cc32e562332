// Where the floor may stand. table_read.cc reads the rows.
#include "connectors/sql/poll/table_poll.h"

#include <algorithm>
#include <utility>

#include "base/calendar_text.h"
#include "base/log.h"
#include "base/strings.h"
#include "databases/row_estimate.h"

namespace levada::sql {

Result<TablePoll> TablePoll::Open(const PollSettings& settings, Session& session, Relation relation,
                                  Feed& feed, std::size_t memory) {
  Cursor cursor = LEVADA_TRY(Cursor::Of(relation, settings.cursor, settings.unit));
  if (relation.schema->key.empty() && feed.feeds_tables()) {
    return Fail(ErrorKind::kConfig, "it has no key, so a row that changes would be kept twice")
        .Hint("name the columns that identify a row with key, or set records=true to keep every version");
  }
  CursorQueries queries = LEVADA_TRY(CursorQueries::Of(session, relation, cursor));
  TablePoll poll(settings, session, std::move(relation), feed, std::move(cursor), std::move(queries), memory);
  LEVADA_TRY(poll.Resume().While("its saved position"));
  poll.Keep();
  const Progress::Phase phase = poll.progress_.phase;
  poll.is_copying_ = phase < Progress::Phase::kPolling && settings.start.empty() && feed.inherited().empty();
  if (poll.is_copying_) {
    const bool is_whole = phase < Progress::Phase::kCopying;
    feed.run().progress.WillCopy(poll.schema()->name,
                                 is_whole ? EstimateRows(session, poll.relation_) : std::nullopt);
  }
  return poll;
}

TablePoll::TablePoll(const PollSettings& settings, Session& session, Relation relation, Feed& feed,
                     Cursor cursor, CursorQueries queries, std::size_t memory)
    : settings_(&settings),
      session_(&session),
      relation_(std::move(relation)),
      feed_(&feed),
      cursor_(std::move(cursor)),
      queries_(std::move(queries)),
      progress_{.cursor = cursor_.column().name},
      sent_(memory) {}

Result<void> TablePoll::Resume() {
  const std::string_view saved = feed_->Recall(schema()->name);
  if (saved.empty()) return {};
  Progress progress = LEVADA_TRY(Progress::Decode(saved));
  if (progress.phase == Progress::Phase::kStale || progress.cursor != progress_.cursor) {
    if (progress.phase != Progress::Phase::kStale) {
      log::Warn("{} was polled by '{}' and not by '{}', so it is copied again", schema()->name,
                progress.cursor, progress_.cursor);
    }
    progress_.phase = Progress::Phase::kStale;
    return {};
  }
  progress_ = std::move(progress);
  return sent_.Decode(progress_.sent);
}

Result<void> TablePoll::StartAfter(std::string value) {
  LEVADA_TRY(cursor_.Check(value));
  progress_.floor = Floor{{std::move(value)}, true};
  progress_.phase = Progress::Phase::kPolling;
  return {};
}

Result<void> TablePoll::Sight(const ServerTime& time) {
  local_offset_ = settings_->zone ? settings_->zone->ToLocal(time.now) - time.now : time.offset;
  const Micros offset = cursor_.is_in_utc() ? 0 : local_offset_;
  if (progress_.phase < Progress::Phase::kCopying) {
    progress_.zone_offset = offset;
    if (!feed_->inherited().empty()) {
      LEVADA_TRY(StartAfter(cursor_.FromSpark(feed_->inherited(), local_offset_))
                     .While("HoodieStreamer's checkpoint"));
    } else if (!settings_->start.empty()) {
      LEVADA_TRY(StartAfter(cursor_.FromSpark(settings_->start, 0)).While("cursor_start"));
    }
  }

  sighted_ = LEVADA_TRY(queries_.Greatest(LEVADA_TRY(queries_.Above(std::nullopt))));
  if (sighted_ == "") sighted_.reset();
  if (sighted_) LEVADA_TRY(cursor_.Check(*sighted_));
  if (cursor_.is_sequence()) FollowSequence(sighted_);
  FollowClock(time.now, offset);

  limit_.reset();
  if (settings_->round_size > 0 && sighted_) {
    const Sighting* top = progress_.Top();
    const std::string unread =
        LEVADA_TRY(queries_.Above(top != nullptr ? std::optional(Floor{*top, true}) : std::nullopt));
    limit_ = LEVADA_TRY(queries_.Nth(unread, static_cast<std::size_t>(settings_->round_size)));
    if (limit_) sighted_ = limit_;
  }
  if (sighted_ && cursor_.TimeOf(*sighted_) > time.now + offset) {
    limit_.reset();  // No round could ever get past it.
    sighted_ = LEVADA_TRY(
        queries_.Greatest(LEVADA_TRY(queries_.Compare("<=", cursor_.ValueAt(time.now + offset, *sighted_)))));
    if (sighted_ && !cursor_.TimeOf(*sighted_)) sighted_.reset();
  }

  constexpr std::size_t kCrowd = SentRows::kMostStored / 2;
  is_crowded_ = sent_.size() > kCrowd;
  if (!last_round_)
    is_crowded_ = LEVADA_TRY(queries_.HasMoreThan(LEVADA_TRY(queries_.Above(progress_.floor)), kCrowd));
  if (!last_round_ && is_crowded_ && !cursor_.is_indexed() && !relation_.indexes.empty())
    log::Warn("each round reads all of {}, since no index starts with '{}'", schema()->name,
              cursor_.column().name);
  return {};
}

/// A clock that was set back, or a zone that left summer time, writes values that lie below the floor.
void TablePoll::FollowClock(Micros now, Micros offset) {
  const bool has_zone_moved_back = std::exchange(progress_.zone_offset, offset) > offset;
  for (Sighting& sighting : progress_.sightings) sighting.time = std::min(sighting.time, now);
  const Sighting* top = progress_.Top();
  const std::optional<Micros> top_time =
      top != nullptr && top->time != 0 ? cursor_.TimeOf(top->value) : std::nullopt;
  if (!top_time || (!has_zone_moved_back && *top_time <= now + offset)) return;

  const Clock::duration unwatched = last_round_ ? Clock::now() - *last_round_ : std::chrono::hours(1);
  const Micros since =
      std::min(now - std::chrono::ceil<std::chrono::microseconds>(unwatched).count(), top->time);
  Floor floor{{cursor_.ValueAt(since + offset - settings_->Overlap(), top->value), now}};
  if (cursor_.Less(top->value, floor.value)) return;
  log::Warn("the clock of {} went back, so its rows are read again from {}", schema()->name, floor.value);
  Lower(std::move(floor));
}

/// The numbers of the last rows may be given out again once those are deleted.
void TablePoll::FollowSequence(const std::optional<std::string>& greatest) {
  const Sighting* top = progress_.Top();
  if (!greatest) {
    sent_.KeepNumbers(INT64_MAX, INT64_MIN);
  } else if (const auto last = ParseNumber<std::int64_t>(*greatest)) {
    sent_.KeepNumbers(INT64_MIN, *last);
  }
  if (top == nullptr || top->time == 0 || (greatest && !cursor_.Less(*greatest, top->value))) return;
  Lower(greatest ? std::optional(Floor{{*greatest, top->time}, true}) : std::nullopt);
}

void TablePoll::Lower(std::optional<Floor> floor) {
  progress_.sightings.clear();
  next_full_round_ = {};
  newest_.reset();
  if (!floor || (progress_.floor && !cursor_.Less(progress_.floor->value, floor->value)))
    progress_.floor = std::move(floor);
}

bool TablePoll::has_sighted() const {
  const Sighting* top = progress_.Top();
  return sighted_ && (top == nullptr || cursor_.Less(top->value, *sighted_));
}

Micros TablePoll::Stamp(Micros now) {
  if (has_sighted()) progress_.Add({*sighted_, now});
  return progress_.sightings.empty() ? 0 : progress_.sightings.back().time;
}

std::optional<Micros> TablePoll::AwaitedHorizon() const {
  if (last_round_ || !is_crowded_ || progress_.sightings.empty()) return std::nullopt;
  const Sighting& top = progress_.sightings.back();
  return top.time + settings_->Overlap() + std::min(cursor_.Tick(top.value).value_or(0), kMicrosPerSecond);
}

bool TablePoll::is_waiting() const {
  const std::optional<Floor>& floor = progress_.floor;
  return !progress_.sightings.empty() || (floor && !floor->is_closed && cursor_.Tick(floor->value));
}

Result<std::optional<Floor>> TablePoll::FloorAt(Micros through, bool is_exact) const {
  constexpr std::size_t kSmallTie = 1000;
  const Micros settled = through - settings_->Overlap();
  std::optional<Floor> floor = progress_.floor;
  for (const Sighting& sighting : progress_.sightings) {
    if (sighting.time <= settled) floor = Floor{sighting};
  }

  // A clock that read some time at a sighting read a minute less a minute before. That is not so of times
  // that an application makes up, so it is trusted only where the rows could not be remembered.
  const Sighting* top = progress_.Top();
  if (const auto time =
          is_crowded_ && top != nullptr && top->time > settled ? cursor_.TimeOf(top->value) : std::nullopt) {
    std::string value = cursor_.ValueAt(*time - (top->time - settled), top->value);
    if (cursor_.TimeOf(value) && (!floor || cursor_.Less(floor->value, value)))
      floor = Floor{{std::move(value), settled}};
  }

  const std::optional<Micros> tick = floor && !floor->is_closed ? cursor_.Tick(floor->value) : std::nullopt;
  if (!tick || floor->time + *tick > settled) return floor;
  // A writer that cannot be seen may yet commit a tie, and a small one costs little to read again.
  floor->is_closed =
      is_exact || *tick == 0 ||
      LEVADA_TRY(queries_.HasMoreThan(LEVADA_TRY(queries_.Compare("=", floor->value)), kSmallTie));
  return floor;
}

void TablePoll::Raise(std::optional<Floor> floor) {
  progress_.floor = std::move(floor);
  if (!progress_.floor) return;
  const std::string& value = progress_.floor->value;
  std::erase_if(progress_.sightings,
                [&](const Sighting& sighting) { return !cursor_.Less(value, sighting.value); });
  if (const auto number = ParseNumber<std::int64_t>(value); number && *number < INT64_MAX)
    sent_.KeepNumbers(*number + 1, INT64_MAX);
}

std::string TablePoll::StreamerText() const {
  const Sighting* top = progress_.Top();
  return top == nullptr ? "" : cursor_.ForSpark(top->value, local_offset_);
}

void TablePoll::Keep() { feed_->Keep(schema()->name, progress_.Encode()); }

}  // namespace levada::sql
