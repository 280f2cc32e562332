#include "storage/arrow_errors.h"

#include <arrow/util/io_util.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "base/full_disk.h"
#include "storage/s3_errors.h"

namespace levada::storage {
namespace {

constexpr std::array kLastingErrnos{EACCES, EPERM, EROFS, ENOTDIR,     EISDIR,
                                    EEXIST, EXDEV, ELOOP, ENAMETOOLONG};

/// Arrow gives the kind of an S3 error only in its message.
constexpr auto kLastingS3Errors = std::to_array<std::string_view>(
    {"AWS Error ACCESS_DENIED", "AWS Error INVALID_ACCESS_KEY_ID", "AWS Error SIGNATURE_DOES_NOT_MATCH",
     "AWS Error NO_SUCH_BUCKET", "ExceptionName: InvalidToken"});

class ErrorDetail final : public arrow::StatusDetail {
 public:
  explicit ErrorDetail(Error error) : error_(std::move(error)) {}

  [[nodiscard]] const char* type_id() const override { return "levada::Error"; }
  [[nodiscard]] std::string ToString() const override { return error_.hint(); }
  [[nodiscard]] const Error& error() const { return error_; }

 private:
  Error error_;
};

}  // namespace

arrow::Status Wrapped(Error error) {
  const std::string message = error.message();
  return {arrow::StatusCode::IOError, message, std::make_shared<ErrorDetail>(std::move(error))};
}

Error Unwrapped(const arrow::Status& status) {
  const auto* detail = dynamic_cast<const ErrorDetail*>(status.detail().get());
  if (detail != nullptr) return detail->error();
  const int number = arrow::internal::ErrnoFromStatus(status);
  if (number == 0) return {ErrorKind::kFailed, status.message()};
  return AdviseOnErrno(
      Fail(ErrorKind::kFailed, "{}: {}", status.message(), std::generic_category().message(number)), number);
}

Error ErrorOf(const arrow::Status& status, std::string_view action, std::string_view subject) {
  const int number = arrow::internal::ErrnoFromStatus(status);
  const auto is_named = [&](std::string_view name) { return status.message().contains(name); };
  ErrorKind kind = status.IsIOError() ? ErrorKind::kTransient : ErrorKind::kFailed;
  if (number == EROFS && is_named("HDFS")) return Fail(kind, "{} {}: HDFS is in safe mode", action, subject);
  if (std::ranges::contains(kLastingErrnos, number) || std::ranges::any_of(kLastingS3Errors, is_named)) {
    kind = ErrorKind::kConfig;
  }
  if (number == 0) return AdviseOnS3(Fail(kind, "{} {}: {}", action, subject, status.message()));
  return AdviseOnErrno(Fail(kind, "{} {}: {}", action, subject, std::generic_category().message(number)),
                       number);
}

}  // namespace levada::storage
