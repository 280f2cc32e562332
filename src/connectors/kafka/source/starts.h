#pragma once

#include <optional>
#include <string_view>

#include "connectors/kafka/source/queries.h"
#include "connectors/kafka/source/source_settings.h"

namespace levada::kafka {

/// The source's topics as they are now. Fails with kPositionLost if one that `positions` is about was created
/// anew, or is named and gone.
Result<Survey> SurveyTopics(const Client& client, const SourceSettings& settings, const Positions& positions);

/// Gives every partition of `survey` a position, and returns where each ends. Fails with kPositionLost if one
/// lies outside what its partition holds. `is_first` says that the pipeline has never had a checkpoint.
Result<Offsets> PlacePartitions(const Client& client, const SourceSettings& settings, const Survey& survey,
                                bool is_first, Positions& positions);

/// Where HoodieStreamer's checkpoint `text` stands. Nothing if it is empty.
Result<std::optional<Positions>> PositionsOfStreamer(const Client& client, const SourceSettings& settings,
                                                     std::string_view text);

/// Lowers `ends` so that at most `limit` offsets lie between `positions` and them, shared evenly among the
/// partitions that have any. Says whether that left some out.
bool BoundRound(const Positions& positions, std::int64_t limit, Offsets& ends);

}  // namespace levada::kafka
