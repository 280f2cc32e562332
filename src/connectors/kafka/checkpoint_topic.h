#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "connectors/kafka/partition_reader.h"
#include "connectors/kafka/producer.h"
#include "connectors/kafka/saved_records.h"
#include "connectors/kafka/sink_settings.h"

namespace levada::kafka {

/// A pipeline's records in the compacted topic that pipelines share: its checkpoint, and which process owns
/// it. Called from one thread at a time.
///
/// Kafka tells a producer that it is fenced both when a newer one has started and when its own transaction
/// has timed out. Starting again is right only in the second case, so a process claims the pipeline once,
/// before it fences anyone, and gives up when it finds a later claim.
class CheckpointTopic {
 public:
  /// Creates the topic if need be. `settings` must outlive the result.
  static Result<CheckpointTopic> Open(const SinkSettings& settings);

  static TopicShape ShapeFor(const SinkSettings& settings);

  /// Fails if Kafka would not keep checkpoints in `topic`.
  static Result<void> CheckFit(const Topic& topic);

  /// Text that tells this process from any other, and tells people where it runs.
  static std::string NewClaim();

  Result<void> Claim(const std::string& claim);

  /// Fails if the last claim is another than `claim`: with kFailed, or in a seat with kTransient.
  Result<void> CheckClaim(const std::string& claim);

  /// The last checkpoint that was committed. Waits for every transaction that is open on the topic, so the
  /// pipeline's own must have ended.
  Result<std::optional<Checkpoint>> Load();

  /// Commits `checkpoint` with, or without transactions after, all that `producer` has sent. Follows Load.
  Result<void> Commit(const Checkpoint& checkpoint, Producer& producer);

 private:
  CheckpointTopic(const SinkSettings& settings, std::unique_ptr<Producer> claimant);

  Result<const Topic*> FindWith(Producer& producer) const;
  [[nodiscard]] std::string ClaimKey() const { return settings_->owner() + "/owner"; }

  const SinkSettings* settings_;
  std::unique_ptr<Producer> claimant_;  ///< Writes outside transactions.
  std::unique_ptr<PartitionReader> claims_;
  std::optional<std::string> last_claim_;
  SavedRecords records_;
};

}  // namespace levada::kafka
