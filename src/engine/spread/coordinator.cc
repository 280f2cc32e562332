#include <chrono>
#include <utility>

#include "base/log.h"
#include "engine/saved_position.h"
#include "engine/spread/channel.h"
#include "engine/spread/messages.h"
#include "engine/spread/spread_writer.h"
#include "engine/spread/steps.h"

namespace levada::spread {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Frames = std::vector<std::string>;

/// More than one, so that a slow task does not leave the rest idle for long.
constexpr std::size_t kSplitsPerSlot = 2;

class Coordinator {
 public:
  Coordinator(const Pipeline& pipeline, std::size_t slots)
      : pipeline_(pipeline),
        splitter_(*pipeline.source->splitter()),
        writer_(*pipeline.sink->spread_writer()),
        slots_(slots) {}

  Result<void> Run() {
    const Clock::time_point start = Clock::now();
    std::optional<Checkpoint> saved = LEVADA_TRY(pipeline_.sink->Recover());
    LEVADA_TRY(dead_letters_.Recover(saved ? saved->dead_letters : ""));
    const SourceRun run =
        RunOf(pipeline_, LEVADA_TRY(PositionFor(pipeline_.source_scheme, std::move(saved))));

    plan_ = LEVADA_TRY(splitter_.Plan(run, kSplitsPerSlot * slots_));
    for (const Split& split : plan_.splits) reads_.push_back(Pack(ReadTask{reads_.size(), split}));
    std::set<TableName> unkeyed;
    if (!reads_.empty()) {
      if (plan_.join) LEVADA_TRY(Learn());
      const Frames dealt = LEVADA_TRY(Read(LEVADA_TRY(Divide())));
      unkeyed = LEVADA_TRY(Write(dealt));
    }
    LEVADA_TRY(Commit(LEVADA_TRY(splitter_.Conclude(plan_, unkeyed, run))));

    const Seconds took = Clock::now() - start;
    log::Info("committed {} row{} in {:.2f} s, {:.2f} s of it without the cluster{}", rows_,
              rows_ == 1 ? "" : "s", took.count(), (took - waited_).count(),
              rejected_ == 0 ? "" : fmt::format("; {} rejected", rejected_));
    return {};
  }

 private:
  /// Has the driver run the `tasks` of a stage whose blocks go to so many `shards`, and gives their reports.
  Result<Frames> Order(std::string_view step, const std::string& brief, const Frames& tasks,
                       std::size_t shards = 0) {
    const Clock::time_point start = Clock::now();
    LEVADA_TRY(channel::Send(channel::kMessage, fmt::format("{} {}", step, shards)));
    LEVADA_TRY(channel::Send(channel::kMessage, brief));
    for (const std::string& task : tasks) LEVADA_TRY(channel::Send(channel::kMessage, task));
    LEVADA_TRY(channel::SendEnd());
    Frames reports = LEVADA_TRY(channel::ReceiveList());
    waited_ += Clock::now() - start;
    if (reports.size() != tasks.size()) {
      return Fail(ErrorKind::kFailed, "the {} tasks of the step {} gave {} reports", tasks.size(), step,
                  reports.size());
    }
    log::Info("{}: {} task{} in {:.2f} s", step, tasks.size(), tasks.size() == 1 ? "" : "s",
              Seconds(Clock::now() - start).count());
    return reports;
  }

  Result<void> Learn() {
    for (const std::string& learned : LEVADA_TRY(Order("learn", Pack(ReadBrief{plan_.shared}), reads_)))
      LEVADA_TRY(plan_.join(plan_.shared, LEVADA_TRY(Unpack<Checkpoint>(learned))));
    return plan_.join(plan_.end, plan_.shared);
  }

  Result<Division> Divide() {
    const ReadBrief brief{plan_.shared, LEVADA_TRY(writer_.Describe())};
    std::vector<Sample> samples;
    for (const std::string& packed : LEVADA_TRY(Order("sample", Pack(brief), reads_))) {
      ReadReport report = LEVADA_TRY(Unpack<ReadReport>(packed));
      samples.emplace_back(std::move(report.sink), report.scale);
    }
    return writer_.Divide(samples, slots_);
  }

  /// Gives the dealers' reports.
  Result<Frames> Read(Division division) {
    const ReadBrief brief{plan_.shared, std::move(division.brief)};
    Frames dealt;
    for (const std::string& packed : LEVADA_TRY(Order("read", Pack(brief), reads_, division.shards))) {
      ReadReport report = LEVADA_TRY(Unpack<ReadReport>(packed));
      if (!report.letters.empty()) LEVADA_TRY(dead_letters_.Add(report.letters));
      rows_ += report.rows;
      rejected_ += report.rejected;
      dealt.push_back(std::move(report.sink));
    }
    shards_ = division.shards;
    return dealt;
  }

  Result<std::set<TableName>> Write(const Frames& dealt) {
    Assignments work = LEVADA_TRY(writer_.Assign(dealt, plan_.may_overlap, slots_));
    if (!work.lookups.empty()) {
      LEVADA_TRY(Order("lookup", work.brief, work.lookups, shards_));
      const Frames routes(work.writes.begin(), work.writes.begin() + static_cast<std::ptrdiff_t>(shards_));
      LEVADA_TRY(Order("route", work.brief, routes, work.writes.size()));
    }
    LEVADA_TRY(writer_.Gather(LEVADA_TRY(Order("write", work.brief, work.writes))));
    return std::move(work.unkeyed);
  }

  Result<void> Commit(Checkpoint end) {
    const std::optional<DeadLetters::Bundle> letters = LEVADA_TRY(dead_letters_.Seal());
    if (letters) end.dead_letters = letters->mark;
    LEVADA_TRY(pipeline_.sink->Commit(end).get());
    if (letters) LEVADA_TRY(dead_letters_.Publish(*letters));
    pipeline_.source->Acknowledge(end);
    return pipeline_.sink->Finish();
  }

  const Pipeline& pipeline_;
  SourceSplitter& splitter_;
  SpreadWriter& writer_;
  const std::size_t slots_;
  DeadLetters dead_letters_{pipeline_.dead_letters};

  SplitPlan plan_;
  Frames reads_;  ///< A task for each split.
  std::size_t shards_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t rejected_ = 0;
  Seconds waited_{0};
};

}  // namespace

Error CannotWrite() {
  return Fail(ErrorKind::kConfig, "on Spark, levada writes only Hudi tables")
      .Hint("use `levada run`; several of those can share a Kafka source through its option `group`");
}

Result<void> CheckSpreads(const Pipeline& pipeline) {
  if (pipeline.sink->spread_writer() == nullptr) return CannotWrite();
  if (pipeline.source->splitter() == nullptr) {
    return Fail(ErrorKind::kConfig, "this {} source cannot be split into tasks", pipeline.source_scheme)
        .Hint(
            "use `levada run`. Spark reads Kafka, folders of files, and MySQL with capture=log, through "
            "transforms that take one row at a time: not a query that groups, sorts or joins");
  }
  if (!pipeline.schema_changes.follows_all()) {
    return Fail(ErrorKind::kConfig,
                "a policy in `schema_changes` needs the rows in one process, in their order")
        .Hint("leave it out for the job on Spark, and give it to the `levada run` that follows");
  }
  return {};
}

Result<void> Coordinate(const Pipeline& pipeline, std::size_t slots) {
  return Coordinator(pipeline, slots).Run();
}

}  // namespace levada::spread
