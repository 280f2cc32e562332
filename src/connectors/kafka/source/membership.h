#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/kafka/source/coordinator.h"
#include "connectors/kafka/source/source_settings.h"
#include "engine/group/source_group.h"

namespace levada::kafka {

/// A member of the group of `settings`, which must outlive it. It fetches nothing: a Consumer reads its
/// share. Its client id ends in `lineage`, by which the others know it.
Result<std::unique_ptr<Membership>> JoinGroup(const SourceSettings& settings, const std::string& lineage);

/// See SourceGroup::CheckMembers. Consumers of other topics may be in the group too.
Result<void> CheckForStrangers(const GroupFacts& group, const SourceSettings& settings,
                               const std::optional<std::string>& lineage);

}  // namespace levada::kafka
