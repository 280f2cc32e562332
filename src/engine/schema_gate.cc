#include "engine/schema_gate.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "model/cascade.h"

namespace levada {
namespace {

constexpr std::size_t kDigitsInChangeName = 8;

/// The source empties a table before it copies it again, and no event of its log stands behind that.
bool PrecedesCopy(const Truncate& truncate) { return truncate.origin.length == 0; }

std::string Where(const Origin* origin) {
  return origin != nullptr && origin->log ? fmt::format(" at {}:{}", *origin->log, origin->offset) : "";
}

/// A cascade finds rows by their values, so the sink must have its columns.
Result<void> CheckCascade(const TableSchema& cascade, const TableSchema& kept) {
  for (const Column& column : cascade.columns) {
    if (std::ranges::contains(kept.columns, column.name, &Column::name)) continue;
    return Fail(ErrorKind::kConfig, "a foreign key acts on {} by column {}, which schema_changes left out",
                kept.name, column.name)
        .Hint("set schema_changes=follow, and empty exclude_changes");
  }
  return {};
}

}  // namespace

/// The batch that leaves the gate.
class SchemaGate::Output {
 public:
  explicit Output(std::vector<TableRows> tables) : input_(std::move(tables)) {}

  [[nodiscard]] const SchemaPtr& SchemaOf(const RowRun& run) const { return input_[run.table].schema; }

  void Add(Entry entry) { batch_.entries.push_back(std::move(entry)); }

  /// Rows of one shape may leave in several, when a merged table is widened between them.
  Result<void> AddRows(RowRun run, const SchemaPtr& shape) {
    const auto [slot, is_new] = slots_.try_emplace({run.table, shape.get()}, batch_.tables.size());
    if (is_new) {
      TableRows rows = input_[run.table];
      if (rows.schema != shape) rows = LEVADA_TRY(Conform(rows, shape));
      batch_.tables.push_back(std::move(rows));
    }
    run.table = slot->second;
    Add(std::move(run));
    return {};
  }

  ChangeBatch Finish() && { return std::move(batch_); }

