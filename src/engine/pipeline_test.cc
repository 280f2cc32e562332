#include "engine/pipeline.h"

#include <atomic>
#include <latch>
#include <numeric>
#include <random>
#include <thread>

#include "base/log.h"
#include "base/result_matchers.h"
#include "engine/test_endpoints.h"

namespace levada {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::uint64_t> UpTo(std::uint64_t end) {
  std::vector<std::uint64_t> numbers(end);
  std::ranges::iota(numbers, 0);
  return numbers;
}

Result<void> EmitUpTo(const SourceRun& run, std::uint64_t end) {
  for (std::uint64_t number = NextOf(run.resume_from); number < end; ++number) {
    LEVADA_TRY(run.emit(Numbered(number)));
  }
  return {};
}

Error Outage() { return Fail(ErrorKind::kTransient, "connection lost"); }

/// A hook that fails the first time it meets `number`.
MemorySink::Hook FailOnceAt(std::uint64_t number, const Error& error) {
  return [number, error, failed = std::make_shared<std::atomic<bool>>()](std::uint64_t met) -> Result<void> {
    if (met == number && !failed->exchange(true)) return error;
    return {};
  };
}

struct Rig {
  Pipeline pipeline{.source_scheme = "test",
                    .source = std::make_unique<ScriptedSource>(),
                    .sink = std::make_unique<MemorySink>(),
                    .commits = {.interval = 1h},
                    .memory = 1 << 20};
  ScriptedSource* source = dynamic_cast<ScriptedSource*>(pipeline.source.get());
  MemorySink* sink = dynamic_cast<MemorySink*>(pipeline.sink.get());
};

class PipelineTest : public testing::Test, protected Rig {
 protected:
  PipelineTest() { log::SetLevel(log::Level::kError); }

  Result<void> RunToEnd() {
    report_ = runner_.Run(pipeline, stop_.get_token());
    return report_.outcome;
  }

  void ReadUpTo(std::uint64_t end) {
    source->script = [end](const SourceRun& run) { return EmitUpTo(run, end); };
  }

