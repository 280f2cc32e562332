#include "engine/reconcile/diff_inspector.h"

#include <utility>

#include "engine/forwarding_inspector.h"
#include "engine/reconcile/diff_round.h"
#include "engine/saved_position.h"
#include "engine/table_choice.h"

namespace levada::reconcile {
namespace {

void DisownAll(Checkpoint& checkpoint) {
  for (const auto& [place, rows] : Snapshots::ListIn(checkpoint)) Snapshots::Disown(place, checkpoint);
  checkpoint.splits.erase(kBacklogSplit);
}

class DiffInspector final : public ForwardingInspector {
 public:
  DiffInspector(std::unique_ptr<SourceInspector> tables, bool has_snapshots)
      : ForwardingInspector(std::move(tables)), has_snapshots_(has_snapshots) {}

  /// What waits is known only by a comparison.
  Result<Standing> Describe(const Checkpoint& saved) override {
    Standing standing{.positions = {{"rounds", IsOfDiff(saved) ? saved.splits.at(kRoundSplit) : "0"}}};
    for (const auto& [place, rows] : Snapshots::ListIn(saved)) {
      standing.positions.emplace_back(
          place, rows ? fmt::format("{} rows", *rows) : "to be truncated and copied again");
    }
    return standing;
  }

  Result<Checkpoint> Move(const std::optional<Checkpoint>& saved, std::string_view position) override {
    if (has_snapshots_ && position == kSnapshotPosition && !(saved && IsOfDiff(*saved)))
      return Fail(ErrorKind::kConfig, "no snapshots are known, so nothing can be truncated")
          .Hint("{}", kStartAfresh);
    Checkpoint moved = LEVADA_TRY(ForwardingInspector::Move(saved, position));
    DisownAll(moved);
    return moved;
  }

  /// A snapshot has the name that the transforms give its table.
  Result<Checkpoint> Recopy(const Checkpoint& saved, std::string_view table) override {
    if (!has_snapshots_) return ForwardingInspector::Recopy(saved, table);
    std::vector<TableName> places;
    for (const auto& [place, rows] : Snapshots::ListIn(saved)) {
      const std::size_t dot = place.find('.');
      places.emplace_back(place.substr(0, dot), place.substr(dot + 1));
    }
    Checkpoint next = saved;
    Snapshots::Disown(format_as(LEVADA_TRY(ChooseTable(places, table))), next);
    // The round may hold the very row that stops the pipeline, and without it no snapshot is right.
    if (next.splits.contains(kBacklogSplit)) DisownAll(next);
    return next;
  }

 private:
  const bool has_snapshots_;
};

}  // namespace

std::unique_ptr<SourceInspector> MakeDiffInspector(std::unique_ptr<SourceInspector> tables,
                                                   bool has_snapshots) {
  return std::make_unique<DiffInspector>(std::move(tables), has_snapshots);
}

}  // namespace levada::reconcile
