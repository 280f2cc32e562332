#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/log.h"
#include "base/result.h"
#include "cli/hudi_command.h"

namespace levada::cli {

/// A flag that sets one key of every pipeline.
struct Assignment {
  std::string flag;
  std::string path;  ///< Such as "source.tables".
  std::string value;
};

/// Whose configuration a file is.
enum class Language : std::uint8_t { kLevada, kCanal, kFlinkCdc, kFlume, kKettle, kStreamer };

/// What is done with the pipelines.
enum class Action : std::uint8_t { kRun, kValidate, kStatus, kReset, kVerify, kTriggers, kStep, kTest };

enum class TriggersVerb : std::uint8_t { kPrint, kInstall, kCheck, kRemove };

/// With none of these, a reset forgets the position.
struct ResetFlags {
  std::optional<std::string> position;
  std::vector<std::string> tables;
  std::optional<std::string> part;  ///< Only this reader of a service, or share of a group.
};

struct StepFlags {
  std::string verb;
  std::optional<std::int64_t> slots;
};

struct RunCommand {
  std::optional<std::string> file;
  Language language = Language::kLevada;
  std::string agent;                    ///< Of a Flume file.
  std::vector<std::string> arguments;   ///< HoodieStreamer's flags, or Kettle's variables as NAME=VALUE.
  bool print = false;                   ///< Show the pipeline in place of running it.
  std::vector<Assignment> assignments;  ///< Later ones win.
  std::optional<std::string> state;
  bool once = false;
  Action action = Action::kRun;
  bool repair = false;   ///< Of kVerify.
  bool dry_run = false;  ///< Say what a repair or a reset would do.
  bool json = false;     ///< Of kValidate and kStatus.
  bool offline = false;  ///< Of kValidate: reach no endpoint.
  ResetFlags reset;
  StepFlags step;
  std::vector<std::string> cases;  ///< Of kTest: the files that hold them.
  std::optional<std::string> http;
  std::optional<std::string> http_token_file;
  bool logs_json = false;
  TriggersVerb triggers = TriggersVerb::kPrint;
  log::Level log_level = log::Level::kInfo;
  std::shared_ptr<void> aws_sdk;  ///< Outlives the settings and schemas that are read from S3 now and then.
};

/// Help, the version or the options: text for standard output.
struct PrintCommand {
  std::string text;
};

using Command = std::variant<RunCommand, PrintCommand, HudiCommand>;

/// Any error is one of usage. It never repeats an argument that might hold a secret.
Result<Command> ParseArguments(int count, const char* const* arguments);

}  // namespace levada::cli
