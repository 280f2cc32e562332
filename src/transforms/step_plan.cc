#include "transforms/step_plan.h"

#include <algorithm>

#include "model/records.h"
#include "transforms/columns.h"

namespace levada::transforms {
namespace {

/// `key` under its new names, and whether its two ends still hold the same values.
std::pair<ForeignKey, bool> Follow(const Step& step, const TableSchema& schema, ForeignKey key) {
  bool holds = true;
  for (std::size_t i = 0; i < std::min(key.columns.size(), key.parent_columns.size()); ++i) {
    const Fate child = step.FateIn(schema, key.columns[i]);
    const Fate parent = step.FateAt(key.parent, key.parent_columns[i]);
    holds = holds && child.joinable() && child.effect == parent.effect;
    key.columns[i] = child.name;
    key.parent_columns[i] = parent.name;
  }
  return {std::move(key), holds};
}

Result<std::vector<std::size_t>> FollowKey(const Step& step, const TableSchema& schema,
                                           std::span<const Column> output) {
  std::vector<std::string> names;
  for (const std::size_t column : schema.key) {
    const std::string& name = schema.columns[column].name;
    Fate fate = step.FateIn(schema, name);
    if (fate.effect == Fate::Effect::kLost) {
      return Fail(ErrorKind::kConfig, "the key's column {} is not passed on as it is", name)
          .Hint("keep or hash it, or give this step another `key`; `key: []` means none");
    }
    names.push_back(std::move(fate.name));
  }
  return KeyOf(output, names);
}

/// Null if `made` says nothing new, so that later steps and the sink keep their plans for `schema`.
SchemaPtr IfDifferent(SchemaPtr made, const TableSchema& schema) {
  return SameShape(*made, schema) ? nullptr : std::move(made);
}

/// A record's body stays its body when a step computes it anew.
void KeepBody(const TableSchema& schema, std::vector<Column>& output) {
  const auto body = records::FindBody(schema);
  if (!body || std::ranges::any_of(output, &Column::is_body)) return;
  const auto made = std::ranges::find(output, schema.columns[*body].name, &Column::name);
  if (made != output.end()) made->is_body = made->type == ValueType::kBytes || made->type == ValueType::kText;
}

TablePlan PassOn(const TableSchema& schema) { return TablePlan::Carrying(Layout::Of(schema)); }

}  // namespace

TablePlan TablePlan::Carrying(Layout layout) {
  return {std::move(layout.columns), [sources = std::move(layout.sources)](
                                         const TableRows& rows, Runs /*runs*/, const SchemaPtr& output) {
            return Transformed{Combine(rows, {}, sources, output)};
          }};
}

TablePlan Step::CompilePart(const TableSchema& schema) const {
  Layout layout = Layout::Of(schema);
  for (Column& column : layout.columns) column.name = FateIn(schema, column.name).name;
  return TablePlan::Carrying(std::move(layout));
}

Result<StepPlan> PlanRows(const Step& step, const TableSchema& schema) {
  std::vector<ForeignKey> foreign_keys;
  for (const ForeignKey& key : schema.foreign_keys) {
    if (auto [followed, holds] = Follow(step, schema, key); holds)
      foreign_keys.push_back(std::move(followed));
  }
  const bool touched = step.Touches(schema);
  if (!touched && foreign_keys == schema.foreign_keys) return StepPlan{};

  TablePlan plan = touched ? LEVADA_TRY(step.Compile(schema)) : PassOn(schema);
  LEVADA_TRY(CheckNames(plan.columns));
  KeepBody(schema, plan.columns);
  const bool chosen = step.scope.key() && step.scope.Selects(schema.name);
  std::vector<std::size_t> key =
      LEVADA_TRY(chosen ? KeyOf(plan.columns, *step.scope.key()) : FollowKey(step, schema, plan.columns));
  SchemaPtr output =
      TableSchema::Make(schema.name, std::move(plan.columns), std::move(key), std::move(foreign_keys));
  return StepPlan{.apply = std::move(plan.apply),
                  .output = IfDifferent(std::move(output), schema),
                  .inherits_key = !chosen && !schema.key.empty()};
}

Result<StepPlan> PlanCascade(const Step& step, const TableSchema& schema) {
  StepPlan planned;
  for (const Column& column : schema.columns) {
    const Fate fate = step.FateIn(schema, column.name);
    if (!fate.joinable()) {
      return Fail(ErrorKind::kConfig, "a cascade finds its rows by {}, which is not passed on as it is",
                  column.name)
          .Hint("keep or hash that column");
    }
    if (fate.read) planned.read_column = column.name;
  }
  std::vector<ForeignKey> foreign_keys;
  for (const ForeignKey& key : schema.foreign_keys) {
    // A cascade's values are the parent's, and show even when no child has them.
    for (const std::string& column : key.parent_columns) {
      if (step.FateAt(key.parent, column).effect != Fate::Effect::kLost) continue;
      return Fail(ErrorKind::kConfig, "a cascade would show the hidden column {}.{}", key.parent, column)
          .Hint("keep or hash that column");
    }
    foreign_keys.push_back(Follow(step, schema, key).first);
  }
  TablePlan plan = step.CompilePart(schema);
  planned.apply = std::move(plan.apply);
  planned.output = IfDifferent(
      TableSchema::Make(schema.name, std::move(plan.columns), {}, std::move(foreign_keys)), schema);
  return planned;
}

Result<void> CheckStaysHidden(const Step& step, const SchemaChange& change) {
  if (change.dropped) return {};
  const TableName& former_table = change.before ? change.before->name : change.table;
  NamedTexts names = change.renamed_columns;
  if (former_table != change.table) {
    for (const Column& column : change.before->columns) {
      if (!std::ranges::contains(names, column.name, &NamedTexts::value_type::first)) {
        names.emplace_back(column.name, column.name);
      }
    }
  }
  for (const auto& [former, present] : names) {
    if (!step.FateAt(former_table, former).hidden() || step.FateAt(change.table, present).hidden()) continue;
    return Fail(ErrorKind::kConfig, "the hidden column {}.{} became {}.{}, which would be shown",
                former_table, former, change.table, present)
        .Hint("make the step cover both names, with `optional: true` for columns");
  }
  return {};
}

}  // namespace levada::transforms
