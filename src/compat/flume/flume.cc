#include "compat/flume/flume.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "compat/flume/channels.h"
#include "compat/flume/interceptors.h"
#include "compat/flume/selector.h"
#include "compat/flume/sources.h"
#include "model/checkpoint.h"

namespace levada::compat::flume {
namespace {

using Channels = std::map<std::string, Channel>;

/// A position is kept under this name, so it must change only when Flume's own position would.
std::string PipelineName(const Agent& agent, std::string_view from, std::string_view to, const Flow& flow) {
  constexpr std::size_t kHashDigits = 8;
  // Agents of any name share a Kafka group, and its members must have one pipeline.
  return fmt::format("flume.{}.{}.{}.{}", flow.kafka ? flow.kafka->group : agent.name, from, to,
                     Blob::Make(flow.identity)->hash.substr(0, kHashDigits));
}

/// The channels of one source that one pipeline serves.
struct Branch {
  std::string first_channel;
  std::vector<const Destination*> destinations;
  std::map<std::string, std::string> labels;  ///< By channel.
};

std::vector<Branch> Branches(const Selector& selector, const Channels& channels) {
  std::vector<Branch> branches;
  Selector::Channels reached = selector.Reached();
  std::ranges::sort(reached);  // The order in the file must not decide a pipeline's name.
  for (const std::string& name : reached) {
    const Channel& channel = channels.at(name);
    const std::optional<Destination>& destination = channel.writer ? channel.writer : channel.sink;
    if (!destination) continue;
    auto branch = std::ranges::find_if(branches, [&](const Branch& known) {
      return !destination->signature.empty() &&
             known.destinations.front()->signature == destination->signature &&
             std::ranges::none_of(known.labels,
                                  [&](const auto& of) { return selector.Copies(of.first, name); });
    });
    if (branch == branches.end()) branch = branches.insert(branch, {name});
    branch->destinations.push_back(&*destination);
    branch->labels[name] = destination->topic.empty() ? name : destination->topic;
  }
  return branches;
}

/// Those that the source names and the agent has.
Selector::Channels TakeChannels(Component& source, const Channels& channels, std::int64_t batch_size) {
  source.Require("channels");
  Selector::Channels names;
  for (std::string& name : source.TakeNames("channels")) {
    const auto found = channels.find(name);
    if (found == channels.end()) {
      source.Refuse("channels", fmt::format("the agent lists no channel '{}'", name));
      continue;
    }
    const Channel& channel = found->second;
    channel.CheckBatch(source, batch_size);
    if (!channel.writer && channel.sink_name.empty())
      source.Fault(fmt::format("no sink takes from its channel {}, so its events would go nowhere", name));
    names.push_back(std::move(name));
  }
  return names;
}

void AddPipelines(Component& source, Flow shared, const Agent& agent, const Channels& channels,
                  std::vector<Setting>& pipelines) {
  TranslateInterceptors(source, shared);
  const Selector selector(source, TakeChannels(source, channels, shared.batch_size), shared);
  source.Finish();
  const std::string from =
      shared.file_group.empty() ? source.name() : source.name() + "." + shared.file_group;
  const std::vector<Branch> branches = Branches(selector, channels);
  for (const Branch& branch : branches) {
    Flow flow = shared;
    if (branches.size() > 1) Share(flow, source, branch.first_channel);
    const std::string label = selector.Narrow(flow, branch.labels);
    for (const Destination* destination : branch.destinations) {
      if (destination->check) destination->check(flow);
    }
    Setting sink = branch.destinations.front()->finish(flow, label);
    std::string name = PipelineName(agent, from, branch.first_channel, flow);
    pipelines.push_back(std::move(flow).Finish(std::move(name), std::move(sink)));
  }
}

}  // namespace

Translation Translate(const std::string& path, const Invocation& invocation, Problems& problems) {
  Findings findings{problems};
  Agent agent(path, invocation, findings);
  if (!problems.empty()) return {};
  const Channels channels = ReadChannels(agent);
  std::vector<Setting> pipelines;
  for (Component& source : agent.sources) {
    for (Flow& flow : TranslateSource(source)) {
      AddPipelines(source, std::move(flow), agent, channels, pipelines);
      if (!problems.empty()) break;  // Another file group would repeat them.
    }
  }
  for (const auto& [name, channel] : channels) {
    if (!channel.reader || !channel.sink) continue;
    if (invocation.once && !agent.sources.empty())
      channel.component->Note("with --once, its sink gets only what its topic holds at the start");
    Flow flow = *channel.reader;
    if (channel.sink->check) channel.sink->check(flow);
    Setting sink = channel.sink->finish(flow, Literal(channel.sink->topic));
    std::string pipeline_name = PipelineName(agent, name, channel.sink_name, flow);
    pipelines.push_back(std::move(flow).Finish(std::move(pipeline_name), std::move(sink)));
  }
  if (pipelines.empty() && problems.empty()) {
    problems.Add({path}, Fail(ErrorKind::kConfig, "the agent {} moves no events", agent.name)
                             .Hint("it needs a source, or a Kafka channel with a sink"));
  }
  if (!findings.needless.empty()) {
    findings.notes.push_back(
        fmt::format("ignoring what levada has no need of: {}", fmt::join(findings.needless, ", ")));
  }
  return {std::move(pipelines), std::move(findings.notes)};
}

}  // namespace levada::compat::flume
