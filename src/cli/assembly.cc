#include "cli/assembly.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "cli/connector_table.h"
#include "config/pipeline_spec.h"
#include "engine/identity.h"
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

/// `ids` holds those of the pipelines before this one.
std::optional<Job> MakeJob(PipelineSpec spec, const RunCommand& command, std::set<std::string>& ids,
                           Problems& problems) {
  const auto source = spec.source ? Configure(Sources(), "source", *spec.source, problems) : nullptr;
  auto steps = transforms::MakeTransforms(spec.transforms, problems);
  const auto sink = spec.sink ? Configure(Sinks(), "sink", *spec.sink, problems) : nullptr;
  if (!spec.source || !spec.sink || !problems.empty()) return std::nullopt;

  const std::string id = PipelineId(spec.name, spec.source->url, spec.sink->url);
  if (!ids.insert(id).second) {
    problems.Add(spec.place, Fail(ErrorKind::kConfig, "an earlier pipeline is also known as '{}'", id)
                                 .Hint("give each a name of its own"));
  }
  const PipelineContext context{
      .name = id,
      .state_directory = command.state.value_or(DefaultStateHome()) + "/" + DirectoryNameFor(id),
      .keeps_state = command.state.has_value()};
  Pipeline pipeline{.label = spec.name.empty() ? spec.source->url.Identity() : spec.name,
                    .source_scheme = spec.source->url.scheme,
                    .source = Make(*source, *spec.source, context, problems),
                    .transforms = std::move(steps),
                    .sink = Make(*sink, *spec.sink, context, problems),
                    .memory = spec.memory.bytes,
                    .spill_directory = context.state_directory + "/spill",
                    .once = command.once,
                    .schema_changes = spec.schema_changes};
  if (!problems.empty()) return std::nullopt;
  pipeline.commits = {.interval = spec.commit_interval.value_or(pipeline.sink->commit_interval()),
                      .rows = static_cast<std::uint64_t>(spec.commit_rows)};
  return Job{std::move(pipeline), spec.sink->url.scheme == "-"};
}

}  // namespace

std::vector<Job> Assemble(std::span<const Setting> documents, const RunCommand& command, Problems& problems) {
  std::vector<Job> jobs;
  std::set<std::string> ids;
  for (const Setting& document : documents) {
    std::optional<Job> job = MakeJob(ReadPipelineSpec(document, problems), command, ids, problems);
    if (job) jobs.push_back(*std::move(job));
  }
  if (jobs.size() == 1) jobs.front().pipeline.label.clear();
  return jobs;
}

}  // namespace levada::cli
