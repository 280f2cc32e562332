#include "connectors/mysql/splitter.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "base/log.h"
#include "base/pause.h"
#include "connectors/mysql/copy/key_ranges.h"
#include "connectors/mysql/overlap.h"
#include "connectors/mysql/standing.h"
#include "databases/row_estimate.h"
#include "engine/rounds.h"
#include "engine/spread/packing.h"

namespace levada::mysql {
namespace {

using namespace std::chrono_literals;

// In rows. A task costs a process, and one that fails loses all its work.
constexpr std::uint64_t kSmallestSplit = 1000;
constexpr std::uint64_t kLargestSplit = 5'000'000;

constexpr std::size_t kPieceBytes = 1 << 20;
constexpr auto kFloorPatience = 60s;

/// A database, a table, and the end of a SELECT from it.
using Range = std::tuple<std::string, std::string, std::string>;

Result<void> AwaitFloor(Server& server, const StreamPosition& position) {
  const auto deadline = std::chrono::steady_clock::now() + kFloorPatience;
  while (LEVADA_TRY(ProveFloor(server.connection(), server.commit_rules(), position.point, position.gtids)) <
         position.point) {
    if (std::chrono::steady_clock::now() > deadline) {
      return Fail(ErrorKind::kFailed,
                  "{} was never without a commit under way, so no copy can be proven whole", server.address())
          .Hint("set gtid_mode = ON, or use `levada run`");
    }
    LEVADA_TRY(Pause(5ms, {}));
  }
  return {};
}

Result<std::shared_ptr<const ScanPlan>> PlanScan(const Bookmark& start, const TableName& name,
                                                 const SinkTraits& sink) {
  const TableDefPtr table = start.catalog->catalog().Find(name);
  return ScanPlan::Make(table, MakeSchema(*table), sink);
}

Result<std::vector<Split>> Cut(const Bookmark& start, std::span<const TableName> tables,
                               Connection& connection, std::size_t wanted) {
  std::map<TableName, std::uint64_t> estimates = sql::EstimateRows(connection, tables);
  const std::uint64_t total =
      std::ranges::fold_left(estimates | std::views::values, std::uint64_t{0}, std::plus());
  const std::uint64_t size = std::clamp<std::uint64_t>(total / wanted, kSmallestSplit, kLargestSplit);

  std::vector<Split> splits;
  std::vector<Range> held;
  std::uint64_t rows = 0;
  const auto close = [&] {
    splits.push_back({.text = spread::Pack(std::exchange(held, {})), .rows = std::exchange(rows, 0)});
  };
  for (const TableName& name : tables) {
    const std::vector<std::string> ranges =
        LEVADA_TRY(CutIntoRanges(*LEVADA_TRY(PlanScan(start, name, {})), connection, estimates[name], size)
                       .While("cutting {}", name));
    for (const std::string& range : ranges) {
      held.emplace_back(name.database, name.table, range);
      rows += ranges.size() > 1 ? size : estimates[name] + 1;
      if (rows >= size) close();
    }
  }
  if (!held.empty()) close();
  return splits;
}

Result<void> ReadRange(const std::shared_ptr<const ScanPlan>& plan, Connection& connection,
                       std::string_view range, const Origin& origin, const Outlet& emit) {
  Scan scan = LEVADA_TRY(Scan::Begin(plan, connection, range));
  for (bool is_first = true; !scan.finished(); is_first = false) {
    ChangeBatch batch{.tables = {LEVADA_TRY(scan.Read(connection, kPieceBytes)).rows.rows}};
    const TableRows& rows = batch.tables.front();
    // It may have no row to show that it exists.
    if (is_first) {
      batch.entries.emplace_back(std::make_shared<const SchemaChange>(
          SchemaChange{.table = plan->table->name, .after = rows.schema, .origin = origin}));
    }
    if (rows.size() > 0)
      batch.entries.emplace_back(
          RowRun{.changes = static_cast<std::uint32_t>(rows.size()), .origin = origin});
    LEVADA_TRY(emit(ParcelOf(std::move(batch))));
  }
  return {};
}

class CopySplitter final : public SourceSplitter {
 public:
  CopySplitter(Source& source, const ServerSource::Options& options) : source_(source), options_(options) {}

  Result<SplitPlan> Plan(const SourceRun& run, std::size_t wanted) override {
    if (run.resume_from) {
      log::Warn(
          "this pipeline has begun, and Spark makes only its first copy; `levada run` goes on from there");
      return SplitPlan{.end = *run.resume_from};
    }
    Bookmark start = LEVADA_TRY(Bookmark::FromCheckpoint(LEVADA_TRY(Rehearse(source_, std::nullopt))));
    Server server = LEVADA_TRY(ChooseServer(options_, start, run.stop));
    LEVADA_TRY(AwaitFloor(server, start.position));

    // A table that DDL was changing at the start is left to the next run.
    const auto is_known = [&](const TableName& name) {
      return start.catalog->catalog().Find(name) != nullptr;
    };
    tables_.assign_range(start.copy.remaining() | std::views::filter(is_known));
    start.copy.Retain(std::not_fn(is_known));
    filter_ = FilterOn(server, options_);
    return SplitPlan{.splits = LEVADA_TRY(Cut(start, tables_, server.connection(), wanted)),
                     .shared = start.ToCheckpoint(),
                     .end = start.ToCheckpoint(),
                     .may_overlap = true};
  }

  Result<void> ReadSplit(const std::string& split, const SourceRun& run) override {
    const Bookmark start = LEVADA_TRY(BookmarkOf(run.resume_from.value_or(Checkpoint())));
    Server server = LEVADA_TRY(ChooseServer(options_, start, run.stop));
    const Origin origin{.log = start.position.file.name,
                        .offset = start.position.point.offset,
                        .time = std::chrono::floor<Instant::duration>(std::chrono::system_clock::now())};
    for (const auto& [database, table, range] : LEVADA_TRY(spread::Unpack<std::vector<Range>>(split))) {
      const TableName name{database, table};
      LEVADA_TRY(
          ReadRange(LEVADA_TRY(PlanScan(start, name, run.sink)), server.connection(), range, origin, run.emit)
              .While("copying {}", name));
    }
    return {};
  }

  Result<Checkpoint> Conclude(const SplitPlan& plan, const std::set<TableName>& unkeyed,
                              const SourceRun& run) override {
    if (tables_.empty() || !filter_) return plan.end;
    Bookmark end = LEVADA_TRY(BookmarkOf(plan.end));
    // If a transform has renamed a table with no key, it may be any.
    const std::set<TableName> all(std::from_range, tables_);
    const std::set<TableName> unrepairable = LEVADA_TRY(
        FindUnrepairable(source_, end, *filter_, std::ranges::includes(all, unkeyed) ? unkeyed : all, run));
    end.stale.assign_range(
        tables_ | std::views::filter([&](const TableName& name) { return unrepairable.contains(name); }));
    end.copy.Append(end.stale);
    if (!end.copy.remaining().empty()) {
      log::Warn(
          "the next `levada run` copies {} again, since the binlog cannot mend what changed there meanwhile",
          fmt::join(end.copy.remaining(), ", "));
    }
    return end.ToCheckpoint();
  }

 private:
  Source& source_;
  const ServerSource::Options& options_;

  // From Plan.
  std::vector<TableName> tables_;
  std::optional<TableFilter> filter_;
};

}  // namespace

std::unique_ptr<SourceSplitter> MakeSplitter(Source& source, const ServerSource::Options& options) {
  return std::make_unique<CopySplitter>(source, options);
}

}  // namespace levada::mysql
