#include "connectors/mysql/capture/cascades.h"

#include <algorithm>
#include <functional>

#include "connectors/mysql/copy/overlay.h"
#include "model/cell.h"

namespace levada::mysql {
namespace {

ReferentialAction ActionOn(Op cause, const ForeignKey& key) {
  return cause == Op::kDelete ? key.on_delete : key.on_update;
}

/// What an action is to the child's own children.
Op EffectOf(Op cause, const ForeignKey& key) {
  return cause == Op::kDelete && key.on_delete == ReferentialAction::kCascade ? Op::kDelete : Op::kUpdate;
}

bool Overlap(const TableDef& table, const std::vector<std::string>& a, const std::vector<std::string>& b) {
  const auto index = [&](const std::string& column) { return table.ColumnIndex(column); };
  return std::ranges::find_first_of(a, b, {}, index, index) != a.end();
}

class Planner {
 public:
  Planner(SchemaTracker& tracker, LogPoint point) : tracker_(&tracker), point_(point) {}

  Result<Cascades> Plan(const TableDefPtr& parent) {
    for (const auto& [child, key] : LEVADA_TRY(KeysTo(parent->name))) {
      for (const Op cause : {Op::kDelete, Op::kUpdate}) {
        if (ActionOn(cause, *key) != ReferentialAction::kNone)
          LEVADA_TRY(AddAction(parent, child, *key, cause));
      }
    }
    return std::move(planned_);
  }

 private:
  using ChildKey = std::pair<TableDefPtr, const ForeignKey*>;

  Result<std::vector<ChildKey>> KeysTo(const TableName& parent) {
    std::vector<ChildKey> keys;
    for (const TableName& name : tracker_->PossibleChildren(parent)) {
      if (!tracker_->IsCaptured(name) && CapturedDescendants(*tracker_, name).empty()) continue;
      const Definition child = LEVADA_TRY(tracker_->Define(name, point_));
      if (!child.table) {
        if (!child.absent) planned_.unknown.emplace_back(name, child.doubt);
        continue;
      }
      for (const ForeignKey& key : child.table->foreign_keys) {
        if (key.parent == parent) keys.emplace_back(child.table, &key);
      }
    }
    return keys;
  }

  Result<void> AddAction(const TableDefPtr& parent, const TableDefPtr& child, const ForeignKey& key,
                         Op cause) {
    Cascade cascade{.cause = cause, .op = cause == Op::kDelete ? Op::kCascadeDelete : Op::kCascadeUpdate};
    if (ActionOn(cause, key) == ReferentialAction::kSetNull) cascade.op = Op::kCascadeSetNull;
    const SchemaPtr parent_schema = tracker_->SchemaOf(parent);
    std::vector<Column> columns;
    for (std::size_t i = 0; i < key.columns.size(); ++i) {
      const auto from =
          i < key.parent_columns.size() ? parent->ColumnIndex(key.parent_columns[i]) : std::nullopt;
      const auto to = child->ColumnIndex(key.columns[i]);
      if (!from || !to) return {};  // Made with foreign_key_checks off, and matches nothing.
      cascade.parent_columns.push_back(*from);
      columns.push_back(parent_schema->columns[*from]);
      columns.back().name = child->columns[*to].name;
    }
    if (tracker_->IsCaptured(child->name))
      cascade.schema = TableSchema::Make(child->name, std::move(columns), {}, {key});

    std::set<std::pair<const ForeignKey*, Op>> followed;
    LEVADA_TRY(Follow({child, &key}, cause, std::nullopt, followed, cascade.reach));
    if (!cascade.reach.empty()) planned_.actions.push_back(std::move(cascade));
    return {};
  }

  /// Adds the captured tables that `edge` reaches. Each key is followed once, which ends cycles.
  Result<void> Follow(const ChildKey& edge, Op cause, const std::optional<TableName>& through,
                      std::set<std::pair<const ForeignKey*, Op>>& followed, std::vector<Reached>& reach) {
    const auto& [table, key] = edge;
    const Op effect = EffectOf(cause, *key);
    const KeyDef* row_key = table->RowKey();
    const Reached reached{
        table->name, through,
        effect == Op::kUpdate && row_key != nullptr && Overlap(*table, row_key->columns, key->columns)};
    if (tracker_->IsCaptured(table->name) && !std::ranges::contains(reach, reached)) reach.push_back(reached);
    if (!followed.emplace(key, cause).second) return {};

    for (const ChildKey& next : LEVADA_TRY(KeysTo(table->name))) {
      const bool affected =
          effect == Op::kDelete || Overlap(*table, key->columns, next.second->parent_columns);
      if (affected && ActionOn(effect, *next.second) != ReferentialAction::kNone) {
        LEVADA_TRY(Follow(next, effect, table->name, followed, reach));
      }
    }
    return {};
  }

