#include "cli/assembly/blueprint.h"

#include <algorithm>
#include <utility>

#include "cli/assembly/endpoints.h"
#include "engine/identity.h"
#include "engine/reconcile/diff_source.h"
#include "engine/rounds.h"
#include "transforms/transforms.h"

namespace levada::cli {

Upstream::Upstream(PipelineSpec& spec, Problems& problems)
    : source(spec.source ? Configure(Sources(), "source", *spec.source, problems) : nullptr),
      transforms(transforms::MakeTransforms(spec.transforms, problems)) {}

Pipeline Blueprint::MakeUpToSink(Upstream upstream, Problems& problems) const {
  LEVADA_CHECK(spec.source.has_value());
  const bool masks = std::ranges::any_of(upstream.transforms, &Transform::masks);
  return {.label = label,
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
          .progress = progress,
          .signature = signature};
}

void Blueprint::Attach(std::unique_ptr<Sink> sink, Pipeline& pipeline) const {
  pipeline.commits = {.interval = spec.commit_interval.value_or(sink->commit_interval()),
                      .rows = static_cast<std::uint64_t>(spec.commit_rows)};
  pipeline.sink = std::move(sink);
  if (context.verifies) return;
  reconcile::ReconcileTables(pipeline, context.state_directory, context.keeps_state || !writes_stdout());
  GatherRounds(pipeline, spec.commit_interval.has_value());
}

Result<Pipeline> Blueprint::MakeInto(std::unique_ptr<Sink> sink) const {
  PipelineSpec own = spec;
  Problems problems;
  Pipeline pipeline = MakeUpToSink(Upstream(own, problems), problems);
  if (!problems.empty()) return problems.errors().front();
  Attach(std::move(sink), pipeline);
  return pipeline;
}

Blueprint Blueprint::For(std::string_view reader) const {
  Blueprint own = *this;
  own.context.name += fmt::format(" for {}", reader);
  own.context.state_directory += fmt::format("/runs/{}", reader);
  own.label = label.empty() ? std::string(reader) : fmt::format("{} {}", label, reader);
  return own;
}

}  // namespace levada::cli
