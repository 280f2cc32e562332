// The reading of a round's rows. table_poll.cc says where the floor may stand.
#include <utility>

#include "base/log.h"
#include "connectors/sql/poll/table_poll.h"

namespace levada::sql {
namespace {

using Phase = Progress::Phase;

constexpr std::size_t kMostWatchedNulls = SentRows::kMostStored / 2;

std::string And(std::string_view a, std::string_view b) { return fmt::format("{} AND {}", a, b); }

}  // namespace

Result<bool> TablePoll::Read(const Horizon& horizon) {
  std::optional<Floor> floor = progress_.floor;
  if (horizon.through) floor = LEVADA_TRY(FloorAt(*horizon.through, horizon.is_exact));
  hides_deletes_ = false;
  if (progress_.phase < Phase::kCatching) LEVADA_TRY(CopyFirst(floor));

  // Behind a long transaction, the rows that wait for it are too many to be read in every round.
  const bool is_full =
      Clock::now() >= next_full_round_ && (!sent_.has_forgotten() || !newest_ || floor != progress_.floor);
  sent_.BeginRound(is_full);
  if (is_full) {
    LEVADA_TRY(ReadUpTo(floor));
    LEVADA_TRY(ReadUnsettled());
  }
  LEVADA_TRY(ReadNewest());
  sent_.EndRound();

  if (!limit_) progress_.phase = Phase::kPolling;
  if (!limit_ && std::exchange(is_copying_, false)) feed_->run().progress.Copied(schema()->name);
  progress_.sent = sent_.Encode();
  Keep();
  last_round_ = Clock::now();
  return limit_.has_value();
}

/// Copies the rows below the first floor, which need not be remembered.
Result<void> TablePoll::CopyFirst(const std::optional<Floor>& floor) {
  const std::string is_null = queries_.name() + " IS NULL";
  const bool is_nullable = cursor_.column().nullable;
  const bool is_first = progress_.phase == Phase::kNew;
  const bool is_stale = progress_.phase == Phase::kStale;
  if (progress_.phase < Phase::kCopying) {
    progress_.reads_nulls = !is_nullable || !LEVADA_TRY(queries_.HasMoreThan(is_null, kMostWatchedNulls));
    progress_.phase = Phase::kCopying;
    Raise(floor);
  }
  const bool copies_nulls = is_nullable && !progress_.reads_nulls;
  if (copies_nulls) {
    log::Warn("many rows of {} have no '{}'; they are copied, but polling sees only the changes that set it",
              schema()->name, cursor_.column().name);
  }
  hides_deletes_ = is_first && !progress_.floor && !copies_nulls;
  if (progress_.floor || copies_nulls) {
    std::string condition = LEVADA_TRY(queries_.Below(progress_.floor));
    if (copies_nulls) condition = fmt::format("({} OR {})", condition, is_null);
    if (is_stale && !Deleted().empty())
      LEVADA_TRY(SendRows(And(condition, Deleted()), Op::kDelete, Again::kNever));
    condition = And(condition, Live());
    if (feed_->feeds_tables() &&
        LEVADA_TRY(ChooseStride(*session_, relation_, Stride::kLong)) == Stride::kUnordered) {
      // Nothing keeps the key unique, and of the rows that share one the newest must come last.
      LEVADA_TRY(SendRows(condition, Op::kRead, Again::kNever));
    } else {
      LEVADA_TRY(
          CopyRows(*session_, relation_, condition, progress_.copied, *feed_, [this](const KeyPlace& place) {
            progress_.copied = place;
            Keep();
          }));
    }
  }
  progress_.copied.clear();
  progress_.phase = Phase::kCatching;
  return {};
}

/// Reads for the last time the rows that the floor passes, in steps after which a run can resume.
Result<void> TablePoll::ReadUpTo(const std::optional<Floor>& floor) {
  constexpr std::size_t kRowsPerStep = 100'000;
  const bool takes_steps =
      is_crowded_ && cursor_.is_indexed() && !feed_->as_records() && settings_->round_size == 0;
  while (floor && progress_.floor != floor) {
    const std::string above = LEVADA_TRY(queries_.Above(progress_.floor));
    Floor step = *floor;
    if (takes_steps) {
      const std::string below = LEVADA_TRY(queries_.Below(floor));
      const std::optional<std::string> value = LEVADA_TRY(queries_.Nth(And(above, below), kRowsPerStep));
      if (value && cursor_.Less(*value, floor->value)) step = {{*value, floor->time}, true};
    }
    LEVADA_TRY(ReadRange(And(above, LEVADA_TRY(queries_.Below(step))), Again::kNever));
    Raise(std::move(step));
    if (progress_.floor == floor) break;
    Keep();
    LEVADA_TRY(feed_->Mark());
  }
  return {};
}

/// Reads the rows between the floor and the greatest value seen.
Result<void> TablePoll::ReadUnsettled() {
  constexpr std::size_t kFewRows = 10'000;
  constexpr int kRestPerRead = 4;
  newest_ = progress_.Top() != nullptr ? std::optional(Floor{*progress_.Top(), true}) : std::nullopt;
  if (!newest_ || newest_ == progress_.floor) return {};
  const Clock::time_point start = Clock::now();
  const std::string above = LEVADA_TRY(queries_.Above(progress_.floor));
  const std::string below = LEVADA_TRY(queries_.Below(newest_));
  if (LEVADA_TRY(ReadRange(And(above, below), Again::kInFullRounds)) > kFewRows)
    next_full_round_ = Clock::now() + (kRestPerRead * (Clock::now() - start));
  return {};
}

/// Reads the rows that came since the last full round or are dated in the future, and those with no cursor.
Result<void> TablePoll::ReadNewest() {
  std::string condition = LEVADA_TRY(queries_.Above(newest_));
  if (limit_) condition = And(condition, LEVADA_TRY(queries_.Compare("<=", *limit_)));
  const std::size_t rows = LEVADA_TRY(ReadRange(condition, Again::kInEveryRound));
  if (rows > SentRows::kMostStored && !last_round_ && !cursor_.is_number()) {
    log::Warn(
        "each round reads the {} rows of {} whose '{}' is in the future; set cursor_zone if that is in "
        "another zone",
        rows, schema()->name, cursor_.column().name);
  }
  if (!progress_.reads_nulls || !cursor_.column().nullable) return {};
  if (LEVADA_TRY(ReadRange(queries_.name() + " IS NULL", Again::kInEveryRound)) > 2 * kMostWatchedNulls) {
    log::Warn("too many rows of {} have no '{}'; from now on polling sees only the changes that set it",
              schema()->name, cursor_.column().name);
    progress_.reads_nulls = false;
  }
  return {};
}

/// Deletes come first, so that a row that is brought back between the two statements ends up there.
Result<std::size_t> TablePoll::ReadRange(const std::string& condition, Again again) {
  std::size_t rows = 0;
  if (!Deleted().empty()) rows += LEVADA_TRY(SendRows(And(condition, Deleted()), Op::kDelete, again));
  const Op op = progress_.phase == Phase::kPolling ? Op::kCreate : Op::kRead;
  return rows + LEVADA_TRY(SendRows(And(condition, Live()), op, again));
}

Result<std::size_t> TablePoll::SendRows(const std::string& condition, Op op, Again again) {
  const std::string& name = queries_.name();
  const auto sequence = cursor_.is_sequence() ? std::optional(cursor_.place()) : std::nullopt;
  const std::string gaps = condition.starts_with(name + " IS NULL") ? "TRUE" : sent_.Gaps(name);
  std::string clauses = fmt::format("WHERE {} AND {} ORDER BY {}", condition, gaps, name);
  for (const std::size_t part : schema()->key)
    clauses += ", " + QuoteName(session_->engine(), schema()->columns[part].name);

  const bool is_all_new = again == Again::kNever && sent_.size() == 0;
  const std::unique_ptr<Scan> scan = LEVADA_TRY(session_->Select(relation_, clauses));
  std::size_t count = 0;
  while (std::optional<Fetched> fetched = LEVADA_TRY(scan->Next(feed_->fetch_bytes()))) {
    count += fetched->rows;
    if (is_all_new) {
      LEVADA_TRY(feed_->Send(*std::move(fetched), op, *schema()));
      continue;
    }
    TableRows rows = LEVADA_TRY(fetched->decode());
    const std::vector<bool> is_new = sent_.Sift(rows, op, sequence, again);
    if (op != Op::kDelete || !hides_deletes_)
      LEVADA_TRY(feed_->Send(std::move(rows), is_new, op, fetched->weight));
  }
  return count;
}

std::string TablePoll::Live() const {
  return settings_->deleted.empty() ? "TRUE" : fmt::format("({}\n) IS NOT TRUE", settings_->deleted);
}

/// Empty if no row is sent as a delete.
std::string TablePoll::Deleted() const {
  return settings_->deleted.empty() || feed_->as_records() ? "" : fmt::format("({}\n)", settings_->deleted);
}

}  // namespace levada::sql
