#include "cli/arguments.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <utility>

#include "cli/reference.h"
#include "compat/streamer/flags.h"
#include "config/spelling.h"
#include "storage/small_file.h"

namespace levada::cli {
namespace {

constexpr std::string_view kOpening = R"(levada moves changes out of databases, log files and Kafka.

Examples:
  levada run --from mysql://cdc@db1/shop                  # rows, then changes, as JSON lines
  levada run --from mysql://cdc@db1/shop --state ./state  # and go on from there next time
  levada run --from 'mysql://cdc@db1?tables=shop.*,crm.user&start=latest'
  levada run --from 'binlog:/backup/binlog.0*' --once
  levada run pipeline.yaml --set source.password_file=/run/secrets/cdc
  levada flink-cdc mysql-to-kafka.yaml                    # a Flink CDC pipeline, as it is
  levada canal /opt/canal/conf                            # in place of a Canal server
  levada flume -n a1 -f agent.conf                        # in place of a Flume agent
  levada streamer --props trips.properties ...            # in place of spark-submit and HoodieStreamer
  levada kettle sync.ktr                                  # a Kettle or Hop table sync
  levada verify --from mysql://cdc@db1/shop --to postgres://etl@dw/shop
)";

constexpr std::string_view kStreamerOpening =
    R"(Runs a HoodieStreamer command line: give it all that follows the jar.

Example:
  levada streamer --table-type COPY_ON_WRITE --target-base-path /lake/trips --target-table trips \
    --source-class org.apache.hudi.utilities.sources.JsonKafkaSource --props trips.properties \
    --source-ordering-field ts --continuous

)";

/// The flags of `run` as they were typed.
struct RunFlags {
  RunCommand command;
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::optional<std::string> name;
  std::vector<std::string> sets;
  bool verbose = false;
  bool quiet = false;
};

/// The flags of every command that runs pipelines.
void DeclareRunning(CLI::App& run, RunFlags& flags) {
  run.add_option("--set", flags.sets, "Set any key, such as source.tables or memory")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  run.add_flag("--once", flags.command.once, "Stop after what the source holds now");
  if (run.get_option_no_throw("--name") == nullptr)
    run.add_option("--name", flags.name, "What the pipeline is known by")->type_name("NAME");
  run.add_option("--state", flags.command.state, "Keep the position here, and resume from it")
      ->type_name("DIR");
  run.add_option("--http", flags.command.http, "Serve metrics, health checks and the status page here")
      ->type_name("[HOST:]PORT");
  run.add_option("--http-token-file", flags.command.http_token_file, "Holds the token that shows rows there")
      ->type_name("FILE");
  run.add_flag("--log-json", flags.command.logs_json, "Write messages as JSON lines");
  run.add_flag("-v,--verbose", flags.verbose, "Say more");
  run.add_flag("-q,--quiet", flags.quiet, "Say only warnings and errors");
}

void DeclareRun(CLI::App& run, RunFlags& flags) {
  run.add_option("FILE", flags.command.file, "A YAML file of one or more pipelines")->type_name("");
  run.add_option("--from", flags.from, "The source")->type_name("URL");
  run.add_option("--to", flags.to, "The sink (default: -, standard output)")->type_name("URL");
  DeclareRunning(run, flags);
}

/// A command that runs another tool's own configuration.
void DeclareTranslating(CLI::App& command, Language language, RunFlags& flags) {
  command.add_flag("--print", flags.command.print, "Show the equal levada pipeline, and do not run it");
  command.callback([&flags, language] { flags.command.language = language; });
  DeclareRunning(command, flags);
}

void DeclareVerify(CLI::App& verify, RunFlags& flags) {
  DeclareRun(verify, flags);
  verify.add_flag("--repair", flags.command.repair, "Mend the rows that differ");
  verify.add_flag("--dry-run", flags.command.dry_run, "Show what a repair would do, and change nothing");
  verify.callback([&flags] { flags.command.action = Action::kVerify; });
}

void DeclareOperating(CLI::App& app, RunFlags& flags) {
  RunCommand& command = flags.command;
  const auto add = [&](const char* name, Action action, const char* help) {
    CLI::App* added =
        app.add_subcommand(name, help)->callback([&command, action] { command.action = action; });
    DeclareRun(*added, flags);
    return added;
  };
  CLI::App* validate = add("validate", Action::kValidate, "Check a pipeline and its endpoints");
  validate->add_flag("--offline", command.offline, "Reach no endpoint");
  validate->add_flag("--json", command.json, "Answer in JSON");
  add("status", Action::kStatus, "Show a pipeline's position and lag")
      ->add_flag("--json", command.json, "Answer in JSON");
  CLI::App* reset = add("reset", Action::kReset, "Move or forget a pipeline's position");
  reset->add_option("--position", command.reset.position, "Go on from here")->type_name("START");
  reset->add_option("--table", command.reset.tables, "Copy this table again")->allow_extra_args(false);
  reset->add_option("--part", command.reset.part, "Only this Canal client, or share of a group");
  reset->add_flag("--dry-run", command.dry_run, "Show what would change, and change nothing");
  CLI::App* step = add("step", Action::kStep, "Do one step of a job on Spark");
  step->add_option("--do", command.step.verb, "The step")->required();
  step->add_option("--plan", command.step.plan, "What the first step wrote")->type_name("FILE");
  step->add_option("--task", command.step.task, "Its number in the plan")->type_name("N");
}

