#include "cli/validate_command.h"

namespace levada::cli {

Result<ExitStatus> Validate(std::span<const Job> /*jobs*/, const RunCommand& /*command*/) {
  return Fail(ErrorKind::kFailed, "not built yet");
}

}  // namespace levada::cli
