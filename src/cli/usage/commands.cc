#include "cli/usage/commands.h"

#include <algorithm>
#include <utility>

#include "cli/usage/examples.h"
#include "compat/streamer/flags.h"

namespace levada::cli::usage {
namespace {

using Flags = std::vector<Flag>;

Flags operator+(Flags first, const Flags& second) {
  for (const Flag& flag : second) {
    // Flume's --name is its agent.
    const auto has_name = [&](const Flag& earlier) { return earlier.names.ends_with(flag.names); };
    if (std::ranges::none_of(first, has_name)) first.push_back(flag);
  }
  return first;
}

/// Another tool, and the flags that say where its configuration is.
struct Tool {
  std::string_view name;
  Language language;
  std::string_view summary;
  std::string_view sample;  ///< Those flags as someone might type them.
  Flags flags;
};

class Declarer {
 public:
  explicit Declarer(Typed& typed) : typed_(typed), run_(typed.run) {}

  CommandForm Program() {
    std::vector<CommandForm> commands{
        Own("run", "Run pipelines until they are stopped", Action::kRun, Running())};
    commands.append_range(Operating());
    for (const Tool& tool : Tools()) {
      const Flag print{"--print", "", "Show the equal levada pipeline, and do not run it", &run_.print};
      commands.push_back(Foreign(tool, Action::kRun, Flags{print} + Running()));
      commands.back().examples = ExamplesOf(tool.name);
    }
    commands.append_range(std::vector{Triggers(), Hudi(), Step()});
    commands.append_range(Describing());
    return {.name = "levada",
            .summary = "levada moves changes out of databases, log files and Kafka",
            .examples = ExamplesOf("levada"),
            .subcommands = std::move(commands)};
  }

 private:
  /// Of every command that reads pipelines.
  Flags Common() {
    return {
        {"--set", "KEY=VALUE", "Set any key, such as source.tables or memory", &typed_.sets},
        {"--set-env", "KEY=VARIABLE", "Set a key, such as source.password, from the environment",
         &typed_.sets_from_environment},
        {"--name", "NAME", "What the pipeline is known by", &typed_.name},
        {"--state", "DIR", "Keep the position here, and resume from it", &run_.state},
        {"--once", "", "Stop after what the source holds now", &run_.once},
        {"--log-json", "", "Write messages as JSON lines", &run_.logs_json},
        {"-v,--verbose", "", "Say more", &typed_.verbose},
        {"-q,--quiet", "", "Say only warnings and errors", &typed_.quiet},
    };
  }

  Flags Running() {
    return {
        {"--http", "[HOST:]PORT", "Serve metrics, health checks and the status page here", &run_.http},
        {"--http-token-file", "FILE", "Holds the token that shows rows there", &run_.http_token_file},
    };
  }

  std::vector<Tool> Tools() {
    return {
        {"flink-cdc",
         Language::kFlinkCdc,
         "Run a Flink CDC 3 pipeline",
         "mysql-to-kafka.yaml",
         {{"FILE", "FILE", "Its YAML file", &run_.file, true}}},
        {"canal",
         Language::kCanal,
         "Run the configuration of a Canal server",
         "/opt/canal/conf",
         {{"CONF_DIR", "DIR", "The folder of canal.properties", &run_.file, true}}},
        {"flume",
         Language::kFlume,
         "Run a Flume agent",
         "-n a1 -f agent.conf",
         {{"-f,--conf-file", "FILE", "Its configuration", &run_.file, true},
          {"-n,--name", "AGENT", "The agent, if the file has several", &run_.agent}}},
        {"kettle",
         Language::kKettle,
         "Run a table sync that Kettle or Hop saved",
         "sync.ktr",
         {{"FILE", "FILE", "A .ktr or .hpl file", &run_.file, true},
          {"--param", "NAME=VALUE", "Set a variable or a parameter", &run_.arguments}}},
        {"streamer", Language::kStreamer, "Run a command line of HoodieStreamer",
         "--props trips.properties --target-base-path /lake/trips --target-table trips \\\n"
         "  --table-type COPY_ON_WRITE"},
    };
  }

  /// A command on levada's own pipelines.
  CommandForm Own(std::string_view name, std::string_view summary, Action action, const Flags& flags) {
    const Flags pipeline{{"FILE", "FILE", "A YAML file of one or more pipelines", &run_.file},
                         {"--from", "URL", "The source", &typed_.from},
                         {"--to", "URL", "The sink (default: -, standard output)", &typed_.to}};
    return {name, summary, ExamplesOf(name), pipeline + flags + Common(),
            [&run = run_, action] { run.action = action; }};
  }

  /// A command on another tool's configuration.
  CommandForm Foreign(const Tool& tool, Action action, const Flags& flags) {
    return {tool.name, tool.summary, "", tool.flags + flags + Common(),
            [&run = run_, action, language = tool.language] {
              run.action = action;
              run.language = language;
            }};
  }

  /// A command on either, as in `levada status orders.yaml` and `levada status canal CONF_DIR`.
  CommandForm Either(std::string_view name, std::string_view summary, Action action, const Flags& flags) {
    CommandForm form = Own(name, summary, action, flags);
    for (const Tool& tool : Tools()) {
      CommandForm& foreign = form.subcommands.emplace_back(Foreign(tool, action, flags));
      foreign.summary = summary;
      foreign.examples = fmt::format("levada {} {} {}{}\n", name, tool.name, tool.sample,
                                     action == Action::kStep ? " --do coordinate" : "");
    }
    return form;
  }

