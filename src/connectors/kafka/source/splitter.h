#pragma once

#include <memory>

#include "connectors/kafka/source/message_decoder.h"
#include "engine/spread/splitter.h"

namespace levada::kafka {

/// Its splits are ranges of offsets. `settings` must outlive it.
std::unique_ptr<SourceSplitter> MakeSplitter(const SourceSettings& settings,
                                             std::shared_ptr<MessageDecoder> decoder);

}  // namespace levada::kafka
