#pragma once

#include <string>
#include <vector>

#include "config/options.h"
#include "connectors/mysql/capture/change_stream.h"
#include "engine/source.h"

namespace levada::mysql {

/// The options that a server and binlog files have in common.
struct CaptureOptions {
  void Declare(OptionSet& options);

  std::vector<std::string> tables;
  std::vector<std::string> exclude;
  GapPolicy on_gap = GapPolicy::kStop;
};

/// A transaction, the changes made during a copy, and the copy's chunks may each take this much of the
/// budget.
SpillOptions SpillOptionsOf(const SourceRun& run);

}  // namespace levada::mysql
