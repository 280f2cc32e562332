#include "cli/verify_command.h"

namespace levada::cli {

Result<ExitStatus> Verify(std::span<const Job> /*jobs*/, const RunCommand& /*command*/) {
  return Fail(ErrorKind::kConfig, "UNBUILT");
}

}  // namespace levada::cli