void DeclareTriggers(CLI::App& triggers, RunFlags& flags) {
  const auto add = [&](const char* name, TriggersVerb verb, const char* help) {
    DeclareRun(*triggers.add_subcommand(name, help)->callback([&flags, verb] {
      flags.command.action = Action::kTriggers;
      flags.command.triggers = verb;
    }),
               flags);
  };
  triggers.require_subcommand(1);
  add("print", TriggersVerb::kPrint, "Show the SQL that installs them, for an administrator");
  add("install", TriggersVerb::kInstall, "Make the log table and the triggers");
  add("check", TriggersVerb::kCheck, "Say whether they are as they should be");
  add("remove", TriggersVerb::kRemove, "Drop the triggers, then the log table");
}

void DeclareHudi(CLI::App& hudi, HudiCommand& command) {
  using enum HudiCommand::Verb;
  const auto add = [&](const char* name, HudiCommand::Verb verb, const char* help) {
    CLI::App* app = hudi.add_subcommand(name, help)->callback([&command, verb] { command.verb = verb; });
    app->add_option("TABLE", command.table, "Its path")->type_name("")->required();
    if (verb >= kSavepoint)
      app->add_option("INSTANT", command.instant, "The time of a commit")->type_name("");
    return app;
  };
  hudi.require_subcommand(1);
  add("timeline", kTimeline, "List a table's instants");
  add("compact", kCompact, "Merge all its logs into base files");
  add("clean", kClean, "Remove the files that only old commits need")
      ->add_option("--keep-commits", command.kept_commits, "The commits that stay readable (default: 10)")
      ->check(CLI::PositiveNumber);
  add("savepoint", kSavepoint, "Keep a commit, by default the newest, from being cleaned")
      ->add_flag("--remove", command.removes, "Let it go again");
  add("rollback", kRollback, "Undo a commit, by default the newest, and rewind the source");
  add("restore", kRestore, "Go back to a commit, by default the newest savepoint, and rewind the source");
}

/// Or enough of one to hold a password, which an error about a missing file would repeat.
bool IsUrl(std::string_view text) {
  const std::size_t colon = text.find(':');
  return text.contains("://") || (colon != std::string_view::npos && text.substr(colon).contains('@'));
}

Result<Command> ToCommand(RunFlags flags) {
  RunCommand& command = flags.command;
  if (command.file && IsUrl(*command.file)) {
    return Fail(ErrorKind::kConfig, "a URL stands where a pipeline file should").Hint("put --from before it");
  }
  if (command.language == Language::kLevada && !command.file && !flags.from && flags.sets.empty()) {
    return Fail(ErrorKind::kConfig, "run needs a pipeline file or --from")
        .Hint("try `levada run --from mysql://user@host/database`");
  }
  if (command.state == "") return Fail(ErrorKind::kConfig, "--state needs a directory");

  command.aws_sdk = storage::HoldAwsSdk();

  if (flags.from) command.assignments.emplace_back("--from", "source.url", *flags.from);
  if (flags.to) command.assignments.emplace_back("--to", "sink.url", *flags.to);
  if (flags.name) command.assignments.emplace_back("--name", "name", *flags.name);
  for (const std::string& set : flags.sets) {
    const std::string path(LeadingName(set));
    if (path.empty() || set[path.size()] != '=') {
      return Fail(ErrorKind::kConfig, "--set takes KEY=VALUE").Hint("as in --set source.tables=shop.orders");
    }
    command.assignments.emplace_back("--set " + path, path, set.substr(path.size() + 1));
  }
  if (flags.verbose) command.log_level = log::Level::kDebug;
  if (flags.quiet) command.log_level = log::Level::kWarning;
  return std::move(command);
}

/// Names `argument` only as far as it is a flag or a command: the rest may be a secret.
Error Unexpected(std::string_view argument, const CLI::App& app) {
  const bool is_flag = argument.starts_with('-');
  if (!is_flag && (app.get_parent() != nullptr || LeadingName(argument) != argument)) {
    return Fail(ErrorKind::kConfig, "an argument belongs to no flag or command");
  }
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  if (app.get_name() == "streamer") known.append_range(compat::streamer::FlagNames());
  for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());

  const std::string_view name =
      is_flag && !argument.starts_with("--") ? argument.substr(0, 2) : LeadingName(argument);
  Error error = Fail(ErrorKind::kConfig, "unknown {} '{}'", is_flag ? "flag" : "command", name);
  const auto nearest = NearestSpelling(name, std::vector<std::string_view>(known.begin(), known.end()));
  return nearest ? std::move(error).Hint("did you mean '{}'?", *nearest) : std::move(error);
}

}  // namespace

