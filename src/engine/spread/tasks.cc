#include <algorithm>
#include <utility>

#include "engine/dead_letter_text.h"
#include "engine/progress/tally.h"
#include "engine/spread/channel.h"
#include "engine/spread/messages.h"
#include "engine/spread/spread_writer.h"
#include "engine/spread/steps.h"

namespace levada::spread {
namespace {

constexpr std::uint64_t kSampleRows = 4096;
/// About what a parcel weighs for each byte of a file.
constexpr double kWeightPerByte = 4;

Result<void> SendBlock(std::uint32_t shard, std::string_view block) {
  return channel::Send(static_cast<std::int32_t>(shard), block);
}

/// Takes a split through the transforms to a dealer. A task has one core, so all runs on the source's thread.
class SplitReader {
 public:
  SplitReader(const Pipeline& pipeline, Dealer& dealer) : pipeline_(pipeline), dealer_(dealer) {}

  Result<ReadReport> Read(const Split& split, Checkpoint shared, bool is_sample) && {
    SourceRun run = RunOf(pipeline_, std::move(shared));
    Result<void> taken;
    run.emit = [&](Parcel parcel) -> Result<void> {
      if (taken && parcel.decode) taken = Take(parcel);
      // A source must not take a fault of the later steps for damage to what it reads.
      return !taken || (is_sample && read_ >= kSampleRows) ? Stopped() : Result<void>();
    };
    Result<void> read = pipeline_.source->splitter()->ReadSplit(split.text, run);
    LEVADA_TRY(std::move(taken));
    if (is_sample && read_ >= kSampleRows) {
      report_.scale =
          std::max(1.0, split.rows != 0 ? static_cast<double>(split.rows) / static_cast<double>(read_)
                                        : static_cast<double>(split.bytes) * kWeightPerByte / weight_);
    } else {
      LEVADA_TRY(std::move(read));
    }
    if (is_sample) report_.letters.clear();
    report_.sink = LEVADA_TRY(dealer_.Finish());
    return std::move(report_);
  }

 private:
  Result<void> Take(Parcel& parcel) {
    ChangeBatch batch = LEVADA_TRY(parcel.decode());
    read_ += progress::CountRows(batch) + batch.rejects.size();
    weight_ += static_cast<double>(parcel.weight);
    LEVADA_TRY(TakeRejects(batch));
    for (const auto& transform : pipeline_.transforms) {
      batch = LEVADA_TRY(transform->Apply(std::move(batch)));
      LEVADA_TRY(TakeRejects(batch));
    }
    const std::uint64_t rows = progress::CountRows(batch);
    LEVADA_TRY(dealer_.Deal(batch));
    report_.rows += rows - batch.rejects.size();
    return TakeRejects(batch);
  }

  Result<void> TakeRejects(ChangeBatch& batch) {
    for (const Reject& reject : std::exchange(batch.rejects, {})) {
      report_.letters += EncodeDeadLetter(reject, pipeline_.dead_letters.with_bytes);
      ++report_.rejected;
      if (report_.letters.size() <= pipeline_.dead_letters.limit) continue;
      return Fail(ErrorKind::kFailed, "one split's dead letters would pass their limit; the last is since {}",
                  reject.reason)
          .Hint("mend that, or raise dead_letters_limit");
    }
    return {};
  }

  const Pipeline& pipeline_;
  Dealer& dealer_;
  ReadReport report_;
  std::uint64_t read_ = 0;
  double weight_ = 1;
};

Result<std::string> Learn(const Pipeline& pipeline, ReadBrief brief, const ReadTask& task) {
  SourceRun run = RunOf(pipeline, std::move(brief.shared));
  std::move_only_function<Checkpoint()> last = [] { return Checkpoint(); };
  run.emit = [&](Parcel parcel) -> Result<void> {
    if (parcel.checkpoint) last = std::move(parcel.checkpoint);
    return {};
  };
  LEVADA_TRY(pipeline.source->splitter()->ReadSplit(task.split.text, run));
  return Pack(last());
}

Result<std::string> Read(const Pipeline& pipeline, ReadBrief brief, const ReadTask& task, bool is_sample) {
  const auto discard = [](std::uint32_t, std::string_view) { return Result<void>(); };
  const std::unique_ptr<Dealer> dealer = LEVADA_TRY(pipeline.sink->spread_writer()->Deal(
      brief.sink, task.number, is_sample ? BlockOutlet(discard) : SendBlock));
  return Pack(
      LEVADA_TRY(SplitReader(pipeline, *dealer).Read(task.split, std::move(brief.shared), is_sample)));
}

/// Gives the task's report.
Result<std::string> Perform(const Pipeline& pipeline, std::string_view step, const std::string& brief,
                            const std::string& task) {
  SpreadWriter& writer = *pipeline.sink->spread_writer();
  if (step == "write") return writer.Write(brief, task, channel::Receive);
  if (step == "lookup" || step == "route") {
    LEVADA_TRY(step == "lookup" ? writer.LookUp(brief, task, SendBlock)
                                : writer.Route(brief, task, channel::Receive, SendBlock));
    return "";
  }
  if (step != "learn" && step != "sample" && step != "read")
    return Fail(ErrorKind::kConfig, "there is no step '{}'", step);
  ReadBrief reading = LEVADA_TRY(Unpack<ReadBrief>(brief));
  const ReadTask split = LEVADA_TRY(Unpack<ReadTask>(task));
  if (step == "learn") return Learn(pipeline, std::move(reading), split);
  return Read(pipeline, std::move(reading), split, step == "sample");
}

}  // namespace

SourceRun RunOf(const Pipeline& pipeline, std::optional<Checkpoint> resume_from) {
  return {.resume_from = std::move(resume_from),
          .once = true,
          .sink = pipeline.sink->traits(),
          .memory = pipeline.memory / 4,
          .spill_directory = pipeline.spill_directory};
}

Result<void> RunTask(const Pipeline& pipeline, std::string_view step) {
  const std::string brief = LEVADA_TRY(channel::ReceiveOne());
  const std::string task = LEVADA_TRY(channel::ReceiveOne());
  return channel::Send(channel::kMessage, LEVADA_TRY(Perform(pipeline, step, brief, task)));
}

}  // namespace levada::spread
