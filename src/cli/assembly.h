#pragma once

#include <functional>
#include <span>
#include <vector>

#include "cli/arguments.h"
#include "cli/board.h"
#include "config/setting.h"
#include "engine/pipeline.h"

namespace levada {
class Service;
}

namespace levada::cli {

struct Job {
  /// Runs a pipeline, a member of its group, or a service and the pipelines of its readers, to the end.
  std::function<RunReport(PipelineRunner& runner, const std::stop_token& stop)> run;
  bool writes_stdout = false;
  std::shared_ptr<Pipeline> pipeline;  ///< Null for a service.
  std::shared_ptr<Service> service;
  Watched watched;
  std::string label;  ///< See Pipeline.

  /// The runs that have positions of their own, each labelled: the pipeline itself, which also stands for
  /// a whole group, or a service's readers. May ask the endpoints, and changes nothing.
  std::function<Result<std::vector<std::shared_ptr<Pipeline>>>()> parts;
};

/// The pipelines that `documents` describe, checked as far as they can be without reaching an endpoint.
/// They are fit to run only if nothing was added to `problems`.
std::vector<Job> Assemble(std::span<const Setting> documents, const RunCommand& command, Problems& problems);

}  // namespace levada::cli
