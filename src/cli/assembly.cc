#include "cli/assembly.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "base/log.h"
#include "cli/connector_table.h"
#include "cli/own_tables.h"
#include "config/pipeline_spec.h"
#include "engine/identity.h"
#include "engine/inspector.h"
#include "engine/outcome.h"
#include "engine/progress.h"
#include "engine/reconcile/diff_source.h"
#include "engine/rounds.h"
#include "transforms/transforms.h"

namespace levada::cli {
namespace {

/// Finds the connector for `url`, and gives the URL that connector's own spelling.
template <typename Endpoint>
Result<std::unique_ptr<Connector<Endpoint>>> Resolve(std::span<const ConnectorEntry<Endpoint>> table,
                                                     std::string_view role, Url& url) {
  const auto entry = std::ranges::find_if(
      table, [&](const auto& known) { return url.scheme == known.scheme || url.scheme == known.alias; });
  if (entry == table.end()) {
    std::vector<std::string_view> schemes;
    for (const auto& known : table) {
      schemes.push_back(known.scheme);
      if (!known.alias.empty()) schemes.push_back(known.alias);
    }
    return Fail(ErrorKind::kConfig, "no {} has the scheme '{}'", role, url.scheme)
        .Hint("the {}s are: {}", role, fmt::join(schemes, ", "));
  }
  const bool wants_authority = entry->form.contains("://");
  // As with file:///path, an empty authority is another way to write a local path.
  if (!wants_authority && url.hosts.empty()) url.has_authority = false;
  if (url.has_authority != wants_authority) {
    return Fail(ErrorKind::kConfig, "a {} URL has the form {}", entry->scheme, entry->form);
  }
  url.scheme = entry->scheme;
  return entry->make();
}

/// The endpoint's connector, with its options set. Null if that cannot be.
template <typename Endpoint>
std::unique_ptr<Connector<Endpoint>> Configure(std::span<const ConnectorEntry<Endpoint>> table,
                                               std::string_view role, EndpointSpec& spec,
                                               Problems& problems) {
  auto connector = Resolve(table, role, spec.url);
  if (!connector) {
    problems.Add(spec.place, std::move(connector).error());
    return nullptr;
  }
  OptionSet options;
  (*connector)->Declare(options);
  options.Apply(spec.options, problems);
  return *std::move(connector);
}

template <typename Endpoint>
std::unique_ptr<Endpoint> Make(Connector<Endpoint>& connector, const EndpointSpec& spec,
                               const PipelineContext& context, Problems& problems) {
  auto endpoint = connector.Make(spec.url, context);
  if (endpoint) return *std::move(endpoint);
  problems.Add(spec.place, std::move(endpoint).error());
  return nullptr;
}

/// A pipeline's source and transforms, with their options set. Fit for use only if there were no problems.
struct Upstream {
  Upstream(PipelineSpec& spec, Problems& problems)
      : source(spec.source ? Configure(Sources(), "source", *spec.source, problems) : nullptr),
        transforms(transforms::MakeTransforms(spec.transforms, problems)) {}

  std::unique_ptr<SourceConnector> source;
  std::vector<std::unique_ptr<Transform>> transforms;
};

/// A pipeline that has been checked, and can be made as often as it has readers.
struct Blueprint {
  PipelineSpec spec;
  PipelineContext context;
  std::string label;
  bool once = false;
  std::shared_ptr<Progress> progress = std::make_shared<Progress>();

  Pipeline MakeUpToSink(Upstream upstream, Problems& problems) const {
    LEVADA_CHECK(spec.source.has_value());
    const bool masks = std::ranges::any_of(upstream.transforms, &Transform::masks);
    return {
        .label = label,
        .source_scheme = spec.source->url.scheme,
        .source = Make(*upstream.source, *spec.source, context, problems),
        .transforms = std::move(upstream.transforms),
        .memory = spec.memory.bytes,
        .spill_directory = context.state_directory + "/spill",
        .once = once,
        .schema_changes = spec.schema_changes,
        .dead_letters = {.directory = spec.dead_letters.empty() ? context.state_directory + "/dead-letters"
                                                                : spec.dead_letters,
                         .name = DirectoryNameFor(context.name),
                         .limit = spec.dead_letters_limit.bytes,
                         .with_bytes = !masks},
        .progress = progress};
  }

  [[nodiscard]] bool writes_stdout() const { return spec.sink && spec.sink->url.scheme == "-"; }

  void Attach(std::unique_ptr<Sink> sink, Pipeline& pipeline) const {
    pipeline.commits = {.interval = spec.commit_interval.value_or(sink->commit_interval()),
                        .rows = static_cast<std::uint64_t>(spec.commit_rows)};
    pipeline.sink = std::move(sink);
    if (context.verifies) return;
    reconcile::ReconcileTables(pipeline, context.state_directory, context.keeps_state || !writes_stdout());
    GatherRounds(pipeline, spec.commit_interval.has_value());
  }

