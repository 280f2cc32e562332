#include "cli/usage/help.h"

#include <fmt/ranges.h>

#include <ranges>
#include <utility>

#include "base/strings.h"

namespace levada::cli::usage {
namespace {

constexpr std::size_t kHelpColumn = 30;
constexpr std::size_t kLineWidth = 100;

std::string Indented(std::string_view lines) {
  std::string text;
  for (const auto line : std::views::split(lines, '\n')) {
    if (!line.empty()) text += fmt::format("  {}\n", std::string_view(line));
  }
  return text;
}

std::string LabelOf(const Flag& flag) {
  if (flag.is_positional()) return std::string(flag.names);
  const std::string names = fmt::to_string(fmt::join(SplitList(flag.names, ','), ", "));
  return flag.value.empty() ? names : fmt::format("{} {}", names, flag.value);
}

std::string UsageOf(const CommandForm& form, std::string_view path) {
  if (!form.choose) return fmt::format("{} COMMAND ...\n", path);
  std::string usage(path);
  for (const Flag& flag : form.flags) {
    const std::string_view name = SplitList(flag.names, ',').front();
    if (flag.is_positional()) {
      usage += flag.is_required ? fmt::format(" {}", name) : fmt::format(" [{}]", name);
    } else if (flag.is_required) {
      usage += fmt::format(" {} {}", name, flag.value);
    }
  }
  usage += form.flags.empty() ? "\n" : " [FLAGS]\n";
  if (form.subcommands.empty()) return usage;
  const auto tools = form.subcommands | std::views::transform(&CommandForm::name);
  return usage + fmt::format("{} {} ...  # as that command is typed\n", path, fmt::join(tools, "|"));
}

}  // namespace

std::string HelpEntry(std::string label, std::string_view help) {
  std::string entry;
  std::string line = std::move(label);
  if (line.size() >= kHelpColumn) entry += std::exchange(line, "") + "\n";
  for (const std::string_view word : SplitList(help, ' ')) {
    if (line.size() > kHelpColumn && line.size() + word.size() >= kLineWidth) {
      entry += std::exchange(line, "") + "\n";
    }
    line = fmt::format("{:{}} {}", line, kHelpColumn - 1, word);
  }
  return entry + line + "\n";
}

std::string HelpOf(const CommandForm& form, std::string_view path) {
  std::string text = fmt::format("{}.\n\nExamples:\n{}\nUsage:\n{}", form.summary, Indented(form.examples),
                                 Indented(UsageOf(form, path)));
  if (!form.choose) {
    text += "\nCommands:\n";
    for (const CommandForm& sub : form.subcommands)
      text += HelpEntry(fmt::format("  {}", sub.name), sub.summary);
    return text +
           fmt::format("\n`{} COMMAND --help` tells more, and `levada --version` the version.\n", path);
  }
  if (!form.flags.empty()) text += "\nFlags:\n";
  for (const Flag& flag : form.flags) text += HelpEntry("  " + LabelOf(flag), flag.help);
  return text;
}

}  // namespace levada::cli::usage
