#include "cli/step_command.h"

#include <algorithm>

#include "base/log.h"
#include "engine/spread/channel.h"
#include "engine/spread/steps.h"

namespace levada::cli {
namespace {

Result<void> DoStep(std::span<const Job> jobs, const StepFlags& flags) {
  if (jobs.size() != 1) {
    return Fail(ErrorKind::kConfig, "a job on Spark is one pipeline, and this has {}", jobs.size())
        .Hint("give each a file of its own");
  }
  if (!jobs.front().pipeline) return spread::CannotWrite();
  const Pipeline& pipeline = *jobs.front().pipeline;
  LEVADA_TRY(spread::CheckSpreads(pipeline));
  spread::channel::Open();
  if (flags.verb != "coordinate") return spread::RunTask(pipeline, flags.verb);
  return spread::Coordinate(pipeline,
                            static_cast<std::size_t>(std::max<std::int64_t>(flags.slots.value_or(1), 1)));
}

}  // namespace

Result<ExitStatus> RunStep(std::span<const Job> jobs, const RunCommand& command) {
  const Result<void> done = DoStep(jobs, command.step);
  if (done) return ExitStatus::kDone;
  log::Report(done.error());
  return done.error().kind() == ErrorKind::kConfig ? ExitStatus::kBadConfig : ExitStatus::kFailed;
}

}  // namespace levada::cli
