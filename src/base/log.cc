#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <array>
#include <cstdlib>
#include <memory>

namespace levada::log {
namespace {

thread_local std::string thread_tag;

spdlog::logger& Logger() {
  static spdlog::logger logger = [] {
    const bool plain = std::getenv("NO_COLOR") != nullptr;
    spdlog::logger made("", std::make_shared<spdlog::sinks::stderr_color_sink_mt>(
                                plain ? spdlog::color_mode::never : spdlog::color_mode::automatic));
    made.set_pattern("%^%l%$: %v");
    return made;
  }();
  return logger;
}

spdlog::level::level_enum ToSpdlog(Level level) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                               spdlog::level::err};
  return kLevels[std::to_underlying(level)];
}

}  // namespace

void SetLevel(Level level) { Logger().set_level(ToSpdlog(level)); }

void TagThread(std::string name) { thread_tag = name.empty() ? "" : std::move(name) + ": "; }

void Write(Level level, fmt::string_view format, fmt::format_args args) {
  if (!Logger().should_log(ToSpdlog(level))) return;
  Logger().log(ToSpdlog(level), thread_tag + fmt::vformat(format, args));
}

void Report(const Error& error) {
  const std::string_view label = error.hint().empty() ? "" : "\n hint: ";
  Write(Level::kError, "{}{}{}", fmt::make_format_args(error.message(), label, error.hint()));
}

}  // namespace levada::log
