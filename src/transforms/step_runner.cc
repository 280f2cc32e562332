#include <algorithm>
#include <utility>

#include "formats/plan_cache.h"
#include "model/cascade.h"
#include "transforms/statements.h"
#include "transforms/step.h"
#include "transforms/step_plan.h"

namespace levada::transforms {
namespace {

struct CachedPlan {
  CachedPlan(const TableSchema& schema, const Step& step, bool cascade)
      : plan(cascade ? PlanCascade(step, schema) : PlanRows(step, schema)) {}

  Result<StepPlan> plan;
};

class StepRunner final : public Transform {
 public:
  StepRunner(std::unique_ptr<const Step> step, std::string label)
      : step_(std::move(step)), label_(std::move(label)) {}

  Result<ChangeBatch> Apply(ChangeBatch batch) const override {
    const std::vector<std::vector<const RowRun*>> runs = RunsByTable(batch);
    // A table that no run names is left out, since it still holds what the step hides.
    std::vector<Transformed> tables;
    std::vector<std::uint32_t> new_index(batch.tables.size());
    for (std::size_t i = 0; i < batch.tables.size(); ++i) {
      if (runs[i].empty()) continue;
      const TableRows& rows = batch.tables[i];
      new_index[i] = static_cast<std::uint32_t>(tables.size());
      tables.push_back(LEVADA_TRY(ApplyToTable(rows, runs[i]).While("{} on {}", label_, rows.schema->name)));
    }

    ChangeBatch result;
    result.entries.reserve(batch.entries.size());
    for (Entry& entry : batch.entries) {
      if (auto* run = std::get_if<RowRun>(&entry)) {
        run->table = new_index[run->table];
        if (const Transformed& table = tables[run->table]; !table.yields.empty()) {
          LEVADA_TRY(
              AppendYields(*run, table, result.entries).While("{} on {}", label_, table.rows.schema->name));
          continue;
        }
      } else if (auto* change = std::get_if<std::shared_ptr<const SchemaChange>>(&entry)) {
        const auto logged = *change;
        *change = LEVADA_TRY(ApplyToChange(*logged).While("{}", label_));
        if (!*change || (*change)->statement != logged->statement)
          DropStatementAt(logged->origin, result.entries);
        if (!*change) continue;
      } else if (const Statement* statement = AsStatement(entry);
                 statement != nullptr && statement->quotes_rows) {
        continue;
      }
      result.entries.push_back(std::move(entry));
    }
    for (Transformed& table : tables) {
      result.tables.push_back(std::move(table.rows));
      for (Reject& reject : table.rejects) {
        reject.reason = fmt::format("{}: {}", label_, reject.reason);
        result.rejects.push_back(std::move(reject));
      }
    }
    return result;
  }

  [[nodiscard]] bool masks() const override { return step_->masks(); }

 private:
  Result<Transformed> ApplyToTable(const TableRows& rows, Runs runs) const {
    const bool cascade = IsCascade(runs.front()->op);
    const Result<StepPlan>& plan =
        (cascade ? cascade_plans_ : row_plans_).Get(rows.schema, *step_, cascade).plan;
    if (!plan) return plan.error();
    if (!plan->apply) return Transformed{rows};

    const auto updates = [](const RowRun* run) { return run->op != Op::kCascadeDelete; };
    if (plan->read_column && std::ranges::any_of(runs, updates)) {
      return Fail(ErrorKind::kConfig,
                  "a cascade changed {}, which this step reads, in rows that it never sees",
                  *plan->read_column)
          .Hint("do without that column, or have the application update those rows itself");
    }
    Transformed transformed = LEVADA_TRY(plan->apply(rows, runs, plan->output ? plan->output : rows.schema));
    const auto repeats = [](Yield yield) { return yield.count > 1; };
    if (plan->inherits_key && std::ranges::any_of(transformed.yields, repeats)) {
      return Fail(ErrorKind::kConfig, "one row became several, which have the same key")
          .Hint("give this step a `key` that tells them apart; `key: []` means none");
    }
    return transformed;
  }

  /// Null if the shape is not known. One that the step cannot work on is an error only once it has rows.
  SchemaPtr OutputFor(const SchemaPtr& schema) const {
    if (!schema) return nullptr;
    const Result<StepPlan>& plan = row_plans_.Get(schema, *step_, false).plan;
    if (!plan) return nullptr;
    return plan->output ? plan->output : schema;
  }

  /// Null if nothing of `change` shows in the output.
  Result<std::shared_ptr<const SchemaChange>> ApplyToChange(const SchemaChange& change) const {
    LEVADA_TRY(CheckStaysHidden(*step_, change));
    SchemaChange result = change;
    result.before = OutputFor(change.before);
    result.after = OutputFor(change.after);
    result.renamed_columns.clear();
    for (const auto& [former, present] : change.renamed_columns) {
      const Fate from = step_->FateAt(change.table, former);
      const Fate to = step_->FateAt(change.table, present);
      const auto has = [](const SchemaPtr& schema, const Fate& fate) {
        return schema ? std::ranges::contains(schema->columns, fate.name, &Column::name) : fate.joinable();
      };
      if (from.name != to.name && has(result.before, from) && has(result.after, to)) {
        result.renamed_columns.emplace_back(from.name, to.name);
      }
    }
    const bool reshaped = result.before != change.before || result.after != change.after;
    const bool unknown = !change.after && !change.dropped && step_->scope.Selects(change.table);
    if (reshaped || unknown) result.statement.clear();
    if (reshaped && result.before && result.after && result.renamed_columns.empty() &&
        SameShape(*result.before, *result.after)) {
      return std::shared_ptr<const SchemaChange>();
    }
    return std::make_shared<const SchemaChange>(std::move(result));
  }

  std::unique_ptr<const Step> step_;
  std::string label_;
  mutable PlanCache<CachedPlan> row_plans_;
  mutable PlanCache<CachedPlan> cascade_plans_;
};

}  // namespace

std::unique_ptr<Transform> MakeStepRunner(std::unique_ptr<const Step> step, std::string label) {
  return std::make_unique<StepRunner>(std::move(step), std::move(label));
}

}  // namespace levada::transforms
