#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <expected>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>

namespace levada {

/// What a caller may do about an error. Add a kind only when some caller acts on it.
enum class ErrorKind : std::uint8_t {
  kFailed,        ///< Nothing to do but report it.
  kConfig,        ///< The configuration or a server's settings must change; a restart is futile.
  kTransient,     ///< The same call may succeed later.
  kBadData,       ///< The input is damaged, or is not what its schema says.
  kPositionLost,  ///< The source no longer holds the changes that come next.
  kStopped,       ///< The pipeline is shutting down. Not a failure.
};

/// A failure, worded for the person who must mend it. Never put a secret in one.
class [[nodiscard]] Error {
 public:
  Error(ErrorKind kind, std::string message) : kind_(kind), message_(std::move(message)) {}

  [[nodiscard]] ErrorKind kind() const { return kind_; }
  [[nodiscard]] const std::string& message() const { return message_; }
  [[nodiscard]] const std::string& hint() const { return hint_; }

  /// Prefixes what was being done, so that the message reads as a chain from intent to cause.
  template <typename... Args>
  Error While(fmt::format_string<Args...> format, Args&&... args) && {
    message_ = Format(format, fmt::make_format_args(args...)) + ": " + message_;
    return std::move(*this);
  }

  /// Says what to do next, replacing any earlier hint.
  template <typename... Args>
  Error Hint(fmt::format_string<Args...> format, Args&&... args) && {
    hint_ = Format(format, fmt::make_format_args(args...));
    return std::move(*this);
  }

  /// Changes the kind, for a caller that knows better what the failure means.
  Error As(ErrorKind kind) && {
    kind_ = kind;
    return std::move(*this);
  }

  static std::string Format(fmt::string_view format, fmt::format_args args);

 private:
  ErrorKind kind_;
  std::string message_;
  std::string hint_;
};

/// A value or an Error. Either converts to it implicitly.
template <typename T>
class [[nodiscard]] Result : public std::expected<T, Error> {
 public:
  using std::expected<T, Error>::expected;
  Result(Error error) : std::expected<T, Error>(std::unexpect, std::move(error)) {}

  /// Error::While, if this is an error.
  template <typename... Args>
  Result While(fmt::format_string<Args...> format, Args&&... args) && {
    if (this->has_value()) return std::move(*this);
    return std::move(*this).error().While(format, std::forward<Args>(args)...);
  }
};

template <typename... Args>
[[gnu::cold]] Error Fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  return {kind, Error::Format(format, fmt::make_format_args(args...))};
}

/// The error that `errno` holds, as "`action` `subject`: reason".
Error FailWithErrno(std::string_view action, std::string_view subject);

/// The outcome of a call that shutdown cut short.
Error Stopped();

[[noreturn]] void AbortOnBug(const char* condition,
                             std::source_location where = std::source_location::current());

}  // namespace levada

/// The value of a Result; if it holds an error, returns that from the enclosing function.
#define LEVADA_TRY(...) LEVADA_TRY_NAMED(LEVADA_JOIN(try_result_, __COUNTER__), __VA_ARGS__)
#define LEVADA_TRY_NAMED(name, ...)     \
  ({                                    \
    auto name = (__VA_ARGS__);          \
    if (!name.has_value()) [[unlikely]] \
      return std::move(name).error();   \
    *std::move(name);                   \
  })
#define LEVADA_JOIN(a, b) LEVADA_JOIN_EXPANDED(a, b)
#define LEVADA_JOIN_EXPANDED(a, b) a##b

/// Stops the program, in release builds too, if an invariant is broken. Bad input is an Error, never this.
#define LEVADA_CHECK(condition) ((condition) ? void() : ::levada::AbortOnBug(#condition))
