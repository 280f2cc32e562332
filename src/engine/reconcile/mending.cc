#include "engine/reconcile/mending.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "engine/reconcile/destinations.h"

namespace levada::reconcile {
namespace {

constexpr std::size_t kParcelBytes = 512 << 10;

/// Packed, decoded and encoded.
constexpr std::size_t kCopiesOfRow = 4;

std::size_t WrappingOf(const Yardstick& yardstick, const SinkTraits& sink) {
  return sink.WrappingOf(yardstick.schema()->columns.size());
}

std::vector<const Mending*> ParentsFirst(std::span<const Mending> tables) {
  std::map<std::string, const Mending*> unseen;
  for (const Mending& table : tables) unseen[table.differences.place()] = &table;
  std::vector<const Mending*> sorted;
  const auto visit = [&](this const auto& self, const std::string& place) -> void {
    const auto table = unseen.extract(place);
    if (!table) return;
    const Differences& differences = table.mapped()->differences;
    for (const ForeignKey& key : differences.checked_keys) self(format_as(key.parent));
    for (const std::string& parent : differences.parents) self(parent);
    sorted.push_back(table.mapped());
  };
  for (const Mending& table : tables) visit(table.differences.place());
  return sorted;
}

/// Whether any row gets another parent by `key`.
Result<bool> Repoints(const Differences& differences, const ForeignKey& key) {
  const Yardstick& yardstick = *differences.yardstick();
  const auto is_in_key = [&](std::size_t column) {
    return std::ranges::contains(key.columns, yardstick.schema()->columns[column].name);
  };
  bool repoints = false;
  LEVADA_TRY(differences.ForEach(Fault::kChanged, [&](const RowPair& rows) -> Result<void> {
    repoints = repoints || std::ranges::any_of(yardstick.DifferingColumns(rows.kept, rows.fed), is_in_key);
    return {};
  }));
  return repoints;
}

/// The places whose extra rows others may refer to until they are mended.
Result<std::set<std::string>> LateDeleters(const std::vector<const Mending*>& parents_first) {
  std::set<std::string> places;
  for (const Mending* table : parents_first | std::views::reverse) {
    const Differences& differences = table->differences;
    for (const ForeignKey& key : differences.checked_keys) {
      const bool deletes_late = places.contains(differences.place()) && differences.count(Fault::kExtra) > 0;
      if (deletes_late || LEVADA_TRY(Repoints(differences, key))) places.insert(format_as(key.parent));
    }
  }
  return places;
}

}  // namespace

Mending Mending::Of(Differences differences, bool is_known) {
  Mending mending{std::move(differences)};
  const Differences& found = mending.differences;
  if (is_known && found.strays->total() == 0) return mending;
  const SchemaPtr& schema = found.yardstick()->schema();
  mending.preface.entries = {std::make_shared<const SchemaChange>(
      SchemaChange{.table = schema->name, .after = schema, .origin = OriginNow()})};
  return mending;
}

Parcel ParcelOf(Lot lot, const SinkTraits& sink) {
  const std::size_t weight =
      (lot.images.size() * kCopiesOfRow) + (lot.changes * WrappingOf(*lot.yardstick, sink));
  const RowRun run{.op = lot.op, .changes = lot.changes, .origin = OriginNow()};
  auto decode = [lot = std::move(lot), run]() -> Result<ChangeBatch> {
    const std::size_t count = run.changes * ImagesPerChange(run.op);
    return ChangeBatch{.tables = {LEVADA_TRY(lot.yardstick->Unpack(lot.images.view(), count))},
                       .entries = {run}};
  };
  return {.decode = std::move(decode), .weight = weight};
}

Result<void> EmitPrefaces(std::span<const Mending> tables, const Outlet& emit) {
  for (const Mending* table : ParentsFirst(tables)) {
    if (table->preface.entries.empty()) continue;
    LEVADA_TRY(emit({.decode = [preface = table->preface]() -> Result<ChangeBatch> { return preface; }}));
  }
  return {};
}

Result<void> ForEachLot(std::span<const Mending> tables, const SinkTraits& sink,
                        const std::function<Result<void>(Lot)>& take) {
  const auto give = [&](const Differences& differences, Fault fault, Op op) -> Result<void> {
    const std::size_t wrapping = WrappingOf(*differences.yardstick(), sink);
    const bool deletes = op == Op::kDelete || op == Op::kCascadeDelete;
    Lot lot{differences.yardstick(), op};
    LEVADA_TRY(differences.ForEach(fault, [&](const RowPair& rows) -> Result<void> {
      if (deletes || op == Op::kUpdate) lot.images.Append(rows.kept);
      if (!deletes) lot.images.Append(rows.fed);
      if (lot.images.size() + (++lot.changes * wrapping) < kParcelBytes) return {};
      return take(std::exchange(lot, {differences.yardstick(), op}));
    }));
    return lot.changes == 0 ? Result<void>() : take(std::move(lot));
  };

  const std::vector<const Mending*> sorted = ParentsFirst(tables);
  const std::set<std::string> late = LEVADA_TRY(LateDeleters(sorted));
  for (const Mending* table : sorted | std::views::reverse) {
    const Differences& differences = table->differences;
    if (differences.strays) LEVADA_TRY(give(*differences.strays, Fault::kExtra, Op::kCascadeDelete));
    if (!late.contains(differences.place())) LEVADA_TRY(give(differences, Fault::kExtra, Op::kDelete));
    LEVADA_TRY(give(differences, Fault::kRepeated, Op::kDelete));
  }
  for (const Mending* table : sorted) {
    LEVADA_TRY(give(table->differences, Fault::kChanged, Op::kUpdate));
    LEVADA_TRY(give(table->differences, Fault::kRepeated, Op::kCreate));
    LEVADA_TRY(give(table->differences, Fault::kMissing, table->arrival));
  }
  for (const Mending* table : sorted | std::views::reverse) {
    if (late.contains(table->differences.place()))
      LEVADA_TRY(give(table->differences, Fault::kExtra, Op::kDelete));
  }
  return {};
}

Result<void> EmitChanges(std::span<const Mending> tables, const SinkTraits& sink, const Outlet& emit) {
  LEVADA_TRY(EmitPrefaces(tables, emit));
  return ForEachLot(tables, sink, [&](Lot lot) { return emit(ParcelOf(std::move(lot), sink)); });
}

}  // namespace levada::reconcile
