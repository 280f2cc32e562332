#include <fcntl.h>
#include <jemalloc/jemalloc.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <variant>

#include "base/guarded.h"
#include "base/log.h"
#include "base/log_output.h"
#include "cli/arguments.h"
#include "cli/assembly.h"
#include "cli/documents.h"
#include "cli/exit_status.h"
#include "cli/machine.h"
#include "cli/reset_command.h"
#include "cli/status_command.h"
#include "cli/step_command.h"
#include "cli/supervisor.h"
#include "cli/test_command.h"
#include "cli/triggers_command.h"
#include "cli/validate_command.h"
#include "cli/verify_command.h"
#include "compat/translation.h"

namespace levada::cli {
namespace {

Result<ExitStatus> Execute(const PrintCommand& command) {
  if (std::fputs(command.text.c_str(), stdout) == EOF || std::fflush(stdout) == EOF) {
    return FailWithErrno("writing to", "standard output");
  }
  return ExitStatus::kDone;
}

Result<ExitStatus> Print(const Result<std::string>& text) {
  if (text) return Execute(PrintCommand{*text});
  log::Report(text.error());
  return text.error().kind() == ErrorKind::kConfig ? ExitStatus::kBadConfig : ExitStatus::kFailed;
}

Result<ExitStatus> Execute(const HudiCommand& command) { return Print(RunHudiCommand(command)); }

Result<ExitStatus> Execute(const RunCommand& command) {
  // Otherwise the next file opened would take its number, and the records.
  if (::fcntl(STDOUT_FILENO, F_GETFD) < 0) return Fail(ErrorKind::kFailed, "standard output is not open");
  log::SetLevel(command.log_level);
  log::SetJson(command.logs_json);
  Problems problems;
  const std::vector<Setting> documents = ReadDocuments(command, problems);
  // Making the endpoints would need their secrets and files, which a test does without.
  if (command.action == Action::kTest && problems.empty()) return RunTests(documents, command);
  std::vector<Job> jobs = Assemble(documents, command, problems);
  for (const Error& problem : problems.errors()) log::Report(problem);
  if (!problems.empty() && command.action == Action::kValidate && command.json)
    return ListProblemsAsJson(problems.errors());
  if (!problems.empty()) return ExitStatus::kBadConfig;
  if (command.print) return Execute(PrintCommand{compat::ToYaml(documents)});
  switch (command.action) {
    case Action::kRun:
      return Supervise(std::move(jobs), documents, command);
    case Action::kValidate:
      return Validate(jobs, command);
    case Action::kStatus:
      return ShowStatus(jobs, command);
    case Action::kReset:
      return Reset(jobs, command);
    case Action::kVerify:
      return Verify(jobs, command);
    case Action::kTriggers:
      return Print(RunTriggersCommand(jobs, command.triggers));
    case Action::kStep:
      return RunStep(jobs, command);
    case Action::kTest:
      break;
  }
  std::unreachable();
}

Result<ExitStatus> Main(int count, const char* const* arguments) {
  Result<Command> command = ParseArguments(count, arguments);
  if (!command) {
    log::Report(command.error());
    return ExitStatus::kUsage;
  }
  return std::visit([](const auto& chosen) { return Execute(chosen); }, *command);
}

}  // namespace
}  // namespace levada::cli

// For jemalloc. Memory that is free in one arena is no use to another, and each thread caches its small
// buffers anyway. The background thread hands free pages back to the kernel even while nothing is allocated.
const char* malloc_conf = "narenas:2,background_thread:true";

int main(int count, char** arguments) {
  // Memory that is free in Arrow's own allocator would be no use to the rest.
  ::setenv("ARROW_DEFAULT_MEMORY_POOL", "system", 0);
  levada::cli::AdoptMachine();
  const auto status = levada::Guarded([&] { return levada::cli::Main(count, arguments); });
  if (!status) levada::log::Report(status.error());
  return static_cast<int>(status.value_or(levada::cli::ExitStatus::kFailed));
}