  PipelineRunner runner_{4};
  std::stop_source stop_;
  RunReport report_;
};

TEST_F(PipelineTest, SlowCommitDoesNotLetTheNextGrow) {
  pipeline.commits.rows = 10;
  sink->before_commit = [](std::uint64_t) -> Result<void> {
    std::this_thread::sleep_for(5ms);
    return {};
  };
  ReadUpTo(41);
  ASSERT_THAT(RunToEnd(), Succeeds());
  EXPECT_THAT(sink->commits, ElementsAre(1, 11, 21, 31, 41));
}

TEST_F(PipelineTest, TakesWhatCannotBeReadAgainEvenAfterAStop) {
  source->script = [&](const SourceRun& run) {
    stop_.request_stop();
    Parcel last = Numbered(0);
    last.irreplaceable = true;
    EXPECT_THAT(run.emit(std::move(last)), Succeeds());
    return run.emit(Numbered(1));
  };
  ASSERT_THAT(RunToEnd(), Succeeds());
  EXPECT_THAT(sink->published, ElementsAre(0));
}

TEST_F(PipelineTest, DeliversInOrderAndWithinHalfTheMemory) {
  constexpr std::size_t kWeight = 100'000;
  std::atomic<std::size_t> held = 0;
  source->script = [&](const SourceRun& run) -> Result<void> {
    EXPECT_EQ(run.memory, pipeline.memory / 4);
    std::mt19937 random(1);
    for (const std::uint64_t number : UpTo(500)) {
      Parcel parcel =
          Numbered(number, [&, delay = std::chrono::microseconds(random() % 300)]() -> Result<void> {
            EXPECT_LE(held += kWeight, pipeline.memory / 2);
            std::this_thread::sleep_for(delay);
            return {};
          });
      parcel.weight = kWeight;
      LEVADA_TRY(run.emit(std::move(parcel)));
    }
    return {};
  };
  sink->before_delivery = [&](std::uint64_t) -> Result<void> {
    held -= kWeight;
    return {};
  };
  EXPECT_THAT(RunToEnd(), Succeeds());
  EXPECT_EQ(sink->published, UpTo(500));
  EXPECT_EQ(report_.rows, 500);
}

TEST_F(PipelineTest, AppliesTransformsInTheirOrder) {
  struct AppendDigit : Transform {
    explicit AppendDigit(std::uint64_t appended) : digit(appended) {}
    Result<ChangeBatch> Apply(ChangeBatch batch) const override {
      NumberOf(batch) = (NumberOf(batch) * 10) + digit;
      return batch;
    }
    std::uint64_t digit;
  };
  pipeline.transforms.push_back(std::make_unique<AppendDigit>(7));
  pipeline.transforms.push_back(std::make_unique<AppendDigit>(8));
  ReadUpTo(2);
  EXPECT_THAT(RunToEnd(), Succeeds());
  EXPECT_THAT(sink->published, ElementsAre(78, 178));
}

TEST_F(PipelineTest, CommitsTheFirstCheckpointAtOnceAndTheLastAtTheEnd) {
  ReadUpTo(100);
  EXPECT_THAT(RunToEnd(), Succeeds());
  EXPECT_THAT(sink->commits, ElementsAre(1, 100));
  EXPECT_THAT(source->acknowledged, ElementsAre(1, 100));
}

TEST_F(PipelineTest, CommitsAfterTheIntervalThoughTheSourceIsQuiet) {
  pipeline.commits.interval = 20ms;
  source->script = [&](const SourceRun& run) -> Result<void> {
    LEVADA_TRY(EmitUpTo(run, 3));
    EXPECT_TRUE(sink->AwaitCommit(3));
    std::this_thread::sleep_for(60ms);
    return {};
  };
  EXPECT_THAT(RunToEnd(), Succeeds());
  EXPECT_EQ(std::ranges::count(sink->commits, 3), 1);
}

TEST_F(PipelineTest, ACommitThatHeldUpABacklogPutsOffTheNext) {
  pipeline.commits.interval = 900ms;
  sink->stated_traits.commits_hold_deliveries = true;
  sink->before_delivery = [](std::uint64_t number) -> Result<void> {
    if (number == 1) std::this_thread::sleep_for(1s);
    return {};
  };
  ReadUpTo(50);
  ASSERT_THAT(RunToEnd(), Succeeds());
  EXPECT_THAT(sink->commits, ElementsAre(1, 50));
}

TEST_F(PipelineTest, CommitsAfterSoManyRows) {
  pipeline.commits.rows = 10;
  source->script = [&](const SourceRun& run) -> Result<void> {
    for (const std::uint64_t number : UpTo(25)) {
      LEVADA_TRY(run.emit(Numbered(number)));
      EXPECT_TRUE(number % 10 != 0 || sink->AwaitCommit(number + 1));
    }
    return {};
  };
  EXPECT_THAT(RunToEnd(), Succeeds());
  EXPECT_THAT(sink->commits, ElementsAre(1, 11, 21, 25));
}

TEST_F(PipelineTest, DeliveriesGoOnDuringACommitButNoOtherCommitDoes) {
  pipeline.commits.interval = 0ms;
  std::latch all_delivered(50);
  sink->before_delivery = [&](std::uint64_t) -> Result<void> {
    all_delivered.count_down();
    return {};
  };
  sink->before_commit = [&](std::uint64_t) -> Result<void> {
    all_delivered.wait();
    return {};
  };
  ReadUpTo(50);
  EXPECT_THAT(RunToEnd(), Succeeds());
  EXPECT_THAT(sink->commits, ElementsAre(1, 50));
}

TEST_F(PipelineTest, NeverCommitsWhatLiesBeyondTheLastCheckpoint) {
  pipeline.commits.interval = 0ms;
  source->script = [](const SourceRun& run) -> Result<void> {
    LEVADA_TRY(run.emit(Unresumable(0)));
    LEVADA_TRY(run.emit(Numbered(1)));
    return run.emit(Unresumable(2));
  };
  EXPECT_THAT(RunToEnd(), Succeeds());
  EXPECT_THAT(sink->published, ElementsAre(0, 1));
  EXPECT_THAT(sink->staged, ElementsAre(2));
}

TEST_F(PipelineTest, CommitsABareCheckpointOnlyIfItIsNew) {
  sink->position = PositionAt(5);
  source->script = [](const SourceRun& run) -> Result<void> {
    LEVADA_TRY(run.emit({.checkpoint = [] { return PositionAt(5); }}));
    return run.emit({.checkpoint = [] { return PositionAt(6); }});
  };
  EXPECT_THAT(RunToEnd(), Succeeds());
  EXPECT_THAT(sink->commits, ElementsAre(6));
}

TEST_F(PipelineTest, AStopDeliversAndCommitsAllThatWasTaken) {
  source->script = [&](const SourceRun& run) -> Result<void> {
    LEVADA_TRY(EmitUpTo(run, 40));
    stop_.request_stop();
    EXPECT_TRUE(run.stop.stop_requested());
    return run.emit(Numbered(40));
  };
  EXPECT_THAT(RunToEnd(), Succeeds());
  EXPECT_EQ(sink->published, UpTo(40));
}

TEST_F(PipelineTest, CommitsWhatCameBeforeTheSourceFailed) {
  source->script = [](const SourceRun& run) -> Result<void> {
    LEVADA_TRY(EmitUpTo(run, 10));
    return Fail(ErrorKind::kPositionLost, "purged");
  };
  EXPECT_THAT(RunToEnd(), FailsWith(ErrorKind::kPositionLost, "purged"));
  EXPECT_EQ(sink->published, UpTo(10));
}

TEST_F(PipelineTest, NothingPassesAParcelThatFailsToDecode) {
  source->script = [](const SourceRun& run) -> Result<void> {
    LEVADA_TRY(EmitUpTo(run, 10));
    LEVADA_TRY(run.emit(Numbered(10, []() -> Result<void> {
      std::this_thread::sleep_for(5ms);
      return Fail(ErrorKind::kBadData, "torn row");
    })));
    for (std::uint64_t number = 11;; ++number) LEVADA_TRY(run.emit(Numbered(number)));
  };
  EXPECT_THAT(RunToEnd(), FailsWith(ErrorKind::kBadData, "torn row"));
  EXPECT_EQ(sink->published, UpTo(10));
  EXPECT_THAT(sink->staged, IsEmpty());
}

TEST_F(PipelineTest, ExceptionsBecomeErrors) {
  source->script = [](const SourceRun& run) {
    return run.emit(Numbered(0, []() -> Result<void> { throw std::bad_alloc(); }));
  };
  EXPECT_THAT(RunToEnd(), FailsWith(ErrorKind::kFailed, "out of memory"));

  source->script = [](const SourceRun&) -> Result<void> { throw std::runtime_error("in Read"); };
  EXPECT_THAT(RunToEnd(), FailsWith(ErrorKind::kFailed, "in Read"));

  ReadUpTo(1);
  sink->before_commit = [](std::uint64_t) -> Result<void> { throw std::runtime_error("in Commit"); };
  EXPECT_THAT(RunToEnd(), FailsWith(ErrorKind::kFailed, "in Commit"));
}

TEST_F(PipelineTest, NothingIsCommittedAfterAFailedDelivery) {
  sink->before_delivery = FailOnceAt(7, Fail(ErrorKind::kFailed, "disk full"));
  ReadUpTo(1'000'000);
  EXPECT_THAT(RunToEnd(), FailsWith(ErrorKind::kFailed, "disk full"));
  EXPECT_THAT(sink->commits, ElementsAre(1));
}

TEST_F(PipelineTest, AFailedCommitStopsASourceThatIsWaiting) {
  sink->before_commit = FailOnceAt(1, Fail(ErrorKind::kFailed, "fenced"));
  source->script = [](const SourceRun& run) -> Result<void> {
    LEVADA_TRY(EmitUpTo(run, 1));
    while (!run.stop.stop_requested()) std::this_thread::sleep_for(1ms);
    return Stopped();
  };
  EXPECT_THAT(RunToEnd(), FailsWith(ErrorKind::kFailed, "committing: fenced"));
  EXPECT_THAT(source->acknowledged, IsEmpty());
}

TEST_F(PipelineTest, RefusesThePositionOfAnotherKindOfSource) {
  sink->position = Checkpoint{.source = "kafka"};
  EXPECT_THAT(RunToEnd(), FailsWith(ErrorKind::kConfig, "kafka"));
  EXPECT_THAT(source->starts, IsEmpty());
}

TEST_F(PipelineTest, ASourceThatNeverWorkedIsNotRetried) {
  source->script = [](const SourceRun&) { return Outage(); };
  EXPECT_THAT(RunToEnd(), FailsWith(ErrorKind::kTransient, "connection lost"));
  EXPECT_THAT(source->starts, ElementsAre(0));
}

TEST_F(PipelineTest, ASourceWithASavedPositionIsRetriedUntilAStop) {
  sink->position = PositionAt(3);
  source->script = [&](const SourceRun&) {
    if (source->starts.size() == 3) stop_.request_stop();
    return Outage();
  };
  const auto began = std::chrono::steady_clock::now();
  EXPECT_THAT(RunToEnd(), Succeeds());
  EXPECT_THAT(source->starts, ElementsAre(3, 3, 3));
  EXPECT_GE(std::chrono::steady_clock::now() - began, 50ms + 100ms);
}

TEST_F(PipelineTest, ResumesTheSourceFromMemoryIfTheSinkKeepsNoPosition) {
  sink->keeps_position = false;
  source->script = [&](const SourceRun& run) -> Result<void> {
    LEVADA_TRY(EmitUpTo(run, 10 * source->starts.size()));
    if (source->starts.size() == 2) LEVADA_TRY(run.emit(Unresumable(20)));
    return source->starts.size() < 3 ? Outage() : Result<void>();
  };
  EXPECT_THAT(RunToEnd(), Succeeds());
  EXPECT_THAT(source->starts, ElementsAre(0, 10, 20));
}

TEST_F(PipelineTest, RetriesASinkThatIsSlowToRecover) {
  sink->before_preparing = FailOnceAt(5, Outage());
  sink->before_recovery = FailOnceAt(1, Outage());
  ReadUpTo(10);
  EXPECT_THAT(RunToEnd(), Succeeds());
  EXPECT_EQ(sink->recoveries, 3);
  EXPECT_EQ(sink->published, UpTo(10));
}

TEST_F(PipelineTest, EveryRowIsPublishedOnceWhereverPassingFaultsStrike) {
  constexpr std::uint64_t kRows = 300;
  std::vector<std::jthread> runs;  // Side by side, since each spends its time backing off.
  for (unsigned seed = 1; seed <= 32; ++seed) {
    runs.emplace_back([this, seed] {
      std::mt19937 random(seed);
      Rig rig;
      rig.pipeline.commits.interval = 0ms;
      rig.sink->before_delivery = FailOnceAt(random() % kRows, Outage());
      rig.sink->before_commit = FailOnceAt(1 + (random() % 3), Outage());
      rig.sink->after_commit = FailOnceAt(random() % 2 == 0 ? 1 : kRows, Outage());
      const auto read_fault = FailOnceAt(1 + (random() % (kRows - 1)), Outage());
      rig.source->script = [&](const SourceRun& run) -> Result<void> {
        for (std::uint64_t number = NextOf(run.resume_from); number < kRows; ++number) {
          LEVADA_TRY(read_fault(number));
          const bool resumable = number + 1 == kRows || random() % 2 == 0;
          LEVADA_TRY(run.emit(resumable ? Numbered(number) : Unresumable(number)));
        }
        return {};
      };
      EXPECT_THAT(runner_.Run(rig.pipeline, {}).outcome, Succeeds()) << "seed " << seed;
      EXPECT_EQ(rig.sink->published, UpTo(kRows)) << "seed " << seed;
    });
  }
}

TEST_F(PipelineTest, BlockedSinksDoNotHoldUpAnotherPipeline) {
  std::vector<Rig> blocked(UsableCores());
  PipelineRunner runner(1);
  std::latch all_blocked(std::ssize(blocked));
  std::latch release(1);
  std::vector<std::jthread> runs;
  for (Rig& rig : blocked) {
    rig.source->script = [](const SourceRun& run) { return EmitUpTo(run, 50); };
    rig.sink->before_delivery = [&](std::uint64_t number) -> Result<void> {
      if (number == 0) all_blocked.count_down();
      release.wait();
      return {};
    };
    runs.emplace_back([&] { EXPECT_EQ(runner.Run(rig.pipeline, {}).rows, 50); });
  }
  all_blocked.wait();
  ReadUpTo(50);
  EXPECT_EQ(runner.Run(pipeline, {}).rows, 50);
  release.count_down();
}

}  // namespace
}  // namespace levada
