#include "formats/canal/selection.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <array>
#include <utility>

#include "formats/record_parts.h"
#include "model/cascade.h"

namespace levada::canal {
namespace {

using Item = Selection::Item;

Result<std::vector<std::size_t>> KeptColumns(const TableSchema& schema, const EntryOptions& options) {
  const auto included = LEVADA_TRY(options.include_fields.Listed(schema));
  const auto excluded = LEVADA_TRY(options.exclude_fields.Listed(schema));
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < schema.columns.size(); ++i) {
    if (included ? (*included)[i] : !excluded || !(*excluded)[i]) kept.push_back(i);
  }
  return kept;
}

SchemaPtr Narrow(const TableSchema& schema, std::span<const std::size_t> positions) {
  std::vector<Column> columns;
  std::vector<std::size_t> key;
  for (const std::size_t position : positions) {
    if (std::ranges::contains(schema.key, position)) key.push_back(columns.size());
    columns.push_back(schema.columns[position]);
  }
  return TableSchema::Make(schema.name, std::move(columns), std::move(key));
}

TableRows Narrow(const TableRows& rows, const SchemaPtr& schema, std::span<const std::size_t> positions) {
  TableRows narrowed{.schema = schema};
  arrow::ArrayDataVector arrays;
  for (const std::size_t position : positions) {
    arrays.push_back(rows.images->column_data()[position]);
    if (!rows.notes.empty()) narrowed.notes.push_back(rows.notes[position]);
  }
  narrowed.images =
      arrow::RecordBatch::Make(schema->arrow_schema, rows.images->num_rows(), std::move(arrays));
  return narrowed;
}

/// Cascades and transforms cut an event's rows into several runs.
bool Continues(const RowRun& run, const Item& item) {
  return item.kind == EntryKind::kRows && run.first_row > 0 && run.op == item.run->op &&
         run.table == item.run->table && run.origin.offset == item.origin->offset &&
         run.first_image == item.run->first_image + ((item.first + item.count) * ImagesPerChange(run.op));
}

/// An online schema change altered a copy of the table, and a route may have given it another name.
void NameOwnTable(const TableName& table, Query& query) {
  const std::optional<Ddl> ddl = Classify(query.sql, table.database);
  if (!ddl || ddl->subject.empty() || ddl->names.size() > 1 || ddl->names.front() == table) return;
  query.sql.replace(ddl->subject.data() - query.sql.data(), ddl->subject.size(), Quoted(table));
}

}  // namespace

Selector::Plan::Plan(const TableSchema& schema, const EntryOptions& options)
    : passes(options.tables.Passes(schema.name)) {
  Result<std::vector<std::size_t>> kept = KeptColumns(schema, options);
  if (!kept) {
    passes = std::move(kept).error();
    return;
  }
  positions = std::move(*kept);
  if (positions.size() < schema.columns.size()) narrowed = Narrow(schema, positions);
}

/// Goes through one batch.
class Selector::Walk {
 public:
  Walk(const Selector& selector, const ChangeBatch& batch)
      : selector_(selector), options_(selector.options_), batch_(batch), passes_(batch.tables.size()) {
    selection_.tables.resize(batch.tables.size());
    items_.reserve(batch.entries.size());
  }

  Result<Selection> Run() && {
    for (; entry_ < batch_.entries.size(); ++entry_) {
      const Entry& entry = batch_.entries[entry_];
      const auto* run = std::get_if<RowRun>(&entry);
      if (run == nullptr || run->op != Op::kRead) EndCopy();
      LEVADA_TRY(std::visit([this](const auto& part) { return Take(part); }, entry));
    }
    EndCopy();
    return std::move(selection_);
  }

 private:
  Result<void> Take(const RowRun& run) {
    if (Omits(run.op) || run.changes == 0 || !LEVADA_TRY(Passes(run.table))) return {};
    LEVADA_CHECK(run.first_image + (std::size_t{run.changes} * ImagesPerChange(run.op)) <=
                 batch_.tables[run.table].size());
    if (run.op != Op::kRead) {
      if (!items_.empty() && Continues(run, items_.back())) {
        items_.back().count += run.changes;
      } else {
        items_.push_back({EntryKind::kRows, entry_, &run.origin, &run, 0, run.changes});
      }
      return {};
    }
    if (!std::exchange(copying_, true)) AddMarker(EntryKind::kBegin, entry_, run.origin);
    for (std::uint32_t first = 0; first < run.changes; first += parts::kCopiedRowsInGroup) {
      const std::uint32_t count = std::min(parts::kCopiedRowsInGroup, run.changes - first);
      items_.push_back({EntryKind::kRows, entry_, &run.origin, &run, first, count});
    }
    return {};
  }

