#include "engine/reconcile/mending.h"

#include <ranges>

#include "engine/reconcile/destinations.h"

namespace levada::reconcile {
namespace {

constexpr std::size_t kParcelBytes = 512 << 10;

/// Packed, decoded and encoded.
constexpr std::size_t kCopiesOfRow = 4;

/// Emits `op` for each row that has `fault`.
Result<void> EmitAll(const Differences& differences, Fault fault, Op op, const SinkTraits& sink,
                     const Outlet& emit) {
  const std::size_t wrapping = sink.WrappingOf(differences.yardstick()->schema()->columns.size());
  ByteBuffer images;
  std::uint32_t changes = 0;
  const auto flush = [&]() -> Result<void> {
    if (changes == 0) return {};
    const std::size_t weight = (images.size() * kCopiesOfRow) + (changes * wrapping);
    const RowRun run{.op = op, .changes = std::exchange(changes, 0), .origin = OriginNow()};
    auto decode = [yardstick = differences.yardstick(), bytes = std::move(images),
                   run]() -> Result<ChangeBatch> {
      const std::size_t count = run.changes * ImagesPerChange(run.op);
      return ChangeBatch{.tables = {LEVADA_TRY(yardstick->Unpack(bytes.view(), count))}, .entries = {run}};
    };
    images = {};
    return emit({.decode = std::move(decode), .weight = weight});
  };
  LEVADA_TRY(differences.ForEach(fault, [&](const RowPair& rows) -> Result<void> {
    if (op == Op::kDelete || op == Op::kUpdate) images.Append(rows.kept);
    if (op != Op::kDelete) images.Append(rows.fed);
    return images.size() + (++changes * wrapping) < kParcelBytes ? Result<void>() : flush();
  }));
  return flush();
}

}  // namespace

ChangeBatch Announcement(const SchemaPtr& schema) {
  return {.entries = {std::make_shared<const SchemaChange>(
              SchemaChange{.table = schema->name, .after = schema, .origin = OriginNow()})}};
}

Result<void> EmitChanges(std::span<const Mending> tables, const SinkTraits& sink, const Outlet& emit) {
  for (const Mending& table : tables) {
    if (table.preface.entries.empty()) continue;
    LEVADA_TRY(emit({.decode = [preface = table.preface]() -> Result<ChangeBatch> { return preface; }}));
  }
  for (const Mending& table : tables | std::views::reverse) {
    LEVADA_TRY(EmitAll(table.differences, Fault::kExtra, Op::kDelete, sink, emit));
    LEVADA_TRY(EmitAll(table.differences, Fault::kRepeated, Op::kDelete, sink, emit));
  }
  for (const Mending& table : tables) {
    LEVADA_TRY(EmitAll(table.differences, Fault::kChanged, Op::kUpdate, sink, emit));
    LEVADA_TRY(EmitAll(table.differences, Fault::kRepeated, Op::kCreate, sink, emit));
    LEVADA_TRY(EmitAll(table.differences, Fault::kMissing, table.arrival, sink, emit));
  }
  return {};
}

}  // namespace levada::reconcile
