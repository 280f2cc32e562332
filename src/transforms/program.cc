#include "transforms/program.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <thread>

#include "config/quantity.h"

namespace levada::transforms {
namespace {

using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

constexpr milliseconds kTimeToExit{1000};
constexpr milliseconds kExitPollInterval{2};

struct Pipe {
  File ours, theirs;
};

/// Our end is the one for `our_access`, O_RDONLY or O_WRONLY, and never blocks.
Result<Pipe> MakePipe(const std::string& name, int our_access) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return FailWithErrno("making a pipe to", name);
  if (our_access == O_WRONLY) std::swap(ends[0], ends[1]);
  ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return Pipe{{ends[0], name}, {ends[1], name}};
}

bool WouldBlock() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Result<std::unique_ptr<Program>> Program::Start(const std::vector<std::string>& command) {
  Pipe input = LEVADA_TRY(MakePipe(command.front(), O_WRONLY));
  Pipe output = LEVADA_TRY(MakePipe(command.front(), O_RDONLY));
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, input.theirs.descriptor(), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, output.theirs.descriptor(), STDOUT_FILENO);

  // In a process group of its own, the program outlives a Ctrl-C and answers for the batches on their way.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& argument : command) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  pid_t process = 0;
  const int error = ::posix_spawnp(&process, arguments[0], &actions, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    return FailWithErrno("starting", command.front()).As(ErrorKind::kConfig);
  }
  return std::make_unique<Program>(process, std::move(input.ours), std::move(output.ours));
}

Program::~Program() {
  {
    const File closing = std::move(input_);
  }
  AwaitExit();
  // The process is not reaped yet, so its number still names its own group.
  ::kill(-process_, SIGKILL);
  ::waitpid(process_, nullptr, 0);
}

void Program::Send(std::string_view request, milliseconds timeout) {
  unsent_ = request;
  timeout_ = timeout;
  deadline_ = Clock::now() + timeout;
}

Result<void> Program::Read(std::span<char> into) {
  while (!into.empty()) into = into.subspan(LEVADA_TRY(Exchange(into)));
  return {};
}

Result<void> Program::Finish() {
  while (!unsent_.empty()) LEVADA_TRY(Exchange({}));
  return {};
}

Result<std::size_t> Program::Exchange(std::span<char> into) {
  const std::int64_t left = std::chrono::ceil<milliseconds>(deadline_ - Clock::now()).count();
  if (left <= 0) {
    return Fail(ErrorKind::kFailed, "the program did not answer within {}", FormatDuration(timeout_))
        .Hint("it must flush its output after each answer; if it needs longer, raise `timeout`");
  }
  std::array<pollfd, 2> waits{{{into.empty() ? -1 : output_.descriptor(), POLLIN, 0},
                               {unsent_.empty() ? -1 : input_.descriptor(), POLLOUT, 0}}};
  ::poll(waits.data(), waits.size(), static_cast<int>(std::min<std::int64_t>(left, INT_MAX)));
  // What it wrote before it ended says more than that it ended, so reading comes first.
  if (waits[0].revents != 0) {
    const ssize_t count = ::read(output_.descriptor(), into.data(), into.size());
    if (count > 0) return count;
    if (count == 0 || !WouldBlock()) return Gone();
  }
  if (waits[1].revents != 0) {
    const ssize_t count = ::write(input_.descriptor(), unsent_.data(), unsent_.size());
    if (count < 0 && !WouldBlock()) return Gone();
    if (count > 0) unsent_.remove_prefix(count);
  }
  return 0;
}

bool Program::AwaitExit() {
  for (const auto until = Clock::now() + kTimeToExit; Clock::now() < until;) {
    siginfo_t exit{};
    if (::waitid(P_PID, process_, &exit, WEXITED | WNOHANG | WNOWAIT) == 0 && exit.si_pid != 0) {
      ending_ = exit.si_code == CLD_EXITED ? fmt::format("exited with status {}", exit.si_status)
                                           : fmt::format("was killed by signal {}", exit.si_status);
      return true;
    }
    std::this_thread::sleep_for(kExitPollInterval);
  }
  return false;
}

Error Program::Gone() {
  return Fail(ErrorKind::kFailed, "the program {} before it had answered",
              AwaitExit() ? ending_ : "closed its input or output");
}

}  // namespace levada::transforms
