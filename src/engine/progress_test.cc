#include "engine/progress.h"

#include "base/log.h"
#include "base/result_matchers.h"
#include "base/scratch_directory.h"
#include "engine/pipeline.h"
#include "engine/progress/run_progress.h"
#include "engine/rounds.h"
#include "engine/test_endpoints.h"

namespace levada {
namespace {

using namespace std::chrono_literals;
using Phase = ProgressReport::Phase;
using testing::ElementsAre;
using testing::SizeIs;

Error HintedOutage() { return Fail(ErrorKind::kTransient, "connection lost").Hint("wait"); }

std::uint32_t& ChangesOf(ChangeBatch& batch) { return std::get<RowRun>(batch.entries.at(0)).changes; }

struct Changing final : Transform {
  explicit Changing(std::function<void(ChangeBatch&)> how) : change(std::move(how)) {}
  Result<ChangeBatch> Apply(ChangeBatch batch) const override {
    change(batch);
    return batch;
  }
  std::function<void(ChangeBatch&)> change;
};

/// Gives one row for each round.
struct Counting final : RoundTransform {
  struct Count final : Round {
    Result<ChangeBatch> Add(ChangeBatch /*batch*/) override { return ChangeBatch(); }
    Result<void> Finish(const BatchVisitor& visit) override {
      return visit({.entries = {RowRun{.changes = 1}}});
    }
  };
  [[nodiscard]] std::unique_ptr<Round> Begin(const RoundSpace& /*space*/) const override {
    return std::make_unique<Count>();
  }
};

class ProgressTest : public testing::Test {
 protected:
  ProgressTest() { log::SetLevel(log::Level::kError); }

  void ReadUpTo(std::uint64_t end) {
    source_->script = [end](const SourceRun& run) -> Result<void> {
      for (std::uint64_t number = NextOf(run.resume_from); number < end; ++number)
        LEVADA_TRY(run.emit(Numbered(number)));
      return {};
    };
  }

  ProgressReport RunToEnd() {
    std::ignore = PipelineRunner(2).Run(pipeline_, {});
    return progress_->Report();
  }

  RunProgress& BeginConnected(std::string label = "") {
    RunProgress& run = progress_->Begin(std::move(label));
    run.Recovered(std::nullopt);
    SourceProgress(run).Connected();
    return run;
  }

