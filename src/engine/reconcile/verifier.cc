#include "engine/reconcile/verifier.h"

#include <algorithm>

#include "base/log.h"
#include "base/pause.h"
#include "config/quantity.h"
#include "engine/reconcile/comparison.h"
#include "engine/reconcile/diff_round.h"
#include "engine/schema_gate.h"

namespace levada::reconcile {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr int kLooksPerSettling = 4;

/// A row that comes and goes can be caught on its way several times running, but hardly this many.
constexpr int kLooksAtRestlessRows = 12;

milliseconds Since(Clock::time_point start) { return std::chrono::ceil<milliseconds>(Clock::now() - start); }

std::uint64_t CountRows(std::span<const Mending> findings) {
  std::uint64_t rows = 0;
  for (const Mending& finding : findings) rows += finding.differences.total();
  return rows;
}

}  // namespace

Result<Verifier> Verifier::Make(const Pipeline& pipeline, std::stop_token stop) {
  if (pipeline.source->tables() == nullptr) {
    return Fail(ErrorKind::kConfig, "a {} source has no tables to compare", pipeline.source_scheme)
        .Hint("verify reads from mysql://, postgres:// and sqlite:");
  }
  if (pipeline.sink->kept_tables() == nullptr) {
    return Fail(ErrorKind::kConfig, "the sink keeps no tables to compare")
        .Hint("verify checks mysql://, postgres://, sqlite: and hudi:");
  }
  return Verifier(pipeline, std::move(stop));
}

Result<void> Verifier::Survey() {
  const Clock::time_point start = Clock::now();
  findings_ = LEVADA_TRY(Look(true)).findings;
  if (findings_.empty()) return {};

  const milliseconds look = Since(start);
  const ComparisonRules& rules = pipeline_->source->tables()->rules();
  // The pipeline may capture by comparison, which is the slowest way.
  const milliseconds settle =
      rules.settle.value_or(2 * (PauseAfter(look, rules) + pipeline_->commits.interval + look));
  const milliseconds pause = std::min(settle, std::max(settle / kLooksPerSettling, look));
  log::Info("rows that differ at first sight: {}; looking again for {}, in case they are on their way",
            wrong_rows(), FormatDuration(settle));

  // The wait starts anew whenever a row comes right, since the pipeline may be working through a backlog.
  Clock::time_point progressed = Clock::now();
  for (int looks = 1; !findings_.empty(); ++looks) {
    LEVADA_TRY(Pause(pause, stop_));
    const bool has_settled = Since(progressed) >= settle;
    const std::uint64_t before = wrong_rows();
    Sight sight = LEVADA_TRY(Look(false));
    findings_ = std::move(sight.findings);
    if (wrong_rows() < before) {
      progressed = Clock::now();
    } else if (has_settled && (sight.restless == 0 || looks >= kLooksAtRestlessRows)) {
      break;
    }
  }
  return {};
}

Result<Verifier::Sight> Verifier::Look(bool is_first) {
  Comparer comparer(pipeline_->spill_directory, pipeline_->memory / 4, stop_);
  KeptTables& sink = *pipeline_->sink->kept_tables();
  const Wishes wishes{.gains_columns = !pipeline_->schema_changes.Withholds(ChangeKind::kAddColumn)};
  const std::vector<SourceTable> tables = LEVADA_TRY(pipeline_->source->tables()->Open(comparer.stop()));

  Sight sight;
  for (const Destination& destination :
       LEVADA_TRY(Destination::FindAll(tables, pipeline_->transforms, sink))) {
    const std::string& place = destination.place();
    const auto earlier =
        std::ranges::find(findings_, place, [](const Mending& each) { return each.differences.place(); });
    if (!is_first && earlier == findings_.end()) continue;
    const KeptTable kept =
        LEVADA_TRY(sink.Open(destination.schema(), comparer.stop()).While("opening {}", place));
    Differences found = LEVADA_TRY(comparer.Compare(destination, kept, wishes));
    if (is_first) {
      compared_rows_ += found.fed_rows;
    } else {
      found = LEVADA_TRY(found.Lasting(earlier->differences, sight.restless));
    }
    if (found.total() == 0) continue;
    sight.findings.push_back(Mending::Of(std::move(found), kept.schema != nullptr));
  }
  return sight;
}

std::uint64_t Verifier::wrong_rows() const { return CountRows(findings_); }

Result<void> Verifier::CheckDeletions() const {
  const DeletionLimit& limit = pipeline_->source->tables()->rules().most_deleted;
  for (const Mending& finding : findings_) {
    const Differences& found = finding.differences;
    LEVADA_TRY(limit.Check(found.place(), found.deleted(), found.kept_rows, found.fed_rows));
  }
  return {};
}

/// A repair may take a table past its pipeline's position. Changes that come again are harmless only by key.
Result<void> Verifier::CheckReplay(const std::optional<Checkpoint>& position) const {
  if (!position || position->splits.empty() || IsOfDiff(*position)) return {};
  for (const Mending& finding : findings_) {
    if (finding.differences.yardstick()->has_key()) continue;
    return Fail(ErrorKind::kFailed,
                "{} has no key, so its pipeline might apply again what a repair does; nothing was changed",
                finding.differences.place())
        .Hint("give it a `key`, or have it copied again with `levada reset --table`");
  }
  return {};
}

Result<void> Verifier::Repair() {
  LEVADA_TRY(CheckDeletions());
  const std::optional<Checkpoint> position = LEVADA_TRY(pipeline_->sink->Recover());
  findings_ = LEVADA_TRY(Look(false)).findings;
  if (findings_.empty()) return {};
  LEVADA_TRY(CheckDeletions());
  LEVADA_TRY(CheckReplay(position));
  LEVADA_TRY(Deliver(position));
  LEVADA_TRY(pipeline_->sink->Commit(position.value_or(Checkpoint{})).get().While("committing"));

  Sight left = LEVADA_TRY(Look(false));
  const std::uint64_t stubborn = CountRows(left.findings) - left.restless;
  if (stubborn == 0) return {};
  const std::uint64_t mended = wrong_rows();
  findings_ = std::move(left.findings);
  return Fail(ErrorKind::kFailed, "the repair of {} rows is committed, but left {} as they were", mended,
              stubborn)
      .Hint("look for what keeps the target from taking them, such as a trigger or an ordering column");
}

Result<void> Verifier::Deliver(const std::optional<Checkpoint>& position) {
  std::optional<SchemaGate> gate;
  if (!pipeline_->schema_changes.follows_all())
    gate = LEVADA_TRY(SchemaGate::Open(pipeline_->schema_changes, position));
  const Sink& sink = *pipeline_->sink;
  return EmitChanges(findings_, sink.traits(), [&](Parcel parcel) -> Result<void> {
    if (stop_.stop_requested()) return Stopped();
    ChangeBatch batch = LEVADA_TRY(parcel.decode());
    if (gate) batch = LEVADA_TRY(gate->Pass(std::move(batch)));
    if (batch.entries.empty()) return {};
    Delivery delivery = LEVADA_TRY(sink.Prepare(batch));
    if (batch.rejects.empty()) return delivery();
    return Fail(ErrorKind::kBadData, "the sink cannot take a row: {}", batch.rejects.front().reason);
  });
}

}  // namespace levada::reconcile
