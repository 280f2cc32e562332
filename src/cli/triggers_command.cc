#include "cli/triggers_command.h"

namespace levada::cli {

Result<std::string> RunTriggersCommand(std::span<const Job> /*jobs*/, TriggersVerb /*verb*/) {
  return Fail(ErrorKind::kConfig, "UNBUILT");
}

}  // namespace levada::cli
