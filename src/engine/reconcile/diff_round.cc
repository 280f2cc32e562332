#include "engine/reconcile/diff_round.h"

#include <algorithm>

#include "base/log.h"
#include "base/strings.h"
#include "engine/reconcile/backlog.h"

namespace levada::reconcile {
namespace {

constexpr std::chrono::milliseconds kShortestPause{1000};
constexpr int kPausePerComparison = 5;

/// Of packed changes: what even a slow link takes well within a minute.
constexpr std::uint64_t kLargestWholeRound = 16 << 20;

}  // namespace

bool IsOfDiff(const Checkpoint& checkpoint) { return checkpoint.splits.contains(kRoundSplit); }

std::chrono::milliseconds PauseAfter(std::chrono::steady_clock::duration took, const ComparisonRules& rules) {
  return rules.interval.value_or(
      std::max(kShortestPause, std::chrono::ceil<std::chrono::milliseconds>(kPausePerComparison * took)));
}

DiffRound::DiffRound(const Sides& sides, const SourceRun& run, const Checkpoint& last)
    : sides_(sides),
      run_(run),
      last_(last),
      next_{.source = last.source, .splits = IsOfDiff(last) ? last.splits : Checkpoint().splits},
      comparer_(run.spill_directory, run.memory, run.stop) {}

Result<void> DiffRound::Find() {
  const std::vector<SourceTable> tables = LEVADA_TRY(sides_.source.Open(comparer_.stop()));
  run_.progress.Connected();
  for (const Destination& destination :
       LEVADA_TRY(Destination::FindAll(tables, sides_.transforms, sides_.kept))) {
    LEVADA_TRY(Compare(destination));
  }
  return {};
}

Result<void> DiffRound::Compare(const Destination& destination) {
  const SchemaPtr& schema = destination.schema();
  const std::string& place = destination.place();
  const KeptTable kept = LEVADA_TRY(sides_.kept.Open(schema, comparer_.stop()).While("opening {}", place));
  Wishes wishes{.gains_columns = sides_.gains_columns, .allows_any_order = true};
  std::optional<Snapshots::Draft> draft;
  if (sides_.snapshots != nullptr) {
    RowFileWriter& writer = draft.emplace(LEVADA_TRY(sides_.snapshots->NewDraft())).writer;
    wishes.begin_copy = [&writer, &schema] { return writer.Begin(schema); };
    wishes.copy = [&writer](const PackedRows& packed) {
      return writer.Add(packed.bytes.view(), packed.rows.size());
    };
  }
  Mending mending =
      Mending::Of(LEVADA_TRY(comparer_.Compare(destination, kept, wishes)), kept.schema != nullptr);
  const Differences& found = mending.differences;
  log::Debug("{} has {} rows and its source {}; {} differ", place, found.kept_rows, found.fed_rows,
             found.total());

  const DeletionLimit& limit = sides_.source.rules().most_deleted;
  LEVADA_TRY(limit.Check(place, found.deleted(), found.kept_rows, found.fed_rows));
  const std::optional<std::uint64_t> lost =
      draft && !kept.schema ? sides_.snapshots->RowsAt(place) : std::nullopt;
  if (lost) {
    LEVADA_TRY(limit.Check(place, *lost - std::min(*lost, found.fed_rows), *lost, found.fed_rows));
    mending.preface = destination.Truncation();
    truncated_.push_back(place);
  }
  if (!kept.schema || (found.kept_rows == 0 && !IsOfDiff(last_))) mending.arrival = Op::kRead;

  const bool is_news = !kept.schema || found.total() > 0;
  if (draft && (is_news || kept.schema->columns != schema->columns)) {
    LEVADA_TRY(sides_.snapshots->Adopt(*draft, place, next_));
  } else if (draft) {
    sides_.snapshots->Remove(draft->name);
  }
  if (is_news && mending.arrival == Op::kRead) run_.progress.WillCopy(schema->name, found.fed_rows);
  if (is_news) mendings_.push_back(std::move(mending));
  return {};
}

Result<Checkpoint> DiffRound::Emit(Receipt& receipt) {
  Checkpoint end = LEVADA_TRY(EmitMendings(receipt));
  for (const Mending& mending : mendings_) {
    if (mending.arrival == Op::kRead) run_.progress.Copied(mending.differences.yardstick()->schema()->name);
  }
  return end;
}

Result<Checkpoint> DiffRound::EmitMendings(Receipt& receipt) {
  std::string& rounds = next_.splits[kRoundSplit];
  rounds = fmt::to_string(ParseNumber<std::uint64_t>(rounds).value_or(0) + 1);
  std::uint64_t bytes = 0;
  for (const Mending& mending : mendings_) bytes += mending.differences.bytes();
  if (sides_.may_split && run_.sink.shows_uncommitted) {
    // The reader may hear of a truncation that is never committed.
    for (const std::string& place : truncated_) LEVADA_TRY(sides_.snapshots->Lose(place));
    if (bytes > 0) return EmitByBacklog(receipt);
  }
  if (sides_.may_split && bytes > kLargestWholeRound) return EmitByBacklog(receipt);
  LEVADA_TRY(EmitChanges(mendings_, run_.sink, run_.emit));
  LEVADA_TRY(run_.emit({.checkpoint = [next = next_] { return next; }}));
  return next_;
}

Result<Checkpoint> DiffRound::EmitByBacklog(Receipt& receipt) {
  LEVADA_TRY(Backlog::Write(mendings_, run_.sink, *sides_.snapshots, next_));
  Backlog backlog = LEVADA_TRY(Backlog::Open(*sides_.snapshots, next_));
  LEVADA_TRY(EmitPrefaces(mendings_, run_.emit));
  if (run_.sink.shows_uncommitted) {
    // Otherwise a row could be shown, and be changed back before a restart, which would find no difference.
    LEVADA_TRY(run_.emit({.checkpoint = [next = next_] { return next; }, .is_urgent = true}));
    LEVADA_TRY(receipt.Await(next_, run_.stop));
  }
  return std::move(backlog).Emit(run_);
}

}  // namespace levada::reconcile
