#include "cli/terminal/screen.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <filesystem>

#include "base/log_output.h"
#include "base/strings.h"

namespace levada::cli {
namespace {

namespace fs = std::filesystem;

/// Empty if it is closed, or not ours to see.
std::string TargetOf(const fs::path& process, int descriptor) {
  std::error_code unknown;
  return fs::read_symlink(process / "fd" / std::to_string(descriptor), unknown);
}

}  // namespace

Screen MeasureScreen() {
  Screen screen{.has_colour = log::HasColour()};
  // A serial line has no size.
  if (winsize size{}; ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 0) {
    screen.columns = size.ws_col;
    screen.rows = size.ws_row;
  }
  return screen;
}

bool IsInForeground() {
  const pid_t foreground = ::tcgetpgrp(STDERR_FILENO);
  return foreground < 0 || foreground == ::getpgrp();
}

bool StdoutEndsOnTerminal() {
  if (::isatty(STDOUT_FILENO) == 1) return true;
  const fs::path self = "/proc/self";
  const auto is_pipe = [](const std::string& target) { return target.starts_with("pipe:"); };
  if (!is_pipe(TargetOf(self, STDOUT_FILENO))) return false;

  // A shell puts the programs of one command in one process group.
  const std::string terminal = TargetOf(self, STDERR_FILENO);
  std::error_code unknown;
  for (const fs::directory_entry& process : fs::directory_iterator("/proc", unknown)) {
    const auto id = ParseNumber<pid_t>(process.path().filename().native());
    if (id && ::getpgid(*id) == ::getpgrp() && is_pipe(TargetOf(process, STDIN_FILENO)) &&
        TargetOf(process, STDOUT_FILENO) == terminal)
      return true;
  }
  return false;
}

}  // namespace levada::cli
