#include "cli/testing/test_case.h"

#include <algorithm>
#include <utility>

#include "base/file.h"
#include "config/yaml.h"

namespace levada::cli::testing {
namespace {

using enum ErrorKind;

constexpr std::size_t kMostBytes = 1 << 20;

/// A block of text, or a list of texts.
Result<std::vector<std::string>> ReadLines(const Setting& written) {
  const auto is_text = [](const Setting& item) { return item.shape == Setting::Shape::kText; };
  if (written.shape == Setting::Shape::kMap || !std::ranges::all_of(written.children, is_text)) {
    return Fail(kConfig, "takes lines of text").Hint("write `{}: |` and indent them under it", written.key);
  }
  std::vector<std::string> lines = LinesOf(written.text);
  for (const Setting& item : written.children) lines.push_back(item.text);
  return lines;
}

}  // namespace

std::vector<std::string> LinesOf(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    lines.emplace_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

void TestCase::Declare(OptionSet& options) {
  const auto add_lines = [&](std::string_view key, auto* lines, std::string_view help) {
    const auto store = [lines](const Setting& written) -> Result<void> {
      *lines = LEVADA_TRY(ReadLines(written));
      return {};
    };
    options.AddNested(key, "TEXT|LIST", "", store, help);
  };
  const auto store_input = [this](const Setting& written) -> Result<void> {
    for (const std::string& line : LEVADA_TRY(ReadLines(written))) input += line + "\n";
    return {};
  };
  options.Add("name", &name, "What the test shows.");
  options.Add("pipeline", &pipeline, "The name of the pipeline to try, if its file has several.");
  options.Add("tables", &tables, "CREATE TABLE statements, as MySQL writes them. The input is then changes.");
  options.AddNested("input", "TEXT|LIST", "", store_input, "The sample records, a line for each.");
  options.Add("format", &format, "The format of the output, in place of the sink's.");
  add_lines("output", &output, "The lines that must come out, in order.");
  add_lines("routes", &routes, "The topic, folder or table that each record must go to, in order.");
  add_lines("rejects", &rejects,
            "A part of the reason for each record that must be rejected. Default: none.");
  options.Add("stops", &stops, "A part of the error with which the pipeline must stop.");
  options.Add("ignore", &ignore, "Members of JSON, at any depth, that may differ, such as a clock's.");
}

std::vector<TestCase> ReadTestCases(const std::string& path, Problems& problems) {
  const Result<std::string> text = ReadFile(path, kMostBytes);
  if (!text) {
    problems.Add({"tests"}, Error(text.error()).Hint("write that file, or name another with --cases"));
    return {};
  }
  const std::size_t earlier = problems.errors().size();
  std::vector<TestCase> cases;
  for (const Setting& document : ParseYaml(*text, path, problems, Dollars::kPlain)) {
    const auto has = [&](std::string_view key) {
      return std::ranges::contains(document.children, key, &Setting::key);
    };
    if (document.shape != Setting::Shape::kMap || !has("input")) {
      problems.Add(
          document.place,
          Fail(kConfig, "a test is a map with the key input").Hint("a line of --- starts each further test"));
      continue;
    }
    TestCase test{.place = document.place};
    OptionSet options;
    test.Declare(options);
    options.Apply(document.children, problems);
    if (!test.output && !test.routes && test.rejects.empty() && test.stops.empty()) {
      problems.Add(document.place,
                   Fail(kConfig, "the test expects nothing")
                       .Hint("give it output, routes, rejects or stops; `output: []` shows what comes out"));
    }
    cases.push_back(std::move(test));
  }
  if (cases.empty() && problems.errors().size() == earlier)
    problems.Add({path}, Fail(kConfig, "it holds no test"));
  return cases;
}

}  // namespace levada::cli::testing
