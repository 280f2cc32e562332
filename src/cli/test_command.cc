#include "cli/test_command.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <ranges>

#include "base/printable.h"
#include "cli/testing/trial.h"

namespace levada::cli {
namespace {

using testing::TestCase;
using enum ErrorKind;

std::vector<TestCase> ReadCases(const RunCommand& command, Problems& problems) {
  std::vector<std::string> files = command.cases;
  if (files.empty() && (!command.file || command.language == Language::kCanal)) {
    problems.Add({"command line"}, Fail(kConfig, "no tests are given").Hint("name their file with --cases"));
  } else if (files.empty()) {
    files.push_back(std::filesystem::path(*command.file).replace_extension(".test.yaml"));
  }
  std::vector<TestCase> cases;
  for (const std::string& file : files) cases.append_range(testing::ReadTestCases(file, problems));
  return cases;
}

Result<std::string> TryOnItsPipeline(const TestCase& test, const std::vector<PipelineSpec>& pipelines) {
  if (test.pipeline.empty() && pipelines.size() == 1) return testing::Try(test, pipelines.front());
  const auto named = std::ranges::find(pipelines, test.pipeline, &PipelineSpec::name);
  if (!test.pipeline.empty() && named != pipelines.end()) return testing::Try(test, *named);
  return Fail(kConfig, "the test names none of the pipelines")
      .Hint("set its key pipeline to one of their names: {}",
            fmt::join(pipelines | std::views::transform(&PipelineSpec::name), ", "));
}

ExitStatus Refuse(const Problems& problems) {
  for (const Error& problem : problems.errors()) log::Report(problem);
  return ExitStatus::kBadConfig;
}

}  // namespace

Result<ExitStatus> RunTests(std::span<const Setting> documents, const RunCommand& command) {
  std::signal(SIGPIPE, SIG_IGN);  // The program of an `exec` transform may end early.
  Problems problems;
  std::vector<PipelineSpec> pipelines;
  for (const Setting& document : documents) pipelines.push_back(ReadPipelineSpec(document, problems));
  const std::vector<TestCase> cases = ReadCases(command, problems);
  if (!problems.empty()) return Refuse(problems);

  std::size_t failed = 0;
  for (const TestCase& test : cases) {
    const Result<std::string> difference = TryOnItsPipeline(test, pipelines);
    if (!difference) problems.Add(test.place, difference.error());
    const bool passed = difference && difference->empty();
    if (!passed) ++failed;
    fmt::println("{:6} {}{}{}", passed ? "ok" : "FAILED", test.place, test.name.empty() ? "" : ": ",
                 Printable(test.name));
    for (const std::string& line : testing::LinesOf(difference.value_or("")))
      fmt::println("    {}", Printable(line));
  }
  fmt::println("{} passed, {} failed", cases.size() - failed, failed);
  if (std::fflush(stdout) == EOF) return FailWithErrno("writing to", "standard output");
  if (!problems.empty()) return Refuse(problems);
  return failed == 0 ? ExitStatus::kDone : ExitStatus::kFailed;
}

}  // namespace levada::cli