Result<Command> ParseArguments(int count, const char* const* arguments) {
  CLI::App app("", "levada");
  app.allow_extras();  // CLI11 would quote them whole.
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", "levada " LEVADA_VERSION);

  RunFlags flags;
  CLI::App* run = app.add_subcommand("run", "Run pipelines until they are stopped");
  DeclareRun(*run, flags);
  DeclareOperating(app, flags);
  CLI::App* flink_cdc = app.add_subcommand("flink-cdc", "Run a Flink CDC 3 pipeline");
  DeclareTranslating(*flink_cdc, Language::kFlinkCdc, flags);
  flink_cdc->add_option("FILE", flags.command.file, "Its YAML file")->type_name("")->required();
  CLI::App* canal = app.add_subcommand("canal", "Run the configuration of a Canal server");
  DeclareTranslating(*canal, Language::kCanal, flags);
  canal->add_option("CONF_DIR", flags.command.file, "The folder of canal.properties")
      ->type_name("")
      ->required();
  CLI::App* flume = app.add_subcommand("flume", "Run a Flume agent");
  flume->add_option("-f,--conf-file", flags.command.file, "Its configuration")->type_name("FILE")->required();
  flume->add_option("-n,--name", flags.command.agent, "The agent, if the file has several")
      ->type_name("AGENT");
  DeclareTranslating(*flume, Language::kFlume, flags);
  CLI::App* kettle = app.add_subcommand("kettle", "Run a table sync that Kettle or Hop saved");
  kettle->add_option("FILE", flags.command.file, "A .ktr or .hpl file")->type_name("")->required();
  kettle->add_option("--param", flags.command.arguments, "Set a variable or a parameter")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  DeclareTranslating(*kettle, Language::kKettle, flags);
  CLI::App* streamer = app.add_subcommand("streamer", "Run a command line of HoodieStreamer");
  DeclareTranslating(*streamer, Language::kStreamer, flags);
  CLI::App* verify = app.add_subcommand("verify", "Prove that a pipeline's sink equals its source");
  DeclareVerify(*verify, flags);
  CLI::App* triggers = app.add_subcommand("triggers", "Look after the triggers of capture=trigger");
  DeclareTriggers(*triggers, flags);
  HudiCommand on_table;
  CLI::App* hudi = app.add_subcommand("hudi", "Look after a Hudi table");
  DeclareHudi(*hudi, on_table);
  bool markdown = false;
  CLI::App* options = app.add_subcommand("options", "List the options of pipelines, sources and sinks");
  options->add_flag("--markdown", markdown, "As the reference page");

  std::vector<std::string> words(arguments + std::min(count, 1), arguments + count);
  if (!words.empty() && words.front() == "streamer") {
    // They are in the manner of another parser, and CLI11's errors would quote their values.
    auto taken = compat::streamer::TakeFlags(words);
    if (!taken) return std::move(taken).error().Hint("see `levada streamer --help`");
    flags.command.arguments = *std::move(taken);
    flags.command.once = !std::ranges::contains(flags.command.arguments, "--continuous=true") ||
                         std::ranges::contains(flags.command.arguments, "--run-bootstrap=true");
  }
  try {
    std::ranges::reverse(words);
    app.parse(std::move(words));
  } catch (const CLI::CallForHelp&) {
    if (streamer->parsed()) {
      return PrintCommand{std::string(kStreamerOpening) + app.help() + "\n" + compat::streamer::FlagsHelp()};
    }
    std::string text = std::string(kOpening) + (run->parsed() ? "\n" : "") + app.help();
    if (run->parsed()) text += "\n" + OptionsAsText();
    return PrintCommand{text};
  } catch (const CLI::CallForVersion& version) {
    return PrintCommand{std::string(version.what()) + "\n"};
  } catch (const CLI::ParseError& error) {
    return Fail(ErrorKind::kConfig, "{}", error.what());
  }
  std::vector<CLI::App*> levels{&app};
  levels.append_range(app.get_subcommands());
  levels.append_range(triggers->get_subcommands());
  levels.append_range(hudi->get_subcommands());
  for (const CLI::App* level : levels) {
    if (level->remaining_size() == 0) continue;
    Error error = Unexpected(level->remaining().front(), *level);
    if (!streamer->parsed() || !error.hint().empty()) return error;
    return std::move(error).Hint("give only what follows the jar; see `levada streamer --help`");
  }

  if (hudi->parsed()) return on_table;
  if (options->parsed()) return PrintCommand{markdown ? OptionsAsMarkdown() : OptionsAsText()};
  if (!app.get_subcommands().empty()) return ToCommand(std::move(flags));
  return Fail(ErrorKind::kConfig,
              "a command is needed, as in `levada run --from mysql://user@host/database`");
}

}  // namespace levada::cli
