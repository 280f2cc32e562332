#include "cli/testing/trial.h"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "cli/testing/destination.h"
#include "cli/testing/difference.h"
#include "cli/testing/endpoint_options.h"
#include "cli/testing/sample_source.h"
#include "engine/rounds.h"
#include "transforms/transforms.h"

namespace levada::cli::testing {
namespace {

using Lines = std::vector<std::string>;

Result<std::vector<std::unique_ptr<Transform>>> MakeTransforms(const PipelineSpec& spec) {
  for (const Setting& step : spec.transforms) {
    const auto conform = std::ranges::find(step.children, "conform", &Setting::key);
    if (conform == step.children.end()) continue;
    const auto schema = std::ranges::find(conform->children, "schema", &Setting::key);
    LEVADA_TRY(CheckSchemaIsFile(schema == conform->children.end() ? *conform : *schema));
  }
  Problems problems;
  auto made = transforms::MakeTransforms(spec.transforms, problems);
  if (!problems.empty()) return problems.errors().front();
  return made;
}

/// The whole input is one round.
Result<void> Run(Pipeline& pipeline, Destination& destination, std::vector<Reject>& rejects) {
  GatherRounds(pipeline, false);
  const auto take = [&](Parcel parcel) -> Result<void> {
    if (!parcel.decode) return {};
    ChangeBatch batch = LEVADA_TRY(parcel.decode());
    for (const auto& transform : pipeline.transforms) {
      rejects.append_range(std::exchange(batch.rejects, {}));
      batch = LEVADA_TRY(transform->Apply(std::move(batch)));
    }
    LEVADA_TRY(destination.Write(batch));
    rejects.append_range(batch.rejects);
    return {};
  };
  return pipeline.source->Read({.once = true,
                                .memory = pipeline.memory,
                                .spill_directory = std::filesystem::temp_directory_path(),
                                .emit = take});
}

std::string Section(std::string_view title, const std::string& difference) {
  return difference.empty() ? "" : fmt::format("{} (- expected, + found):\n{}", title, difference);
}

std::string CompareOutput(const TestCase& test, const Lines& found) {
  const auto canonical = [&](Lines lines) {
    for (std::string& line : lines) line = Canonical(line, test.ignore);
    return lines;
  };
  const Lines wanted = canonical(*test.output);
  const Lines got = canonical(found);
  std::string told =
      Section("output", Difference(*test.output, found, [&](auto i, auto j) { return wanted[i] == got[j]; }));
  const auto [first_wanted, first_got] = std::ranges::mismatch(wanted, got);
  if (wanted.size() != got.size() || first_wanted == wanted.end()) return told;
  for (const std::string& member : LinesOf(MemberDifferences(*first_wanted, *first_got))) {
    told += fmt::format("in line {}, {}\n", first_got - got.begin() + 1, member);
  }
  return told;
}

std::string CompareRejects(const Lines& expected, std::vector<Reject> rejects, const Samples& samples) {
  std::ranges::stable_sort(rejects, {}, &Reject::offset);
  Lines found;
  for (const Reject& reject : rejects) {
    found.push_back(fmt::format("line {}: {}", samples.line_at(reject.offset), reject.reason));
  }
  return Section("rejects",
                 Difference(expected, found, [&](auto i, auto j) { return found[j].contains(expected[i]); }));
}

}  // namespace

Result<std::string> Try(const TestCase& test, const PipelineSpec& pipeline) {
  Samples samples = LEVADA_TRY(MakeSamples(test, pipeline));
  Destination destination = LEVADA_TRY(Destination::Make(test, pipeline.sink.value()));
  auto transforms = LEVADA_TRY(MakeTransforms(pipeline));
  Pipeline tried{.source = std::move(samples.source),
                 .transforms = std::move(transforms),
                 .memory = pipeline.memory.bytes,
                 .once = true};
  std::vector<Reject> rejects;
  if (const Result<void> ran = Run(tried, destination, rejects); !ran) {
    const Error& error = ran.error();
    if (!test.stops.empty() && error.message().contains(test.stops)) return "";
    return fmt::format("the pipeline stopped: {}\n{}{}", error.message(),
                       error.hint().empty() ? "" : "hint: ", error.hint());
  }

  std::string told = test.stops.empty() ? "" : "the pipeline did not stop\n";
  if (test.output) told += CompareOutput(test, destination.lines());
  if (test.routes) {
    const auto meets = [&](auto i, auto j) { return (*test.routes)[i] == destination.routes()[j]; };
    told += Section("routes", Difference(*test.routes, destination.routes(), meets));
  }
  return told + CompareRejects(test.rejects, std::move(rejects), samples);
}

}  // namespace levada::cli::testing
