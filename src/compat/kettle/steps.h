#pragma once

#include <map>
#include <string>
#include <vector>

#include "compat/kettle/stream.h"
#include "compat/kettle/variables.h"

namespace levada::compat::kettle {

/// The file that a step is in.
struct Surroundings {
  Element root;
  std::string path;
  const Variables& variables;
};

/// Streams, by the name of the step that each comes from.
using Arrivals = std::map<std::string, Stream>;

/// What a step makes of the streams that reach it.
struct Effect {
  Stream stream;
  std::map<std::string, Stream> streams_by_target;  ///< Of a filter, in place of `stream`.
  std::vector<Write> writes;
};

/// Fails for a type of step that is no part of a table sync.
Result<void> CheckType(Element step);

Result<Effect> Follow(Element step, const Arrivals& arrivals, const Surroundings& file);

}  // namespace levada::compat::kettle
