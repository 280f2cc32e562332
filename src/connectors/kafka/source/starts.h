#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/kafka/source/queries.h"
#include "connectors/kafka/source/source_settings.h"

namespace levada::kafka {

std::vector<PartitionId> PartitionsOf(const Survey& survey);

/// The source's topics as they are now. Fails with kPositionLost if one that `positions` is about was created
/// anew, or is named and gone.
Result<Survey> SurveyTopics(const Client& client, const SourceSettings& settings, const Positions& positions);

std::string DescribeDeleted(const PartitionId& id, std::int64_t from, std::int64_t until);

/// Gives every partition of `survey`, or of the settings' share, a position, and returns where each ends.
/// Fails with kPositionLost if one lies outside what its partition holds. `is_first` says that the pipeline
/// has never had a checkpoint.
Result<Offsets> PlacePartitions(const Client& client, const SourceSettings& settings, const Survey& survey,
                                bool is_first, Positions& positions);

/// Whether HoodieStreamer wrote `saved`.
bool IsStreamers(const Checkpoint& saved);

/// Where `saved` stands, whoever wrote it. Nothing if it says nothing.
Result<std::optional<Positions>> PositionsFrom(const Client& client, const SourceSettings& settings,
                                               const std::optional<Checkpoint>& saved);

/// Where a run from `saved` would begin in each partition. Fails as that run would.
Result<Positions> StartsFrom(const Client& client, const SourceSettings& settings,
                             const std::optional<Checkpoint>& saved);

/// Lowers `ends` so that at most `limit` offsets lie between `positions` and them, shared evenly among the
/// partitions that have any. Says whether that left some out.
bool BoundRound(const Positions& positions, std::int64_t limit, Offsets& ends);

}  // namespace levada::kafka