  ProgressReport::Time now_{500'000h};
  std::shared_ptr<Progress> progress_ = std::make_shared<Progress>([this] { return now_; });
  ScratchDirectory letters_;
  Pipeline pipeline_{.source_scheme = "test",
                     .source = std::make_unique<ScriptedSource>(),
                     .sink = std::make_unique<MemorySink>(),
                     .commits = {.interval = 1h},
                     .memory = 1 << 20,
                     .dead_letters = {.directory = letters_ / "letters", .name = "test", .limit = 1 << 20},
                     .progress = progress_};
  ScriptedSource* source_ = dynamic_cast<ScriptedSource*>(pipeline_.source.get());
  MemorySink* sink_ = dynamic_cast<MemorySink*>(pipeline_.sink.get());
};

TEST_F(ProgressTest, AccountsForRowsThatTransformsAddDropAndReject) {
  pipeline_.transforms.push_back(std::make_unique<Changing>([](auto& batch) { ChangesOf(batch) = 5; }));
  pipeline_.transforms.push_back(std::make_unique<Changing>([](ChangeBatch& batch) {
    ChangesOf(batch) = 2;
    batch.rejects.push_back({.reason = "odd", .offset = NumberOf(batch), .bytes = std::string(9000, 'x')});
  }));
  ReadUpTo(50);
  const ProgressReport report = RunToEnd();
  EXPECT_EQ(report.phase, Phase::kDone);
  EXPECT_THAT((std::array{report.read, report.added, report.delivered, report.filtered, report.rejected}),
              ElementsAre(50, 200, 100, 100, 50));
  EXPECT_EQ(report.queue_bytes, 0);
  EXPECT_EQ(report.commits, sink_->commits.size());
  EXPECT_EQ(report.position.at(0).position, "50");
  ASSERT_THAT(report.recent_letters, SizeIs(20));
  EXPECT_EQ(report.recent_letters.back().offset, 49);
  EXPECT_EQ(report.recent_letters.back().record, std::string(512, 'x') + "…");
}

TEST_F(ProgressTest, KeepsNoRecordThatTheDeadLettersMayNot) {
  pipeline_.dead_letters.with_bytes = false;
  pipeline_.transforms.push_back(std::make_unique<Changing>(
      [](ChangeBatch& batch) { batch.rejects.push_back({.reason = "odd", .bytes = "secret"}); }));
  ReadUpTo(1);
  EXPECT_EQ(RunToEnd().recent_letters.at(0).record, std::nullopt);
}

TEST_F(ProgressTest, CountsWhatARoundSumsUpAsFiltered) {
  pipeline_.once = true;
  pipeline_.transforms.push_back(std::make_unique<Counting>());
  GatherRounds(pipeline_, false);
  ReadUpTo(30);
  const ProgressReport report = RunToEnd();
  EXPECT_THAT((std::array{report.read, report.delivered, report.filtered}), ElementsAre(30, 1, 29));
}

TEST_F(ProgressTest, SaysHowManyRowsARetryCountedTwice) {
  sink_->before_delivery = [this](std::uint64_t number) -> Result<void> {
    if (number == 7 && sink_->recoveries == 1) return HintedOutage();
    return {};
  };
  sink_->before_recovery = [this](std::uint64_t earlier) -> Result<void> {
    const ProgressReport report = progress_->Report();
    EXPECT_EQ(report.phase, earlier == 0 ? Phase::kStarting : Phase::kRetrying);
    EXPECT_FALSE(report.sink_connected);
    return {};
  };
  ReadUpTo(10);
  const ProgressReport report = RunToEnd();
  EXPECT_EQ(report.replayed, 6);
  EXPECT_EQ(report.delivered - report.replayed, sink_->published.size());
  EXPECT_EQ(report.retries, 1);
  ASSERT_TRUE(report.last_error);
  EXPECT_EQ(report.last_error->hint(), "wait");
}

TEST_F(ProgressTest, OnlyOneOfSeveralWaitsForItsSinkAtTheStart) {
  sink_->before_recovery = [](std::uint64_t earlier) {
    return earlier < 2 ? HintedOutage() : Result<void>();
  };
  ReadUpTo(3);
  EXPECT_EQ(RunToEnd().phase, Phase::kFailed);
  pipeline_.label = "orders";
  EXPECT_EQ(RunToEnd().phase, Phase::kDone);
  EXPECT_THAT(sink_->published, SizeIs(3));
}

TEST_F(ProgressTest, ACommitThatHangsIsLag) {
  RunProgress& run = BeginConnected();
  progress::Tally tally = run.Emitted(100);
  tally.rows = 1;
  run.Delivered(tally);
  SourceProgress(run).Behind({});
  run.Committing();
  now_ += 90s;
  EXPECT_EQ(progress_->Report().lag, 90s);
  run.Committed(PositionAt(1));
  EXPECT_EQ(progress_->Report().lag, 0s);
}

TEST_F(ProgressTest, ACopyEndsWhenItsLastRowsAreDeliveredAndOutlastsARetry) {
  const SchemaPtr orders = TableSchema::Make({"shop", "orders"}, {});
  RunProgress& run = BeginConnected();
  const SourceProgress source(run);
  const auto emit = [&](std::uint64_t rows) {
    progress::Tally tally = run.Emitted(100);
    tally.copied = {{orders, rows}};
    return tally;
  };
  source.WillCopy(orders->name, 100);
  source.WillCopy({"shop", "dropped_meanwhile"}, 5);
  run.Delivered(emit(60));
  std::ignore = emit(40);
  source.Copied(orders->name);
  run.Retrying(HintedOutage(), false);
  EXPECT_EQ(progress_->Report().copy_totals.rows_left, 45);

  source.WillCopy(orders->name, 50);
  const progress::Tally last = emit(50);
  source.Copied(orders->name);
  EXPECT_EQ(progress_->Report().phase, Phase::kCopying);
  run.Delivered(last);
  const ProgressReport report = progress_->Report();
  EXPECT_EQ(report.phase, Phase::kStreaming);
  ASSERT_THAT(report.copies, SizeIs(1));
  EXPECT_EQ(report.copies[0].rows, 110);
  EXPECT_EQ(report.copies[0].expected, 110);
  EXPECT_TRUE(report.copies[0].ended);
}

TEST_F(ProgressTest, StaysSmallWithThousandsOfTablesAndSplits) {
  RunProgress& run = BeginConnected();
  Checkpoint checkpoint;
  for (int i = 0; i < 5000; ++i) {
    const TableName name{"shop", std::to_string(i)};
    SourceProgress(run).WillCopy(name, 10);
    if (i < 2000) SourceProgress(run).Copied(name);
    checkpoint.splits[name.table] = "0";
  }
  run.Committed(checkpoint);
  const ProgressReport report = progress_->Report();
  EXPECT_THAT(report.copies, SizeIs(40));
  EXPECT_EQ(report.copy_totals.tables_copied, 2000);
  EXPECT_EQ(report.copy_totals.tables_left, 3000);
  EXPECT_THAT(report.position, SizeIs(20));
  EXPECT_EQ(report.splits, 5000);
}

TEST_F(ProgressTest, AnOpenPipelineOutlivesItsRunsAndIsAsReadyAsTheWorst) {
  EXPECT_FALSE(progress_->Report().ready());
  progress_->Open();
  EXPECT_TRUE(progress_->Report().ready());
  RunProgress& first = BeginConnected("1001");
  RunProgress& second = BeginConnected("1002");
  SourceProgress(first).Behind({3});
  SourceProgress(second).Behind({4});
  EXPECT_EQ(progress_->Report().backlog.value_or(Backlog()).amount, 7);
  second.Retrying(HintedOutage(), false);
  EXPECT_EQ(progress_->Report().phase, Phase::kRetrying);
  progress_->End(second, HintedOutage());
  progress_->End(first, {});
  EXPECT_TRUE(progress_->Report().ready());
  EXPECT_EQ(progress_->Report().retries, 1);
  progress_->Close(HintedOutage());
  EXPECT_EQ(progress_->Report().phase, Phase::kFailed);
}

TEST(TallyTest, SaysWhatASchemaChangeDid) {
  const SchemaChange change{
      .table = {"shop", "orders"},
      .before = TableSchema::Make({"shop", "orders"}, {{"id"}, {"fax"}, {"name"}, {"total"}}),
      .after =
          TableSchema::Make({"shop", "orders"}, {{"id"}, {"title"}, {"total", ValueType::kInt64}, {"note"}}),
      .renamed_columns = {{"name", "title"}}};
  const SchemaChange announcement{.after = change.after};
  progress::Tally tally;
  tally.CountRead({.entries = {std::make_shared<const SchemaChange>(change),
                               std::make_shared<const SchemaChange>(announcement)}});
  ASSERT_THAT(tally.recent_schema_changes, SizeIs(1));
  EXPECT_EQ(tally.recent_schema_changes[0].summary,
            "renamed name to title; changed total; added note; dropped fax");
}

}  // namespace
}  // namespace levada