  std::vector<CommandForm> Operating() {
    const Flag json{"--json", "", "Answer in JSON", &run_.json};
    const Flag dry_run{"--dry-run", "", "Show what would change, and change nothing", &run_.dry_run};
    return {
        Either("validate", "Check a pipeline and its endpoints", Action::kValidate,
               {{"--offline", "", "Reach no endpoint", &run_.offline}, json}),
        Either("test", "Try a pipeline's transforms on sample records", Action::kTest,
               {{"--cases", "FILE", "The tests (default: NAME.test.yaml, beside NAME.yaml)", &run_.cases}}),
        Either("status", "Show a pipeline's position and lag", Action::kStatus, {json}),
        Either("reset", "Move or forget a pipeline's position", Action::kReset,
               {{"--position", "START", "Go on from here", &run_.reset.position},
                {"--table", "TABLE", "Copy this table again", &run_.reset.tables},
                {"--part", "NAME", "Only this pipeline of the file, or this Canal client", &run_.reset.part},
                dry_run}),
        Either("verify", "Prove that a pipeline's sink equals its source", Action::kVerify,
               {{"--repair", "", "Mend the rows that differ", &run_.repair}, dry_run}),
    };
  }

  CommandForm Step() {
    return Either("step", "Do one step of a job; the Spark driver calls this", Action::kStep,
                  {{"--do", "STEP", "The step", &run_.step.verb, true},
                   {"--slots", "N", "How many tasks the cluster runs at once", &run_.step.slots}});
  }

  CommandForm Triggers() {
    const auto verb = [this](std::string_view name, TriggersVerb chosen, std::string_view summary) {
      CommandForm form = Own(name, summary, Action::kTriggers, {});
      form.examples = fmt::format("levada triggers {} orders.yaml\n", name);
      form.choose = [&run = run_, chosen] {
        run.action = Action::kTriggers;
        run.triggers = chosen;
      };
      return form;
    };
    using enum TriggersVerb;
    return {.name = "triggers",
            .summary = "Look after the triggers of capture=trigger",
            .examples = ExamplesOf("triggers"),
            .subcommands = {verb("print", kPrint, "Show the SQL that installs them, for an administrator"),
                            verb("install", kInstall, "Make the log table and the triggers"),
                            verb("check", kCheck, "Say whether they are as they should be"),
                            verb("remove", kRemove, "Drop the triggers, then the log table")}};
  }

  CommandForm Hudi() {
    HudiCommand& hudi = typed_.hudi;
    const auto verb = [&](std::string_view name, HudiCommand::Verb chosen, std::string_view summary,
                          const Flags& flags = {}) {
      return CommandForm{name, summary, fmt::format("levada hudi {} /lake/orders\n", name),
                         Flags{{"TABLE", "DIR", "Its path", &hudi.table, true}} + flags,
                         [&typed = typed_, chosen] {
                           typed.kind = Typed::Kind::kHudi;
                           typed.hudi.verb = chosen;
                         }};
    };
    const Flag instant{"INSTANT", "TIME", "The time of a commit", &hudi.instant};
    using enum HudiCommand::Verb;
    return {
        .name = "hudi",
        .summary = "Look after a Hudi table",
        .examples = ExamplesOf("hudi"),
        .subcommands = {
            verb("timeline", kTimeline, "List a table's instants"),
            verb("compact", kCompact, "Merge all its logs into base files"),
            verb("clean", kClean, "Remove the files that only old commits need",
                 {{"--keep-commits", "N", "The commits that stay readable (default: 10)",
                   &hudi.kept_commits}}),
            verb("savepoint", kSavepoint, "Keep a commit, by default the newest, from being cleaned",
                 {instant, {"--remove", "", "Let it go again", &hudi.removes}}),
            verb("rollback", kRollback, "Undo a commit, by default the newest, and rewind the source",
                 {instant}),
            verb("restore", kRestore,
                 "Go back to a commit, by default the newest savepoint, and rewind the source", {instant}),
        }};
  }

  /// The commands by which the program describes itself.
  std::vector<CommandForm> Describing() {
    const auto choose = [this](Typed::Kind kind, std::string_view shell = "") {
      return [&typed = typed_, kind, shell] {
        typed.kind = kind;
        typed.shell = shell;
      };
    };
    const auto shell = [&](std::string_view name, std::string_view summary) {
      return CommandForm{name, summary, ExamplesOf(name), {}, choose(Typed::Kind::kCompletion, name)};
    };
    return {
        {"options",
         "List the options of pipelines, sources and sinks",
         ExamplesOf("options"),
         {{"--markdown", "", "As the reference page", &typed_.markdown}},
         choose(Typed::Kind::kOptions)},
        {"schema",
         "Print a JSON Schema of pipeline files, for editors",
         ExamplesOf("schema"),
         {{"--tests", "", "That of their tests", &typed_.of_tests}},
         choose(Typed::Kind::kSchema)},
        {.name = "completion",
         .summary = "Print a script that completes levada's commands in a shell",
         .examples = ExamplesOf("bash") + ExamplesOf("zsh") + ExamplesOf("fish"),
         .subcommands = {shell("bash", "Print the script for Bash"), shell("zsh", "Print the script for Zsh"),
                         shell("fish", "Print the script for fish")}},
    };
  }

  Typed& typed_;
  RunCommand& run_;
};

}  // namespace

const CommandForm* CommandForm::Find(std::string_view word) const {
  const auto found = std::ranges::find(subcommands, word, &CommandForm::name);
  return found == subcommands.end() ? nullptr : &*found;
}

CommandForm DeclareCommands(Typed& typed) { return Declarer(typed).Program(); }

std::vector<std::string> ForeignFlags(const CommandForm& form) {
  return form.name == "streamer" ? compat::streamer::FlagNames() : std::vector<std::string>();
}

}  // namespace levada::cli::usage
