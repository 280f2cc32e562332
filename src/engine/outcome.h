#pragma once

#include <utility>

#include "base/guarded.h"

namespace levada {

template <typename T>
bool FailedWith(const Result<T>& result, ErrorKind kind) {
  return !result && result.error().kind() == kind;
}

/// How `run`, the whole life of a pipeline or a service, ended. A clean stop is a success.
template <typename Run>
Result<void> OutcomeOf(Run&& run) {
  Result<void> outcome = Guarded(std::forward<Run>(run));
  if (!outcome && outcome.error().kind() == ErrorKind::kStopped) return {};
  return outcome;
}

}  // namespace levada
