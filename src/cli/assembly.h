#pragma once

#include <span>
#include <vector>

#include "cli/arguments.h"
#include "config/setting.h"
#include "engine/pipeline.h"

namespace levada::cli {

struct Job {
  Pipeline pipeline;
  bool writes_stdout = false;
};

/// The pipelines that `documents` describe, checked as far as they can be without reaching an endpoint.
/// They are fit to run only if nothing was added to `problems`.
std::vector<Job> Assemble(std::span<const Setting> documents, const RunCommand& command, Problems& problems);

}  // namespace levada::cli
