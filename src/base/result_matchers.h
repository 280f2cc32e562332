#pragma once

#include <gmock/gmock.h>

#include <ostream>

#include "base/result.h"

namespace levada {

inline void PrintTo(const Error& error, std::ostream* out) { *out << error.message(); }

MATCHER(Succeeds, "succeeds") {
  if (!arg.has_value()) *result_listener << "failed: " << arg.error().message();
  return arg.has_value();
}

MATCHER_P2(FailsWith, kind, text, "fails with that kind, and that text in its message or hint") {
  if (arg.has_value()) return false;
  const std::string said = arg.error().message() + "\n" + arg.error().hint();
  *result_listener << "said: " << said;
  return arg.error().kind() == kind && said.contains(text);
}

}  // namespace levada