  Result<void> Take(const Begin& begin) {
    AddMarker(EntryKind::kBegin, entry_, begin.origin);
    return {};
  }

  Result<void> Take(const Commit& commit) {
    if (!items_.empty() && items_.back().kind == EntryKind::kBegin) {
      items_.pop_back();
    } else {
      AddMarker(EntryKind::kEnd, entry_, commit.origin);
    }
    if (const auto& transaction = commit.origin.transaction; transaction && !transaction->xa_id.empty()) {
      Add(Query::OfXaCommit(*transaction), commit.origin);
    }
    return {};
  }

  Result<void> Take(const std::shared_ptr<const Statement>& statement) {
    if (statement->quotes_rows) {
      if (options_.omit.dml) return {};
      for (const TableName& name : statement->tables) {
        const bool hides_columns =
            options_.include_fields.MayName(name) || options_.exclude_fields.MayName(name);
        if (hides_columns || !LEVADA_TRY(options_.tables.Passes(name))) return {};
      }
      Add(Query::OfRowChange(*statement), statement->origin);
      return {};
    }
    const std::optional<Ddl> ddl = Classify(statement->text, statement->default_database);
    if (!ddl) return {};
    last_ddl_ = &statement->origin;
    const bool wanted =
        ddl->type == EventType::kQuery ? !options_.omit.dcl : LEVADA_TRY(AnyPasses(ddl->names));
    if (wanted && !options_.omit.ddl) Add(Query::OfDdl(*statement, *ddl), statement->origin);
    return {};
  }

  Result<void> Take(const Truncate& truncate) {
    if (IsDealtWith(truncate.origin) || !LEVADA_TRY(options_.tables.Passes(truncate.table))) return {};
    Add(Query::Of(truncate), truncate.origin);
    return {};
  }

  Result<void> Take(const std::shared_ptr<const SchemaChange>& change) {
    const std::array names{change->table, change->before ? change->before->name : change->table};
    if (IsDealtWith(change->origin) || !LEVADA_TRY(AnyPasses(names))) return {};
    Query query = Query::Of(*change);
    NameOwnTable(change->table, query);
    Add(std::move(query), change->origin);
    return {};
  }

  /// Whether DDL is omitted, or the statement at `origin` has spoken for what it did.
  [[nodiscard]] bool IsDealtWith(const Origin& origin) const {
    return options_.omit.ddl || (last_ddl_ != nullptr && origin.length != 0 &&
                                 last_ddl_->offset == origin.offset && last_ddl_->log == origin.log);
  }

  [[nodiscard]] bool Omits(Op op) const {
    if (IsCascade(op)) return true;
    if (op == Op::kUpdate) return options_.omit.updates;
    return op == Op::kDelete ? options_.omit.deletes : options_.omit.inserts;
  }

  Result<bool> Passes(std::uint32_t table) {
    LEVADA_CHECK(table < passes_.size());
    if (passes_[table]) return *passes_[table];
    const TableRows& rows = batch_.tables[table];
    const Plan& plan = selector_.plans_.Get(rows.schema, options_);
    passes_[table] = LEVADA_TRY(plan.passes);
    selection_.tables[table] = {plan.narrowed ? Narrow(rows, plan.narrowed, plan.positions) : rows,
                                plan.positions};
    return *passes_[table];
  }

  [[nodiscard]] Result<bool> AnyPasses(std::span<const TableName> names) const {
    for (const TableName& name : names) {
      if (LEVADA_TRY(options_.tables.Passes(name))) return true;
    }
    return false;
  }

  void Add(Query query, const Origin& origin) {
    const bool of_table = query.is_ddl && query.type != EventType::kQuery;
    items_.push_back({.kind = of_table ? EntryKind::kDdl : EntryKind::kQuery,
                      .entry = entry_,
                      .origin = &origin,
                      .query = std::make_unique<const Query>(std::move(query))});
  }

  void AddMarker(EntryKind kind, std::uint32_t entry, const Origin& origin) {
    if (!options_.omit.transactions) items_.push_back({.kind = kind, .entry = entry, .origin = &origin});
  }

  /// Copied rows stand in a transaction of their own, since many clients apply rows only at an end.
  void EndCopy() {
    if (std::exchange(copying_, false))
      AddMarker(EntryKind::kEnd, items_.back().entry, *items_.back().origin);
  }

  const Selector& selector_;
  const EntryOptions& options_;
  const ChangeBatch& batch_;
  Selection selection_;
  std::vector<Item>& items_ = selection_.items;
  std::vector<std::optional<bool>> passes_;  ///< By table.
  std::uint32_t entry_ = 0;
  const Origin* last_ddl_ = nullptr;
  bool copying_ = false;
};

Result<Selection> Selector::Select(const ChangeBatch& batch) const { return Walk(*this, batch).Run(); }

}  // namespace levada::canal
