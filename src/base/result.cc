#include "base/result.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/full_disk.h"

namespace levada {

std::string Error::Format(fmt::string_view format, fmt::format_args args) {
  return fmt::vformat(format, args);
}

Error FailWithErrno(std::string_view action, std::string_view subject) {
  const int code = errno;
  return AdviseOnErrno(
      Fail(ErrorKind::kFailed, "{} {}: {}", action, subject, std::generic_category().message(code)), code);
}

Error Stopped() { return {ErrorKind::kStopped, "stopped"}; }

void AbortOnBug(const char* condition, std::source_location where) {
  fmt::println(stderr, "bug in levada: {} does not hold at {}:{}", condition, where.file_name(),
               where.line());
  std::abort();
}

}  // namespace levada
