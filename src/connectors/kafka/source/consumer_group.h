#pragma once

#include <memory>

#include "connectors/kafka/source/source_settings.h"
#include "engine/group/source_group.h"

namespace levada::kafka {

/// The consumer group of `settings`, which must outlive the result. Confining it sets their share.
std::unique_ptr<SourceGroup> MakeGroup(SourceSettings& settings);

}  // namespace levada::kafka
