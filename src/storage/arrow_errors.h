#pragma once

#include <arrow/result.h>
#include <arrow/status.h>

#include <string_view>
#include <utility>

#include "base/result.h"

namespace levada::storage {

/// A failure of one of Arrow's filesystems, as "`action` `subject`: reason". It is kTransient unless trying
/// again is known to be futile.
Error ErrorOf(const arrow::Status& status, std::string_view action, std::string_view subject);

/// For a stream of ours that Arrow or Parquet calls: the error's kind and hint come out again in Unwrapped.
arrow::Status Wrapped(Error error);

/// Any status that Wrapped did not make is kFailed.
Error Unwrapped(const arrow::Status& status);

inline Result<void> Checked(const arrow::Status& status, std::string_view action, std::string_view subject) {
  if (status.ok()) return {};
  return ErrorOf(status, action, subject);
}

template <typename T>
Result<T> Checked(arrow::Result<T> result, std::string_view action, std::string_view subject) {
  if (result.ok()) return std::move(result).MoveValueUnsafe();
  return ErrorOf(result.status(), action, subject);
}

}  // namespace levada::storage
