#include "connectors/sql/sink/writer.h"

#include <algorithm>

#include "engine/saved_position.h"

namespace levada::sql {
namespace {

/// Of the changes that wait to be written. The more there are, the more of them are to the same keys.
std::size_t BudgetOf(const SinkSettings& settings) { return settings.memory / 10; }

}  // namespace

Result<std::optional<Checkpoint>> Writer::Recover() {
  LEVADA_TRY(tables_.Load());
  std::optional<Checkpoint> checkpoint = LEVADA_TRY(ledger_.LoadCheckpoint());
  if (!settings_.is_guest) {
    LEVADA_TRY(CatchUp());
  } else if (LEVADA_TRY(ledger_.FirstPutOff())) {
    return Fail(ErrorKind::kFailed, "the pipeline is in the middle of a schema change")
        .Hint("let it run first");
  }
  tables_.AllowCommits(settings_.is_guest);
  return checkpoint;
}

Result<void> Writer::Play(std::span<const Step> steps) {
  for (const Step& step : steps) {
    is_putting_off_ = is_putting_off_ || !LEVADA_TRY(Take(step));
    if (is_putting_off_) LEVADA_TRY(PutOff(step));
  }
  return tables_.busy().KeepWithin(BudgetOf(settings_));
}

/// A row that does not fit stops the run before the checkpoint passes it, while it can still be turned away.
Result<void> Writer::PutOff(const Step& step) {
  if (const auto* edits = std::get_if<Edits>(&step); edits != nullptr && !edits->are_cascades()) {
    Judge& judge = judges_[{edits->source, edits->target}];
    if (!judge) judge = LEVADA_TRY(tables_.JudgeOf(*edits));
    for (const Edit& edit : edits->list) {
      const std::string fault = edit.op == Op::kDelete ? "" : judge(edits->sheet->row(edit.last_image()));
      if (!fault.empty()) return Unfit(fault).While("writing {}", edits->target);
    }
  }
  return ledger_.PutOff(step);
}

Result<bool> Writer::Take(const Step& step) {
  return std::visit(
      [this]<typename Each>(const Each& each) -> Result<bool> {
        if constexpr (std::is_same_v<Each, Edits>) {
          return Take(each);
        } else {
          LEVADA_TRY(cascades_.Settle());
          return tables_.Take(each);
        }
      },
      step);
}

Result<bool> Writer::Take(const Edits& edits) {
  if (edits.are_cascades()) {
    LEVADA_TRY(cascades_.Add(edits));
    return true;
  }
  const TableWriter* ready = tables_.ReadyWriter(edits);
  const bool deletes_by_key =
      ready != nullptr && !ready->binding().key.empty() &&
      std::ranges::all_of(edits.list, [](const Edit& edit) { return edit.op == Op::kDelete; });
  if (!deletes_by_key || ready->binding().target.relatives.has_foreign_keys) LEVADA_TRY(cascades_.Settle());
  TableWriter* writer = LEVADA_TRY(tables_.WriterFor(edits).While("writing {}", edits.target));
  if (writer == nullptr) return false;
  LEVADA_TRY(tables_.busy().Turn(*writer));
  LEVADA_TRY(writer->Add(edits).While("writing {}", edits.target));
  return true;
}

Result<void> Writer::Flush() {
  LEVADA_TRY(cascades_.Settle());
  return tables_.busy().Flush();
}

Result<std::future<Result<void>>> Writer::Commit(Checkpoint checkpoint) {
  LEVADA_TRY(Flush());
  LEVADA_TRY(tables_.emptier().CheckHarmless());
  if (!settings_.is_guest && SaysNothing(checkpoint)) LEVADA_TRY(tables_.ReleaseStrays());
  LEVADA_TRY(tenure_->courier().Post(0, [this, checkpoint = std::move(checkpoint)]() -> Result<void> {
    if (!settings_.is_guest) LEVADA_TRY(ledger_.Save(checkpoint));
    return tenure_->Commit();
  }));
  if (std::exchange(is_putting_off_, false)) {
    LEVADA_TRY(Settle());
    LEVADA_TRY(CatchUp());
  }
  return tenure_->courier().Outcome();
}

/// Each step is removed in the transaction that has its effects.
Result<void> Writer::CatchUp() {
  judges_.clear();
  tables_.AllowCommits(true);
  while (const std::optional<Step> step = LEVADA_TRY(ledger_.FirstPutOff())) {
    LEVADA_TRY(Take(*step));
    LEVADA_TRY(ledger_.RemoveFirstPutOff());
    LEVADA_TRY(tables_.busy().KeepWithin(BudgetOf(settings_)));
  }
  tables_.AllowCommits(false);
  LEVADA_TRY(Flush());
  return tenure_->Commit();
}

}  // namespace levada::sql