 private:
  std::vector<TableRows> input_;
  std::map<std::pair<std::uint32_t, const TableSchema*>, std::uint32_t> slots_;
  ChangeBatch batch_;
};

Result<SchemaGate> SchemaGate::Open(const SchemaChangePolicy& policy,
                                    const std::optional<Checkpoint>& start) {
  SchemaGate gate(policy);
  if (!start) return gate;
  const auto blob = start->blobs.find(std::string(ShapeMemory::kBlobName));
  if (blob == start->blobs.end()) return gate;
  const std::vector<Shapes> tables = LEVADA_TRY(ShapeMemory::Read(*blob->second));
  for (const Shapes& shapes : tables) gate.tables_.emplace(shapes.source->name, shapes);
  return gate;
}

Result<ChangeBatch> SchemaGate::Pass(ChangeBatch batch) {
  Output output(std::move(batch.tables));
  for (Entry& entry : batch.entries) {
    if (auto* run = std::get_if<RowRun>(&entry)) {
      LEVADA_TRY(Admit(std::move(*run), output));
    } else if (auto* truncate = std::get_if<Truncate>(&entry)) {
      LEVADA_TRY(Admit(std::move(*truncate), output));
    } else if (auto* change = std::get_if<ChangePtr>(&entry)) {
      LEVADA_TRY((*change)->dropped ? AdmitDrop(**change, output) : Admit(std::move(*change), output));
    } else {
      output.Add(std::move(entry));
    }
  }
  return std::move(output).Finish();
}

std::shared_ptr<const ShapeMemory> SchemaGate::Memory() {
  if (!memory_) {
    memory_ = std::make_shared<const ShapeMemory>(std::ranges::to<std::vector>(std::views::values(tables_)));
  }
  return memory_;
}

Result<void> SchemaGate::Admit(RowRun run, Output& output) {
  const SchemaPtr& schema = output.SchemaOf(run);
  const auto known = tables_.find(schema->name);
  if (IsCascade(run.op)) {
    if (known != tables_.end()) LEVADA_TRY(CheckCascade(*schema, *known->second.kept));
    return output.AddRows(std::move(run), schema);
  }
  if (known != tables_.end() && known->second.source == schema) {
    return output.AddRows(std::move(run), known->second.kept);
  }
  const Shapes shapes = LEVADA_TRY(Advance(schema->name, schema, {}, nullptr));
  return output.AddRows(std::move(run), shapes.kept);
}

Result<void> SchemaGate::Admit(Truncate truncate, Output& output) const {
  if (!PrecedesCopy(truncate)) {
    LEVADA_TRY(CheckForStop(truncate.table, std::array{Difference{ChangeKind::kTruncate}}, &truncate.origin));
    if (policy_->Withholds(ChangeKind::kTruncate)) return {};
  }
  output.Add(std::move(truncate));
  return {};
}

Result<void> SchemaGate::Admit(ChangePtr change, Output& output) {
  if (!change->after) {  // The rows will show what it did.
    if (!policy_->reshapes()) output.Add(std::move(change));
    return {};
  }
  const TableName& name = change->before ? change->before->name : change->table;
  if (change->before) tables_.try_emplace(name, change->before, change->before);
  const auto known = tables_.find(name);
  const Shapes before = known == tables_.end() ? Shapes() : known->second;
  const Renames renames = policy_->splits_renames() ? Renames() : change->renamed_columns;
  const Shapes after = LEVADA_TRY(Advance(name, change->after, renames, &change->origin));

  const bool was_in_step =
      !before.kept || (change->before && before.kept->columns == change->before->columns);
  if (!policy_->reshapes() || (was_in_step && after.kept == after.source)) {
    output.Add(std::move(change));
  } else if (after.kept != before.kept) {
    // The statement would do to the sink what the policy withholds.
    SchemaChange partial{change->table, before.kept, after.kept, false, {}, "", change->origin};
    if (!policy_->Withholds(ChangeKind::kRenameColumn)) partial.renamed_columns.assign_range(renames);
    output.Add(std::make_shared<const SchemaChange>(std::move(partial)));
  }
  return {};
}

Result<void> SchemaGate::AdmitDrop(const SchemaChange& drop, Output& output) {
  LEVADA_TRY(CheckForStop(drop.table, std::array{Difference{ChangeKind::kDropTable}}, &drop.origin));
  if (policy_->Withholds(ChangeKind::kDropTable)) return {};
  SchemaChange followed = drop;
  if (const auto known = tables_.extract(drop.table)) followed.before = known.mapped().kept;
  memory_.reset();
  output.Add(std::make_shared<const SchemaChange>(std::move(followed)));
  return {};
}

Result<Shapes> SchemaGate::Advance(const TableName& name, const SchemaPtr& source, Renames renames,
                                   const Origin* origin) {
  Shapes shapes{source, source};
  if (const auto known = tables_.extract(name)) {
    const std::vector<Difference> differences = Differences(*known.mapped().source, *source, renames);
    LEVADA_TRY(CheckForStop(name, differences, origin));
    shapes.kept = LEVADA_TRY(Evolve(known.mapped().kept, source, differences, *policy_)
                                 .While("{} changed{}", name, Where(origin)));
  }
  memory_.reset();
  return tables_[source->name] = shapes;
}

Result<void> SchemaGate::CheckForStop(const TableName& name, std::span<const Difference> differences,
                                      const Origin* origin) const {
  const auto stops = [this](const Difference& difference) { return policy_->StopsAt(difference.kind); };
  if (std::ranges::none_of(differences, stops)) return {};

  const std::string change =
      fmt::format("{} changed{}: {}", name, Where(origin), fmt::join(differences, ", "));
  // A restart meets the same change at the same place, and so gives it the same name.
  const std::string change_name = Blob::Make(change)->hash.substr(0, kDigitsInChangeName);
  if (std::ranges::contains(policy_->accepted, change_name)) return {};
  std::vector<std::string> accepted = policy_->accepted;
  accepted.push_back(change_name);
  return Fail(ErrorKind::kConfig, "{}; schema_changes=stop, so nothing from there on was delivered", change)
      .Hint("once the destination is ready for it, run again with --set accept_changes={}",
            fmt::join(accepted, ","));
}

}  // namespace levada
