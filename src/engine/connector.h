#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "config/options.h"
#include "config/url.h"

namespace levada {

class Sink;
class Source;

/// What an endpoint may know of the pipeline that it is part of.
struct PipelineContext {
  std::string name;
  std::string state_directory;  ///< This pipeline's own. May not exist yet.
  std::string share;            ///< Its part of a source that a group shares; empty if it reads it all.
  bool keeps_state = false;     ///< Whether the user asked for the directory, with --state.
  /// If not, only log lines may be rejected; any other bad record stops the run.
  bool names_dead_letters = false;
  bool verifies = false;   ///< The endpoints are only to be compared, so a database is read by queries.
  std::size_t memory = 0;  ///< The whole pipeline's budget.
  std::optional<std::chrono::milliseconds> commit_interval;  ///< If the user chose one.
};

/// Holds one endpoint's options, and makes the endpoint from them.
template <typename Endpoint>
class Connector {
 public:
  virtual ~Connector() = default;

  /// Binds every option to a member of this object.
  virtual void Declare(OptionSet& options) = 0;

  /// Called once the options are set. Checks what it can without reaching the endpoint.
  virtual Result<std::unique_ptr<Endpoint>> Make(const Url& url, const PipelineContext& context) = 0;
};

using SourceConnector = Connector<Source>;
using SinkConnector = Connector<Sink>;

}  // namespace levada
