#include "engine/reconcile/backlog.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace levada::reconcile {
namespace {

/// A lot's last byte is the place of its kind here.
constexpr std::array kOps{Op::kRead, Op::kCreate, Op::kUpdate, Op::kDelete};

}  // namespace

std::string Backlog::Progress::Text() const { return fmt::format("{} {} {}", name, sent, lots); }

Result<void> Backlog::Write(std::span<const Mending> tables, const SinkTraits& sink, Snapshots& snapshots,
                            Checkpoint& next) {
  Snapshots::Draft draft = LEVADA_TRY(snapshots.NewDraft());
  Progress progress{draft.name};
  LEVADA_TRY(ForEachLot(tables, sink, [&](Lot lot) -> Result<void> {
    const SchemaPtr& schema = lot.yardstick->schema();
    LEVADA_TRY(progress.lots++ == 0 ? draft.writer.Begin(schema) : draft.writer.Reshape(schema));
    LEVADA_CHECK(std::ranges::contains(kOps, lot.op));
    lot.images.AppendValue(static_cast<std::uint8_t>(std::ranges::find(kOps, lot.op) - kOps.begin()));
    return draft.writer.Add(lot.images.view(), lot.changes);
  }));
  LEVADA_TRY(snapshots.Keep(draft));
  next.splits[kBacklogSplit] = progress.Text();
  return {};
}

Result<Backlog> Backlog::Open(const Snapshots& snapshots, const Checkpoint& position) {
  const std::vector<std::string_view> parts = SplitList(position.splits.at(kBacklogSplit), ' ');
  const auto number = [&](std::size_t part) {
    return parts.size() == 3 ? ParseNumber<std::uint64_t>(parts[part]) : std::nullopt;
  };
  const std::optional<std::uint64_t> sent = number(1);
  const std::optional<std::uint64_t> lots = number(2);
  if (!sent || !lots || *sent >= *lots || !FromHex(parts[0]))
    return Fail(ErrorKind::kBadData, "the checkpoint's {} is damaged", kBacklogSplit);
  Progress progress{std::string(parts[0]), *sent, *lots};
  RowFileReader reader = LEVADA_TRY(snapshots.Read(progress.name));
  ByteBuffer skipped;
  for (std::uint64_t lot = 0; lot < progress.sent; ++lot) LEVADA_TRY(reader.Next(skipped));
  Checkpoint end{.source = position.source, .splits = position.splits};
  end.splits.erase(kBacklogSplit);
  return Backlog(std::move(reader), std::move(progress), std::move(end));
}

Result<Lot> Backlog::Next() {
  Lot lot;
  lot.changes = static_cast<std::uint32_t>(LEVADA_TRY(reader_.Next(lot.images)));
  lot.yardstick = reader_.yardstick();
  const std::size_t kind =
      lot.images.empty() ? kOps.size() : static_cast<std::uint8_t>(lot.images.view().back());
  if (kind >= kOps.size()) return Fail(ErrorKind::kBadData, "{} is damaged", reader_.path());
  lot.op = kOps[kind];
  lot.images.Truncate(lot.images.size() - 1);
  return lot;
}

Result<Checkpoint> Backlog::Emit(const SourceRun& run) && {
  const auto end = std::make_shared<const Checkpoint>(std::move(end_));
  while (progress_.sent < progress_.lots) {
    Result<Lot> lot = Next();
    if (!lot) {
      const bool dropped = lot.error().kind() == ErrorKind::kBadData && ::unlink(reader_.path().c_str()) == 0;
      return dropped ? std::move(lot).error().As(ErrorKind::kTransient) : std::move(lot).error();
    }
    Parcel parcel = ParcelOf(*std::move(lot), run.sink);
    ++progress_.sent;
    parcel.checkpoint = [end, progress = progress_] {
      Checkpoint reached = *end;
      if (progress.sent < progress.lots) reached.splits[kBacklogSplit] = progress.Text();
      return reached;
    };
    LEVADA_TRY(run.emit(std::move(parcel)));
  }
  return *end;
}

}  // namespace levada::reconcile
