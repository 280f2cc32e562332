#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/kafka/cluster_options.h"
#include "connectors/kafka/source/positions.h"
#include "engine/round_pacer.h"

namespace levada::kafka {

enum class Start : std::uint8_t { kEarliest, kLatest, kGroup };

enum class Wrapping : std::uint8_t { kNone, kFlumeAvro };

/// What to do about messages that Kafka deleted before they were read.
enum class OnLoss : std::uint8_t { kStop, kSkip };

/// What a checkpoint of HoodieStreamer's means if it is a bare number.
enum class BareCheckpoint : std::uint8_t { kNothing, kTime, kOffset };

/// A Kafka source's options, checked.
struct SourceSettings {
  Cluster cluster;
  std::vector<std::string> topics;                      ///< Those named, each once. Empty with a regex.
  std::function<bool(const std::string& topic)> wants;  ///< Whether a topic is named or matches.
  std::string group;                                    ///< To join. Empty if there is none, like the next.
  std::string offsets_group;                            ///< To show the position in, without joining.
  std::optional<std::set<PartitionId>> share;           ///< All that a member of `group` reads.
  Start start = Start::kEarliest;
  std::string start_group;
  Start group_fallback = Start::kEarliest;
  OnLoss on_loss = OnLoss::kStop;
  BareCheckpoint bare_checkpoint = BareCheckpoint::kNothing;
  RoundOptions rounds;  ///< Its size counts offsets.
  bool waits_for_topics = false;
  bool committed_only = true;
  std::chrono::milliseconds discovery_interval{};
  Wrapping wrapping = Wrapping::kNone;
  std::vector<std::string> headers;
};

}  // namespace levada::kafka
