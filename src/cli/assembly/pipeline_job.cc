#include "cli/assembly/pipeline_job.h"

#include <utility>

#include "engine/group/member.h"
#include "engine/group/sole_sink.h"

namespace levada::cli {
namespace {

constexpr std::string_view kRunAlone =
    "run one process, with offsets_group in place of group to show its position to lag monitors";

}  // namespace

Result<Job> MakePipelineJob(const Blueprint& blueprint, Pipeline upstream, std::unique_ptr<Sink> sink) {
  const auto pipeline = std::make_shared<Pipeline>(std::move(upstream));
  const bool joins = pipeline->source->group() != nullptr;
  const auto* seating = dynamic_cast<const group::Seating*>(sink.get());
  if (joins && seating == nullptr) return CannotBeShared(*blueprint.spec.sink);
  Sink* const innermost = sink.get();  // The pipeline keeps it, within whatever wraps it.
  // A sink that gave up at a stop would lose what such a source no longer has.
  const bool may_give_up = !pipeline->source->lets_go();
  // Even with no group now, it may have had one.
  if (seating != nullptr && pipeline->source_scheme == "kafka")
    sink = group::MakeSoleSink(std::move(sink), *seating, pipeline->dead_letters);
  blueprint.Attach(std::move(sink), *pipeline);

  const auto run_alone = [pipeline, innermost, may_give_up](PipelineRunner& runner,
                                                            const std::stop_token& stop) {
    if (may_give_up) innermost->Heed(stop);
    return runner.Run(*pipeline, stop);
  };
  Job job{.run = run_alone,
          .writes_stdout = blueprint.writes_stdout(),
          .pipeline = pipeline,
          .parts = [pipeline]() -> Result<std::vector<std::shared_ptr<Pipeline>>> {
            return std::vector{pipeline};
          }};
  if (!joins) return job;
  // The source that gathers rounds offers no group.
  if (pipeline->source->group() == nullptr) {
    return Fail(ErrorKind::kConfig, "a query over whole rounds would see only one member's part of a group")
        .Hint("{}", kRunAlone);
  }
  if (!pipeline->schema_changes.follows_all()) {
    return Fail(ErrorKind::kConfig,
                "a policy in `schema_changes` must see all of a table's rows, and no member of a group does")
        .Hint("{}", kRunAlone);
  }
  job.run = [pipeline, seating, innermost, blueprint](PipelineRunner& runner, const std::stop_token& stop) {
    innermost->Heed(stop);
    const auto make = [&](std::unique_ptr<Sink> seat) { return blueprint.MakeInto(std::move(seat)); };
    return group::RunMember(*pipeline, *seating, make, runner, stop);
  };
  return job;
}

Error CannotBeShared(const EndpointSpec& sink) {
  return Fail(ErrorKind::kConfig, "the members of a group cannot share {}",
              sink.url.scheme == "-" ? "standard output" : fmt::format("a {} sink", sink.url.scheme))
      .Hint("{}; {}", kRunAlone,
            sink.url.scheme == "hudi" ? "a load that outgrows one machine runs on Spark"
                                      : "a group can write to Kafka, databases and files");
}

}  // namespace levada::cli
