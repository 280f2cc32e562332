#pragma once

#include <cmath>

#include "base/json_text.h"

namespace levada {

/// JSON has no number for `value`, so it becomes the string that Java's, Avro's and PostgreSQL's JSON have.
inline char* WriteNotFinite(char* at, double value) {
  if (std::isnan(value)) return Put(at, R"("NaN")");
  return Put(at, value < 0 ? R"("-Infinity")" : R"("Infinity")");
}

}  // namespace levada
