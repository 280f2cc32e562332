#include "base/log.h"

#include <fmt/chrono.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/log_output.h"
#include "base/printable.h"

namespace levada::log {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::array kLevelNames{"debug", "info", "warning", "error"};
constexpr std::array kLevelColours{"36", "32", "1;33", "1;31"};

/// The same message is written so often in a window, and then only counted.
constexpr std::uint64_t kMostInWindow = 5;
constexpr std::chrono::seconds kWindow{60};
constexpr std::size_t kMostWindows = 1000;

constexpr std::string_view kEraseDown = "\r\x1b[J";

std::atomic<Level> least_level = Level::kInfo;
thread_local std::string thread_tag;

struct Message {
  Level level = Level::kInfo;
  std::string tag;
  std::string text;
  std::string hint;

  auto operator<=>(const Message&) const = default;
};

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Lines after the first are indented, so that no text can pass for a message of its own.
std::string Indented(std::string_view text) {
  std::string shown;
  std::string_view separator;
  for (const auto line : std::views::split(text, '\n'))
    shown.append(std::exchange(separator, "\n ")).append(Printable(std::string_view(line)));
  return shown;
}

std::string AsText(const Message& message, std::uint64_t repeats) {
  const auto level = std::to_underlying(message.level);
  std::string text = kLevelNames[level];
  if (HasColour()) text = fmt::format("\x1b[{}m{}\x1b[m", kLevelColours[level], text);
  if (!message.tag.empty()) text += ": " + Printable(message.tag);
  text += ": " + Indented(message.text);
  if (repeats > 0) text += fmt::format(" ({} more {})", repeats, repeats == 1 ? "time" : "times");
  if (!message.hint.empty()) text += "\n hint: " + Indented(message.hint);
  return text + '\n';
}

std::string AsJson(const Message& message, std::uint64_t repeats) {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  nlohmann::ordered_json line{{"time", fmt::format("{:%FT%TZ}", now)},
                              {"level", kLevelNames[std::to_underlying(message.level)]}};
  if (!message.tag.empty()) line["pipeline"] = message.tag;
  line["message"] = message.text;
  if (!message.hint.empty()) line["hint"] = message.hint;
  if (repeats > 0) line["repeats"] = repeats;
  constexpr bool kOnlyAscii = true;
  return line.dump(-1, ' ', kOnlyAscii, nlohmann::json::error_handler_t::replace) + '\n';
}

class Output {
 public:
  void SetJson(bool json) {
    const std::scoped_lock lock(mutex_);
    json_ = json;
  }

  void Add(const Message& message) {
    const std::scoped_lock lock(mutex_);
    const Clock::time_point now = Clock::now();
    CloseWindows(now - kWindow);
    if (message.level >= Level::kWarning && (windows_.size() < kMostWindows || windows_.contains(message))) {
      if (++windows_.try_emplace(message, now).first->second.count > kMostInWindow) return;
    }
    Show(message, 0);
  }

  void FlushRepeats() {
    const std::scoped_lock lock(mutex_);
    CloseWindows(Clock::time_point::max());
  }

  void SetFooter(std::string footer) {
    const std::scoped_lock lock(mutex_);
    if (footer == footer_) return;
    footer_ = std::move(footer);
    Put(std::string(kEraseDown) + footer_);
  }

 private:
  struct Window {
    Clock::time_point opened;
    std::uint64_t count = 0;
  };

  static void Put(std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stderr); }

  void Show(const Message& message, std::uint64_t repeats) const {
    const std::string text = json_ ? AsJson(message, repeats) : AsText(message, repeats);
    Put(footer_.empty() ? text : std::string(kEraseDown) + text + footer_);
  }

  void CloseWindows(Clock::time_point opened_before) {
    std::erase_if(windows_, [&](const auto& entry) {
      const auto& [message, window] = entry;
      if (window.opened >= opened_before) return false;
      if (window.count > kMostInWindow) Show(message, window.count - kMostInWindow);
      return true;
    });
  }

  std::mutex mutex_;
  bool json_ = false;
  std::string footer_;
  std::map<Message, Window> windows_;
};

Output& TheOutput() {
  static Output output;
  return output;
}

}  // namespace

void SetLevel(Level level) { least_level = level; }

void SetJson(bool json) { TheOutput().SetJson(json); }

void TagThread(std::string name) { thread_tag = std::move(name); }

bool IsOnTerminal() {
  static const bool kIsOn =
      ::isatty(STDERR_FILENO) == 1 && !Variable("TERM").empty() && Variable("TERM") != "dumb";
  return kIsOn;
}

bool HasColour() {
  static const bool kHas = IsOnTerminal() && Variable("NO_COLOR").empty();
  return kHas;
}

// The cursor rests on an empty line above the footer, and wrapping is off while that is drawn. So erasing
// from the cursor down removes the footer and nothing else, however the terminal was resized meanwhile.
void SetFooter(std::span<const std::string> lines) {
  std::string drawn;
  for (const std::string& line : lines) drawn += "\r\n" + line;
  TheOutput().SetFooter(lines.empty() ? ""
                                      : fmt::format("\x1b[?7l{}\x1b[?7h\r\x1b[{}A", drawn, lines.size()));
}

void FlushRepeats() { TheOutput().FlushRepeats(); }

void Write(Level level, fmt::string_view format, fmt::format_args args) {
  if (level >= least_level) TheOutput().Add({level, thread_tag, fmt::vformat(format, args)});
}

void Report(const Error& error) {
  TheOutput().Add({Level::kError, thread_tag, error.message(), error.hint()});
}

}  // namespace levada::log
