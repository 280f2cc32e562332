#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "config/pipeline_spec.h"
#include "engine/connector.h"
#include "engine/pipeline.h"

namespace levada::cli {

/// A pipeline's source and transforms, with their options set. Fit for use only if there were no problems.
struct Upstream {
  Upstream(PipelineSpec& spec, Problems& problems);

  std::unique_ptr<SourceConnector> source;
  std::vector<std::unique_ptr<Transform>> transforms;
};

/// A pipeline that has been checked, and can be made as often as it has readers or shares.
struct Blueprint {
  Pipeline MakeUpToSink(Upstream upstream, Problems& problems) const;

  /// Completes what MakeUpToSink gave.
  void Attach(std::unique_ptr<Sink> sink, Pipeline& pipeline) const;

  /// A pipeline into `sink`, with a source and transforms of its own.
  Result<Pipeline> MakeInto(std::unique_ptr<Sink> sink) const;

  /// That of one of a service's readers, which has a name and a directory of its own.
  [[nodiscard]] Blueprint For(std::string_view reader) const;

  [[nodiscard]] bool writes_stdout() const { return spec.sink && spec.sink->url.scheme == "-"; }

  PipelineSpec spec;
  PipelineContext context;
  std::string label;
  bool once = false;
  std::shared_ptr<Progress> progress;
  std::shared_ptr<const Blob> signature;
};

}  // namespace levada::cli