  [[nodiscard]] Blueprint For(std::string_view reader) const {
    Blueprint own = *this;
    own.context.name += fmt::format(" for {}", reader);
    own.context.state_directory += fmt::format("/runs/{}", reader);
    own.label = label.empty() ? std::string(reader) : fmt::format("{} {}", label, reader);
    return own;
  }
};

using Parts = Result<std::vector<std::shared_ptr<Pipeline>>>;

Result<Pipeline> MakeReader(const Blueprint& blueprint, std::string_view reader, std::unique_ptr<Sink> sink) {
  Blueprint own = blueprint.For(reader);
  Problems problems;
  Pipeline pipeline = own.MakeUpToSink(Upstream(own.spec, problems), problems);
  if (!problems.empty()) return problems.errors().front();
  own.Attach(std::move(sink), pipeline);
  return pipeline;
}

Parts ReadersOf(const Service& service, const Blueprint& blueprint) {
  std::vector<std::shared_ptr<Pipeline>> parts;
  for (auto& [reader, sink] : LEVADA_TRY(service.Inspect()->Readers())) {
    parts.push_back(std::make_shared<Pipeline>(LEVADA_TRY(MakeReader(blueprint, reader, std::move(sink)))));
  }
  return parts;
}

RunReport Serve(Service& service, const Blueprint& blueprint, PipelineRunner& runner,
                const std::stop_token& stop) {
  std::atomic<std::uint64_t> rows = 0;
  std::atomic<std::uint64_t> rejected = 0;
  const auto feed = [&](std::string_view reader, std::unique_ptr<Sink> sink,
                        const std::stop_token& reader_stop) -> Result<void> {
    const Pipeline pipeline = LEVADA_TRY(MakeReader(blueprint, reader, std::move(sink)));
    RunReport report = runner.Run(pipeline, reader_stop);
    rows += report.rows;
    rejected += report.rejected;
    return std::move(report.outcome);
  };
  log::TagThread(blueprint.label);
  Result<void> outcome = OutcomeOf([&] { return service.Serve({blueprint.once, stop, feed}); });
  return {std::move(outcome), rows, rejected};
}

/// `ids` holds those of the pipelines before this one.
std::optional<Job> MakeJob(PipelineSpec spec, const RunCommand& command, bool is_alone,
                           std::set<std::string>& ids, Problems& problems) {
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
  const std::string id = PipelineId(spec.name, spec.source->url, spec.sink->url);
  if (!ids.insert(id).second) {
    problems.Add(spec.place, Fail(ErrorKind::kConfig, "an earlier pipeline is also known as '{}'", id)
                                 .Hint("give each a name of its own"));
  }
  Blueprint blueprint{.spec = spec, .once = command.once};
  blueprint.context = {
      .name = id,
      .state_directory = command.state.value_or(DefaultStateHome()) + "/" + DirectoryNameFor(id),
      .keeps_state = command.state.has_value(),
      .names_dead_letters = !spec.dead_letters.empty(),
      .verifies = command.action == Action::kVerify,
      .memory = spec.memory.bytes,
      .commit_interval = spec.commit_interval};
  if (!is_alone) blueprint.label = spec.name.empty() ? EndpointId(spec.source->url) : spec.name;

  Watched watched{.name = id,
                  .source = EndpointId(spec.source->url),
                  .sink = EndpointId(spec.sink->url),
                  .progress = blueprint.progress};
  const auto pipeline = std::make_shared<Pipeline>(blueprint.MakeUpToSink(std::move(upstream), problems));
  if (serves) {
    const std::shared_ptr<Service> made = Make(*service, *spec.sink, blueprint.context, problems);
    return Job{.run = [made, blueprint](
                          PipelineRunner& runner,
                          const std::stop_token& stop) { return Serve(*made, blueprint, runner, stop); },
               .service = made,
               .watched = std::move(watched),
               .parts = [made, blueprint] { return ReadersOf(*made, blueprint); }};
  }
  std::unique_ptr<Sink> made = Make(*sink, *spec.sink, blueprint.context, problems);
  if (!made) return std::nullopt;
  blueprint.Attach(std::move(made), *pipeline);
  return Job{.run = [pipeline](PipelineRunner& runner,
                               const std::stop_token& stop) { return runner.Run(*pipeline, stop); },
             .writes_stdout = blueprint.writes_stdout(),
             .pipeline = pipeline,
             .watched = std::move(watched),
             .parts = [pipeline]() -> Parts { return std::vector{pipeline}; }};
}

}  // namespace

std::vector<Job> Assemble(std::span<const Setting> documents, const RunCommand& command, Problems& problems) {
  std::vector<Job> jobs;
  std::set<std::string> ids;
  for (const Setting& document : documents) {
    std::optional<Job> job =
        MakeJob(ReadPipelineSpec(document, problems), command, documents.size() == 1, ids, problems);
    if (job) jobs.push_back(*std::move(job));
  }
  return jobs;
}

}  // namespace levada::cli
