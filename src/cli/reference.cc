#include "cli/reference.h"

#include <fmt/format.h>

#include <vector>

#include "cli/connector_table.h"
#include "cli/usage/help.h"
#include "config/pipeline_spec.h"
#include "transforms/transforms.h"

namespace levada::cli {
namespace {

struct Section {
  std::string title;
  std::string summary;
  std::vector<OptionDescription> options;
};

template <typename Endpoint>
Section Describe(std::string_view role, const ConnectorEntry<Endpoint>& entry) {
  std::string summary(entry.summary);
  if (!entry.alias.empty()) summary += fmt::format(" The scheme may also be `{}`.", entry.alias);
  return {fmt::format("{} `{}`", role, entry.form), summary, entry.DescribeOptions()};
}

std::vector<Section> Sections() {
  PipelineSpec spec;
  OptionSet options;
  Problems unused;
  spec.Declare(options, unused);
  std::vector<Section> sections{
      {"Pipeline", "The keys of a pipeline file, which `--set KEY=VALUE` also sets.", options.Describe()}};
  for (const auto& entry : Sources()) sections.push_back(Describe("Source", entry));
  for (const auto& [name, main_option, summary, described] : transforms::DescribeTransforms()) {
    sections.push_back({fmt::format("Transform `{}`", name), std::string(summary), described});
  }
  for (const auto& entry : Sinks()) sections.push_back(Describe("Sink", entry));
  for (const auto& entry : Services()) sections.push_back(Describe("Sink", entry));
  return sections;
}

std::string TableCell(std::string_view text) {
  std::string cell;
  for (const char c : text) cell += c == '|' ? "\\|" : std::string(1, c);
  return cell;
}

}  // namespace

std::string OptionsAsText() {
  std::string text;
  for (const Section& section : Sections()) {
    text += fmt::format("{}{}\n  {}\n", text.empty() ? "" : "\n", section.title, section.summary);
    for (const auto& [name, syntax, default_text, help] : section.options) {
      text +=
          usage::HelpEntry(fmt::format("  {}={}", name, syntax),
                           default_text.empty() ? help : fmt::format("{} Default: {}", help, default_text));
    }
  }
  return text;
}

std::string OptionsAsMarkdown() {
  std::string page =
      "# Options\n\n"
      "<!-- Made by `levada options --markdown`. Edit the declarations, not this page. -->\n\n"
      "An endpoint's option can be a YAML key, a URL query parameter or `--set source.KEY=VALUE`.\n"
      "[Pipelines](pipelines.md) says how values are written.\n";
  for (const Section& section : Sections()) {
    page += fmt::format("\n## {}\n\n{}\n\n| Option | Value | Default | Meaning |\n|---|---|---|---|\n",
                        section.title, section.summary);
    for (const auto& [name, syntax, default_text, help] : section.options) {
      page += fmt::format("| `{}` | `{}` | {} | {} |\n", name, TableCell(syntax),
                          default_text.empty() ? "" : "`" + TableCell(default_text) + "`", TableCell(help));
    }
  }
  return page;
}

}  // namespace levada::cli
