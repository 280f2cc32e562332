#include "cli/arguments.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/strings.h"
#include "cli/json_schema.h"
#include "cli/reference.h"
#include "cli/usage/commands.h"
#include "cli/usage/completion.h"
#include "cli/usage/help.h"
#include "cli/usage/parser.h"
#include "compat/streamer/flags.h"
#include "config/spelling.h"
#include "storage/small_file.h"

namespace levada::cli {
namespace {

using usage::CommandForm;
using usage::Typed;
using enum ErrorKind;

/// Or enough of one to hold a password, which an error about a missing file would repeat.
bool IsUrl(std::string_view text) {
  const std::size_t colon = text.find(':');
  return text.contains("://") || (colon != std::string_view::npos && text.substr(colon).contains('@'));
}

std::optional<Assignment> SplitAssignment(std::string_view flag, const std::string& text) {
  const std::string path(LeadingName(text));
  if (path.empty() || text[path.size()] != '=') return std::nullopt;
  return Assignment{fmt::format("{} {}", flag, path), path, text.substr(path.size() + 1)};
}

Result<std::vector<Assignment>> AssignmentsOf(const Typed& typed) {
  std::vector<Assignment> assignments;
  if (typed.from) assignments.emplace_back("--from", "source.url", *typed.from);
  if (typed.to) assignments.emplace_back("--to", "sink.url", *typed.to);
  if (typed.name) assignments.emplace_back("--name", "name", *typed.name);
  for (const std::string& text : typed.sets) {
    std::optional<Assignment> set = SplitAssignment("--set", text);
    if (!set) return Fail(kConfig, "--set takes KEY=VALUE").Hint("as in --set source.tables=shop.orders");
    assignments.push_back(*std::move(set));
  }
  for (const std::string& text : typed.sets_from_environment) {
    std::optional<Assignment> set = SplitAssignment("--set-env", text);
    const char* value = set ? std::getenv(set->value.c_str()) : nullptr;
    if (value == nullptr) {
      // What stands for the variable is not repeated: after a stray $ it is the secret itself.
      return Fail(kConfig, "{} names no variable of the environment", set ? set->flag : "--set-env")
          .Hint("export one, and give its name with no $, as in --set-env source.password=CDC_PASSWORD");
    }
    assignments.emplace_back(set->flag, set->path, value);
  }
  return assignments;
}

Result<Command> ToRunCommand(const Typed& typed, std::string_view path) {
  RunCommand command = typed.run;
  if (command.file && IsUrl(*command.file)) {
    return Fail(kConfig, "a URL stands where a pipeline file should").Hint("put --from before it");
  }
  command.assignments = LEVADA_TRY(AssignmentsOf(typed));
  const auto sets_source = [](const Assignment& set) { return set.path.starts_with("source"); };
  if (command.language == Language::kLevada && !command.file &&
      std::ranges::none_of(command.assignments, sets_source)) {
    return Fail(kConfig, "`{}` needs a pipeline file or --from", path)
        .Hint("try `{} --from mysql://user@host/database`", path);
  }
  if (command.state == "") return Fail(kConfig, "--state needs a directory");
  if (typed.verbose) command.log_level = log::Level::kDebug;
  if (typed.quiet) command.log_level = log::Level::kWarning;
  command.aws_sdk = storage::HoldAwsSdk();
  return command;
}

/// Names `word` only as far as it is a flag or a command: the rest may be a secret.
Error Unexpected(std::string_view word, const CommandForm& form) {
  const bool is_flag = word.starts_with('-');
  if (!is_flag && (form.choose || LeadingName(word) != word)) {
    return Fail(kConfig, "an argument belongs to no flag or command");
  }
  const std::vector<std::string> foreign = usage::ForeignFlags(form);
  std::vector<std::string_view> known(foreign.begin(), foreign.end());
  for (const usage::Flag& flag : form.flags) known.append_range(SplitList(flag.names, ','));
  for (const CommandForm& command : form.subcommands) known.push_back(command.name);

  const std::string_view name = is_flag && !word.starts_with("--") ? word.substr(0, 2) : LeadingName(word);
  Error error = Fail(kConfig, "unknown {} '{}'", is_flag ? "flag" : "command", name);
  // Any letter is as near to another.
  const auto nearest = name.size() > 2 || !is_flag ? NearestSpelling(name, known) : std::nullopt;
  return nearest ? std::move(error).Hint("did you mean '{}'?", *nearest) : std::move(error);
}

/// For those who type the flags of the tool that they come from.
std::string_view AdviceOnFlags(Language language) {
  switch (language) {
    case Language::kStreamer:
      return "give only what follows the jar";
    case Language::kFlume:
      return "of flume-ng's arguments, give only -n and -f";
    case Language::kKettle:
      return "give the file by itself, and each parameter as --param NAME=VALUE";
    case Language::kFlinkCdc:
      return "Flink's own flags do not apply, and in place of a savepoint start at a specific-offset";
    default:
      return "";
  }
}

std::string Help(const CommandForm& form, std::string_view path) {
  const std::string text = usage::HelpOf(form, path);
  if (form.name == "streamer") return text + "\n" + compat::streamer::FlagsHelp();
  return form.name == "run" ? text + "\n" + OptionsAsText() : text;
}

/// Stores the `words` that follow a command's name.
Result<void> ReadFlags(const CommandForm& form, std::string_view path, std::vector<std::string> words,
                       RunCommand& command) {
  if (!form.choose) {
    return words.empty() ? Fail(kConfig, "a command is needed after `{}`", path) : Unexpected(words[0], form);
  }
  form.choose();
  const bool is_streamer = command.language == Language::kStreamer;
  if (is_streamer) {
    // They are in the manner of another parser, and CLI11's errors would quote their values.
    command.arguments = LEVADA_TRY(compat::streamer::TakeFlags(words));
    command.once = !std::ranges::contains(command.arguments, "--continuous=true") ||
                   std::ranges::contains(command.arguments, "--run-bootstrap=true");
  }
  const std::vector<std::string> left = LEVADA_TRY(usage::ParseFlags(form.flags, std::move(words)));
  if (left.empty()) return {};
  Error error = Unexpected(left.front(), form);
  const std::string_view advice = AdviceOnFlags(command.language);
  if (advice.empty() || !error.hint().empty()) return error;
  return std::move(error).Hint("{}; see `{} --help`", advice, path);
}

Result<Command> ToCommand(const Typed& typed, const CommandForm& program, std::string_view path) {
  switch (typed.kind) {
    case Typed::Kind::kPipelines:
      return ToRunCommand(typed, path);
    case Typed::Kind::kHudi:
      if (typed.hudi.kept_commits < 1) return Fail(kConfig, "--keep-commits must be at least 1");
      return typed.hudi;
    case Typed::Kind::kOptions:
      return PrintCommand{typed.markdown ? OptionsAsMarkdown() : OptionsAsText()};
    case Typed::Kind::kSchema:
      return PrintCommand{typed.of_tests ? TestsSchema() : PipelineSchema()};
    case Typed::Kind::kCompletion:
      return PrintCommand{usage::CompletionScript(program, typed.shell)};
  }
  std::unreachable();
}

}  // namespace

Result<Command> ParseArguments(int count, const char* const* arguments) {
  std::vector<std::string> words(arguments + std::min(count, 1), arguments + count);
  if (!words.empty() && words.front() == "--version") return PrintCommand{"levada " LEVADA_VERSION "\n"};
  const bool starts_with_help = !words.empty() && words.front() == "help";
  if (starts_with_help) words.erase(words.begin());

  Typed typed;
  const CommandForm program = usage::DeclareCommands(typed);
  const CommandForm* form = &program;
  std::string path(program.name);
  while (const CommandForm* next = words.empty() ? nullptr : form->Find(words.front())) {
    form = next;
    path += " " + words.front();
    words.erase(words.begin());
  }
  if (starts_with_help || std::ranges::contains(words, "--help") || std::ranges::contains(words, "-h")) {
    return PrintCommand{Help(*form, path)};
  }

  Result<void> read = ReadFlags(*form, path, std::move(words), typed.run);
  Result<Command> command = read ? ToCommand(typed, program, path) : std::move(read).error();
  if (command || !command.error().hint().empty()) return command;
  return std::move(command).error().Hint("see `{} --help`", path);
}

}  // namespace levada::cli
