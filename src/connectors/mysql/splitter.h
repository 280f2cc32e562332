#pragma once

#include <memory>

#include "connectors/mysql/server_source.h"
#include "engine/spread/splitter.h"

namespace levada::mysql {

/// Splits the first copy by key ranges. The checkpoint is a point of the binlog before them all, so the run
/// that follows mends what changed meanwhile. The arguments must outlive it.
std::unique_ptr<SourceSplitter> MakeSplitter(Source& source, const ServerSource::Options& options);

}  // namespace levada::mysql
