#pragma once

#include <cerrno>
#include <utility>

#include "base/result.h"

namespace levada {

/// Whether that is what an `errno` value says.
inline bool IsDiskFull(int cause) { return cause == ENOSPC || cause == EDQUOT; }

/// Adds the way out to an error that a full disk caused.
inline Error OfFullDisk(Error error) {
  return std::move(error).Hint("make room on that disk, and run again: levada goes on from its last commit");
}

/// The same, if the `errno` value `cause` says so.
inline Error AdviseOnErrno(Error error, int cause) {
  return IsDiskFull(cause) ? OfFullDisk(std::move(error)) : std::move(error);
}

}  // namespace levada
