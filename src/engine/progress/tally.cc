#include "engine/progress/tally.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <string>

#include "engine/progress/bounds.h"

namespace levada::progress {
namespace {

ProgressReport::Operation OperationOf(Op op) {
  switch (op) {
    case Op::kRead:
      return ProgressReport::kRead;
    case Op::kCreate:
      return ProgressReport::kCreate;
    case Op::kUpdate:
      return ProgressReport::kUpdate;
    case Op::kDelete:
      return ProgressReport::kDelete;
    case Op::kCascadeDelete:
    case Op::kCascadeUpdate:
    case Op::kCascadeSetNull:
      return ProgressReport::kCascade;
  }
  std::unreachable();
}

Time MadeAt(const Origin& origin, Time unless_known) {
  if (origin.transaction && origin.transaction->commit_time) return *origin.transaction->commit_time;
  // A message may claim any time, and far ones do not fit the clock.
  const auto latest = std::chrono::floor<Instant::duration>(unless_known);
  return origin.time <= Instant() || origin.time > latest ? unless_known : Time(origin.time);
}

/// A copy announces a table that has not changed, so that a sink makes it even if it is empty.
bool OnlyAnnounces(const SchemaChange& change) {
  return change.statement.empty() && !change.before && !change.dropped;
}

const Column* Find(const TableSchema& schema, std::string_view name) {
  const auto column = std::ranges::find(schema.columns, name, &Column::name);
  return column == schema.columns.end() ? nullptr : &*column;
}

std::string Summarise(const SchemaChange& change) {
  if (change.dropped) return "dropped the table";
  if (!change.after) return "changed the table";
  if (!change.before) return "created the table";

  using Rename = std::pair<std::string, std::string>;
  const auto& renames = change.renamed_columns;
  std::vector<std::string> parts;
  if (change.before->name != change.after->name)
    parts.push_back(fmt::format("renamed from {}", change.before->name));
  for (const auto& [from, to] : renames) parts.push_back(fmt::format("renamed {} to {}", from, to));
  for (const Column& column : change.after->columns) {
    if (std::ranges::contains(renames, column.name, &Rename::second)) continue;
    const Column* old = Find(*change.before, column.name);
    if (old == nullptr) {
      parts.push_back("added " + column.name);
    } else if (*old != column) {
      parts.push_back("changed " + column.name);
    }
  }
  for (const Column& column : change.before->columns) {
    if (!Find(*change.after, column.name) && !std::ranges::contains(renames, column.name, &Rename::first))
      parts.push_back("dropped " + column.name);
  }
  return parts.empty() ? "changed the table" : Cut(fmt::to_string(fmt::join(parts, "; ")), kShortText);
}

}  // namespace

std::uint64_t CountRows(const ChangeBatch& batch) {
  std::uint64_t rows = 0;
  for (const Entry& entry : batch.entries) {
    if (const auto* run = std::get_if<RowRun>(&entry)) rows += run->changes;
  }
  return rows;
}

void Tally::CountRead(const ChangeBatch& batch) {
  const Origin* first = nullptr;
  const Origin* last = nullptr;
  for (const Entry& entry : batch.entries) {
    if (const auto* run = std::get_if<RowRun>(&entry)) {
      read[OperationOf(run->op)] += run->changes;
      rows += run->changes;
      if (run->op == Op::kRead && run->table < batch.tables.size()) {
        const SchemaPtr& schema = batch.tables[run->table].schema;
        if (copied.empty() || copied.back().first != schema) copied.emplace_back(schema, 0);
        copied.back().second += run->changes;
      }
      last = &run->origin;
      if (first == nullptr) first = last;
    } else if (const auto* held = std::get_if<std::shared_ptr<const SchemaChange>>(&entry)) {
      const SchemaChange& change = **held;
      if (OnlyAnnounces(change)) continue;
      ++schema_changes;
      Remember(recent_schema_changes, {.time = MadeAt(change.origin, emitted),
                                       .table = Cut(format_as(change.table), kShortText),
                                       .summary = Summarise(change),
                                       .statement = Cut(change.statement, kShortText)});
    }
  }
  read[ProgressReport::kRead] += batch.rejects.size();
  if (first == nullptr) return;
  first_change = MadeAt(*first, emitted);
  last_change = MadeAt(*last, emitted);
}

void Tally::CountChanged(const ChangeBatch& batch) {
  const std::uint64_t took = std::exchange(rows, CountRows(batch));
  const std::uint64_t gave = rows + batch.rejects.size();
  if (gave > took) added += gave - took;
  if (gave < took) filtered += took - gave;
}

void Tally::CountRejects(const ChangeBatch& batch, bool with_bytes) {
  rejected += batch.rejects.size();
  for (const Reject& reject : std::span(batch.rejects).last(std::min(batch.rejects.size(), kMostListed))) {
    Remember(recent_letters,
             {.time = emitted,
              .reason = Cut(reject.reason, kShortText),
              .origin = reject.log ? Cut(*reject.log, kShortText) : "",
              .offset = reject.offset,
              .record = with_bytes ? std::optional(Cut(reject.bytes, kShortText)) : std::nullopt});
  }
}

}  // namespace levada::progress