  SchemaTracker* tracker_;
  LogPoint point_;
  Cascades planned_;
};

Result<bool> SetsOff(const Cascade& cascade, const TableRows& rows, std::size_t image) {
  bool changes = cascade.cause == Op::kDelete;
  const Column* unknown = nullptr;
  for (const std::size_t column : cascade.parent_columns) {
    const Cell before = CellAt(rows, image, column);
    if (before == Cell(Note())) return false;  // No row refers to a NULL.
    if (IsAbsent(before)) unknown = &rows.schema->columns[column];
    if (cascade.cause == Op::kUpdate) {
      const Cell after = CellAt(rows, image + 1, column);
      changes = changes || (!IsAbsent(after) && after != before);
    }
  }
  if (!changes || unknown == nullptr) return changes;
  return Fail(ErrorKind::kBadData,
              "a change to {} cascades to {}, but its image lacks the column {} that says to which rows",
              rows.schema->name, cascade.reach.front().table, unknown->name)
      .Hint("SET GLOBAL binlog_row_image = FULL");
}

}  // namespace

std::vector<TableName> CapturedDescendants(const SchemaTracker& tracker, const TableName& parent) {
  std::set<TableName> seen;
  for (std::vector<TableName> waiting{parent}; !waiting.empty();) {
    const std::set<TableName> children = tracker.PossibleChildren(waiting.back());
    waiting.pop_back();
    for (const TableName& child : children) {
      if (seen.insert(child).second) waiting.push_back(child);
    }
  }
  std::erase_if(seen, [&](const TableName& name) { return !tracker.IsCaptured(name); });
  return {seen.begin(), seen.end()};
}

Result<Cascades> PlanCascades(SchemaTracker& tracker, const TableDefPtr& parent, LogPoint point) {
  return Planner(tracker, point).Plan(parent);
}

std::vector<std::uint32_t> AddCascadeTables(std::uint32_t parent, std::span<const Cascade> cascades,
                                            ChangeBatch& batch) {
  std::vector<std::uint32_t> tables;
  for (const Cascade& cascade : cascades) {
    tables.push_back(static_cast<std::uint32_t>(batch.tables.size()));
    if (cascade.schema)
      batch.tables.push_back(SelectColumns(batch.tables[parent], cascade.parent_columns, cascade.schema));
  }
  return tables;
}

Result<std::vector<bool>> AppendWithCascades(const RowRun& parent, std::span<const RowRun> passed,
                                             std::span<const Cascade> cascades,
                                             std::span<const std::uint32_t> tables, ChangeBatch& batch) {
  std::vector<bool> set_off(cascades.size());
  std::vector<RowRun> waiting(passed.rbegin(), passed.rend());
  const auto append_before = [&](std::uint32_t image) {
    while (!waiting.empty() && waiting.back().first_image < image) {
      RowRun& run = waiting.back();
      RowRun head = run;
      head.changes = std::min(run.changes, (image - run.first_image) / ImagesPerChange(run.op));
      run.first_image += head.changes * ImagesPerChange(run.op);
      run.first_row += head.changes;
      run.changes -= head.changes;
      head.ends_transaction = run.ends_transaction && run.changes == 0;
      batch.entries.emplace_back(std::move(head));
      if (run.changes == 0) waiting.pop_back();
    }
  };

  const std::uint32_t step = ImagesPerChange(parent.op);
  const std::uint32_t end = parent.first_image + (parent.changes * step);
  for (std::uint32_t image = parent.first_image; image < end; image += step) {
    for (std::size_t i = 0; i < cascades.size(); ++i) {
      if (cascades[i].cause != parent.op ||
          !LEVADA_TRY(SetsOff(cascades[i], batch.tables[parent.table], image)))
        continue;
      set_off[i] = true;
      if (!cascades[i].schema) continue;
      append_before(image + step);
      batch.entries.emplace_back(RowRun{cascades[i].op, tables[i], image, 1, parent.origin});
    }
  }
  append_before(end);
  return set_off;
}

std::vector<TableName> ParentsFirst(const std::vector<TableName>& tables, const Catalog& catalog) {
  std::set<TableName> unplaced(tables.begin(), tables.end());
  std::vector<TableName> ordered;
  const auto place = [&](this const auto& self, const TableName& name) -> void {
    if (unplaced.erase(name) == 0) return;
    if (const TableDefPtr table = catalog.Find(name)) {
      for (const ForeignKey& key : table->foreign_keys) self(key.parent);
    }
    ordered.push_back(name);
  };
  std::ranges::for_each(tables, place);
  return ordered;
}

}  // namespace levada::mysql
