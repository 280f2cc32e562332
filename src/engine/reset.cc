#include "engine/reset.h"

#include <utility>

#include "engine/inspector.h"
#include "engine/position_eraser.h"
#include "engine/saved_position.h"
#include "engine/shape_memory.h"

namespace levada {
namespace {

using Saved = Result<std::optional<Checkpoint>>;

bool IsDamaged(const Saved& saved) { return !saved && saved.error().kind() == ErrorKind::kBadData; }

bool Same(const std::optional<Checkpoint>& a, const std::optional<Checkpoint>& b) {
  return a && b ? SamePosition(*a, *b) : !a && !b;
}

Result<Checkpoint> Wished(const Pipeline& pipeline, const ResetWish& wish, const ResetPlan& plan) {
  const std::unique_ptr<SourceInspector> source = pipeline.source->Inspect();
  if (!source) return Fail(ErrorKind::kConfig, "this source has no position, and no tables to copy");
  if (!wish.position && plan.unfit) return *plan.unfit;
  if (!wish.position && !plan.from) {
    return Fail(ErrorKind::kConfig, "no position is saved, so the next run starts afresh as it is")
        .Hint("give the name and the --state that the pipeline runs with");
  }
  Checkpoint to = wish.position ? LEVADA_TRY(source->Move(plan.from, *wish.position)) : *plan.from;
  for (const std::string& table : wish.tables) to = LEVADA_TRY(source->Recopy(to, table));

  // It says how the sink knows its tables, which no move changes.
  if (const std::string shapes(ShapeMemory::kBlobName); plan.from && plan.from->blobs.contains(shapes))
    to.blobs.emplace(shapes, plan.from->blobs.at(shapes));
  return to;
}

/// A plan that goes nowhere yet.
Result<ResetPlan> StartingAt(const Pipeline& pipeline, Saved saved) {
  if (IsDamaged(saved)) return ResetPlan{.unfit = std::move(saved).error()};
  Saved usable = PositionFor(pipeline.source_scheme, LEVADA_TRY(std::move(saved)));
  return usable ? ResetPlan{.from = *std::move(usable)} : ResetPlan{.unfit = std::move(usable).error()};
}

Result<ResetPlan> Completed(const Pipeline& pipeline, const ResetWish& wish, ResetPlan plan) {
  if (wish.position || !wish.tables.empty()) plan.to = LEVADA_TRY(Wished(pipeline, wish, plan));
  return plan;
}

}  // namespace

bool ResetPlan::changes_nothing() const { return !unfit && Same(from, to); }

Result<ResetPlan> PlanReset(const Pipeline& pipeline, const ResetWish& wish) {
  const std::unique_ptr<SinkInspector> sink = pipeline.sink->Inspect();
  if (!sink) return Fail(ErrorKind::kConfig, "this sink keeps no position");
  if (wish.position == kSnapshotPosition || !wish.tables.empty()) LEVADA_TRY(sink->CheckRefills());
  return Completed(pipeline, wish, LEVADA_TRY(StartingAt(pipeline, sink->Peek())));
}

Result<ResetPlan> Reset(const Pipeline& pipeline, const ResetWish& wish, ResetPlan plan) {
  if (plan.changes_nothing()) return plan;
  Sink& sink = *pipeline.sink;
  DeadLetters letters(pipeline.dead_letters);
  Saved saved = sink.Recover();
  auto* const eraser = dynamic_cast<PositionEraser*>(&sink);
  if (eraser != nullptr && plan.unfit && IsDamaged(saved)) {
    LEVADA_TRY(letters.PublishAllWaiting());
    LEVADA_TRY(eraser->ErasePosition());
    saved = sink.Recover();
  }
  if (!saved) return std::move(saved).error();
  const std::string letters_mark = *saved ? (*saved)->dead_letters : "";
  LEVADA_TRY(letters.Recover(letters_mark));

  ResetPlan now = LEVADA_TRY(StartingAt(pipeline, std::move(saved)));
  if (!Same(now.from, plan.from)) plan = LEVADA_TRY(Completed(pipeline, wish, std::move(now)));
  Checkpoint next = plan.to.value_or(Checkpoint());
  next.dead_letters = letters_mark;  // They may wait on another machine.
  LEVADA_TRY(sink.Commit(std::move(next)).get().While("committing"));
  return plan;
}

}  // namespace levada
