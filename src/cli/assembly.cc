#include "cli/assembly.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "cli/assembly/endpoints.h"
#include "cli/assembly/pipeline_job.h"
#include "cli/assembly/service_job.h"
#include "cli/own_tables.h"
#include "compat/streamer/streamer.h"
#include "compat/translation.h"
#include "engine/identity.h"
#include "engine/progress.h"

namespace levada::cli {
namespace {

/// To Flink a name is only a label, so files that were copied from one another often have the same.
std::shared_ptr<const Blob> SignatureIfNeeded(const Setting& document, const RunCommand& command) {
  if (command.language != Language::kFlinkCdc) return nullptr;
  return SignatureOf(command.file.value_or(""), compat::ToYaml({&document, 1}));
}

Blueprint Draw(const Setting& document, const PipelineSpec& spec, const RunCommand& command, bool is_alone) {
  const std::string id = PipelineId(spec.name, spec.source->url, spec.sink->url);
  const std::string label = spec.name.empty() ? EndpointId(spec.source->url) : spec.name;
  return {
      .spec = spec,
      .context = {.name = id,
                  .state_directory = command.state.value_or(DefaultStateHome()) + "/" + DirectoryNameFor(id),
                  .keeps_state = command.state.has_value(),
                  .names_dead_letters = !spec.dead_letters.empty(),
                  .verifies = command.action == Action::kVerify,
                  .memory = spec.memory.bytes,
                  .commit_interval = spec.commit_interval},
      .label = is_alone ? "" : label,
      .once = command.once,
      .progress = std::make_shared<Progress>(),
      .signature = SignatureIfNeeded(document, command)};
}

/// Of a transform only its kind, since its options may be secret.
Watched WatchedOf(const Blueprint& blueprint) {
  Watched watched{.name = blueprint.context.name,
                  .source = EndpointId(blueprint.spec.source->url),
                  .sink = EndpointId(blueprint.spec.sink->url),
                  .progress = blueprint.progress};
  for (const Setting& transform : blueprint.spec.transforms)
    watched.transforms.push_back(transform.children.front().key);
  return watched;
}

void HintAtStreamersFlags(Job& job) {
  job.run = [run = std::move(job.run)](PipelineRunner& runner, const std::stop_token& stop) {
    RunReport report = run(runner, stop);
    if (!report.outcome) report.outcome = compat::streamer::WithFlagInHint(report.outcome.error());
    return report;
  };
}

/// `ids` holds those of the pipelines before this one.
std::optional<Job> MakeJob(const Setting& document, const RunCommand& command, bool is_alone,
                           std::set<std::string>& ids, Problems& problems) {
  PipelineSpec spec = ReadPipelineSpec(document, problems);
  const bool serves =
      spec.sink && std::ranges::contains(Services(), spec.sink->url.scheme, &ConnectorEntry<Service>::scheme);
  Upstream upstream(spec, problems);
  const auto service = serves ? Configure(Services(), "sink", *spec.sink, problems) : nullptr;
  const auto sink = spec.sink && !serves ? Configure(Sinks(), "sink", *spec.sink, problems) : nullptr;
  if (!spec.source || !spec.sink || !problems.empty()) return std::nullopt;

  if (WritesItsOwnTables(spec)) {
    problems.Add(spec.sink->place, Fail(ErrorKind::kConfig, "the sink would write the source's own tables")
                                       .Hint("name another database, or other tables with sink.table"));
  }
  const Blueprint blueprint = Draw(document, spec, command, is_alone);
  if (const std::string& id = blueprint.context.name; !ids.insert(id).second) {
    problems.Add(spec.place, Fail(ErrorKind::kConfig, "an earlier pipeline is also known as '{}'", id)
                                 .Hint("give each a name of its own"));
  }
  Pipeline pipeline = blueprint.MakeUpToSink(std::move(upstream), problems);
  const std::shared_ptr<Service> made_service =
      serves ? Make(*service, *spec.sink, blueprint.context, problems) : nullptr;
  std::unique_ptr<Sink> made_sink = serves ? nullptr : Make(*sink, *spec.sink, blueprint.context, problems);
  if (!problems.empty()) return std::nullopt;

  Result<Job> job = [&]() -> Result<Job> {
    if (!serves) return MakePipelineJob(blueprint, std::move(pipeline), std::move(made_sink));
    if (pipeline.source->group() != nullptr) return CannotBeShared(*spec.sink);
    if (pipeline.source->lets_go() && !blueprint.context.verifies) {
      return Fail(ErrorKind::kConfig,
                  "each client of a {} sink reads from a position of its own, and this source keeps only one",
                  spec.sink->url.scheme)
          .Hint(
              "send its changes to Kafka, where the formats canal-json and canal-protobuf suit Canal's "
              "clients");
    }
    return MakeServiceJob(blueprint, made_service);
  }();
  if (!job) {
    problems.Add(spec.source->place, std::move(job).error());
    return std::nullopt;
  }
  if (command.language == Language::kStreamer) HintAtStreamersFlags(*job);
  job->watched = WatchedOf(blueprint);
  job->label = blueprint.label;
  return *std::move(job);
}

}  // namespace

std::vector<Job> Assemble(std::span<const Setting> documents, const RunCommand& command, Problems& problems) {
  std::vector<Job> jobs;
  std::set<std::string> ids;
  for (const Setting& document : documents) {
    std::optional<Job> job = MakeJob(document, command, documents.size() == 1, ids, problems);
    if (job) jobs.push_back(*std::move(job));
  }
  return jobs;
}

}  // namespace levada::cli
