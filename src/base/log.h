#pragma once

#include <fmt/base.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

/// Messages for the operator, on standard error. Safe to call from any thread.
namespace levada::log {

enum class Level : std::uint8_t { kDebug, kInfo, kWarning, kError };

/// Drops messages below `level`. The default is kInfo.
void SetLevel(Level level);

/// Starts this thread's messages with `name`, which tells pipelines of one process apart.
void TagThread(std::string name);

void Write(Level level, fmt::string_view format, fmt::format_args args);

/// Writes the error's message, and its hint on a line of its own.
void Report(const Error& error);

template <typename... Args>
void Debug(fmt::format_string<Args...> format, Args&&... args) {
  Write(Level::kDebug, format, fmt::make_format_args(args...));
}

template <typename... Args>
void Info(fmt::format_string<Args...> format, Args&&... args) {
  Write(Level::kInfo, format, fmt::make_format_args(args...));
}

template <typename... Args>
void Warn(fmt::format_string<Args...> format, Args&&... args) {
  Write(Level::kWarning, format, fmt::make_format_args(args...));
}

}  // namespace levada::log
