#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/log.h"
#include "base/result.h"

namespace levada::cli {

/// A flag that sets one key of every pipeline.
struct Assignment {
  std::string flag;
  std::string path;  ///< Such as "source.tables".
  std::string value;
};

struct RunCommand {
  std::optional<std::string> file;
  std::vector<Assignment> assignments;  ///< Later ones win.
  std::optional<std::string> state;
  bool once = false;
  log::Level log_level = log::Level::kInfo;
};

/// Help, the version or the options: text for standard output.
struct PrintCommand {
  std::string text;
};

using Command = std::variant<RunCommand, PrintCommand>;

/// Any error is one of usage. It never repeats an argument that might hold a secret.
Result<Command> ParseArguments(int count, const char* const* arguments);

}  // namespace levada::cli
