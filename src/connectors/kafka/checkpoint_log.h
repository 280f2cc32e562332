#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "connectors/kafka/partition_reader.h"
#include "connectors/kafka/sink_settings.h"
#include "engine/group/seating.h"
#include "model/table_schema.h"

/// Reading the topic of checkpoints, where any transaction that is open holds up all that follows it.
namespace levada::kafka {

inline constexpr std::int32_t kCheckpointPartition = 0;

/// Beyond any open transaction.
Result<std::int64_t> EndOfCheckpoints(const SinkSettings& settings, const Client& client);

/// Visits the committed records of all pipelines. An exact look waits for each transaction that is open, and
/// aborts one that a process of this pipeline leaves hanging. A gentle one ends there.
Result<void> ReplayCheckpoints(const SinkSettings& settings, const Client& client, group::Look look,
                               const PartitionReader::Visitor& visit);

/// What all seats, and the pipeline itself, have committed of TableTopics::Of.
Result<std::set<std::string>> PeekTopicsOf(const SinkSettings& settings, const TableName& table);

/// See Seating::PeekSeats.
Result<group::Seating::Checkpoints> PeekCheckpoints(const SinkSettings& settings, group::Look look);

}  // namespace levada::kafka
