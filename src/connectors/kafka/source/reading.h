#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "connectors/kafka/source/consumer.h"
#include "connectors/kafka/source/message_decoder.h"
#include "engine/source.h"

namespace levada::kafka {

/// Reads one fixed set of partitions, emits their messages, and keeps count of where each stands.
class Reading {
 public:
  /// Reads the partitions of `ends`, which must all be in `start`: in a `once` run up to those offsets, and
  /// otherwise without end. `run` must outlive this object.
  Reading(std::shared_ptr<Consumer> consumer, std::shared_ptr<MessageDecoder> decoder, const SourceRun& run,
          Positions start, const Offsets& ends);
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading() { consumer_->StopAll(); }

  /// Emits the position itself, so that one chosen by `start` is saved before any message comes.
  Result<void> Begin();

  /// Emits what is ready, or comes within `wait`.
  Result<void> Step(std::chrono::milliseconds wait);

  /// Whether a `once` run has no more to read.
  [[nodiscard]] bool done() const { return run_.once && unfinished_ == 0; }

  [[nodiscard]] Positions positions() const { return Advanced(*start_, offsets_); }

 private:
  struct Cursor {
    const PartitionId* id = nullptr;
    std::size_t index = 0;  ///< In `offsets_`.
    std::int64_t end = 0;
    std::int64_t known_end = 0;  ///< The partition's, when the reading began.
    bool finished = false;
    bool held = false;  ///< It has given all that it can, which is short of the end.
  };

  static Positions Advanced(Positions positions, const std::vector<std::int64_t>& offsets);

  /// Moves the offsets past `messages`, and keeps only those to emit: the ones before any error.
  Result<void> Pass(std::vector<MessageHandle>& messages);
  void MoveTo(Cursor& cursor, std::int64_t offset);
  void GiveUpIfHeld();
  void TellBacklog();
  Result<void> Emit(std::vector<MessageHandle> messages);

  const std::shared_ptr<Consumer> consumer_;
  const std::shared_ptr<MessageDecoder> decoder_;
  const SourceRun& run_;
  const std::shared_ptr<const Positions> start_;
  std::vector<std::int64_t> offsets_;  ///< In the order of `start_`. Cheap to copy into each parcel.
  /// By topic and partition. Those of the partitions that are not read are finished from the start.
  std::map<std::string, std::vector<Cursor>, std::less<>> cursors_;
  std::size_t unfinished_ = 0;
  bool moved_ = false;  ///< Since the last parcel.
  std::chrono::steady_clock::time_point backlog_due_;
  std::chrono::steady_clock::time_point last_heard_ = std::chrono::steady_clock::now();
};

}  // namespace levada::kafka
