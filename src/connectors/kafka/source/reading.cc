#include "connectors/kafka/source/reading.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

#include "base/log.h"
#include "connectors/kafka/errors.h"

namespace levada::kafka {
namespace {

/// How long a `once` run waits for a transaction to end. One that is committed looks open a little longer.
constexpr std::chrono::seconds kTransactionGrace{5};

/// How often a backlog is counted, which takes a lock for each partition.
constexpr std::chrono::milliseconds kBacklogInterval{200};

/// What a message takes beside its bytes, in librdkafka and then in columns.
constexpr std::size_t kWeightPerMessage = 400;

/// Messages, and the consumer that must outlive them.
struct Fetched {
  std::shared_ptr<Consumer> consumer;
  std::vector<MessageHandle> messages;
};

Error FaultOf(const rd_kafka_message_t& message) {
  Error error = ErrorOf(message.err, rd_kafka_message_errstr(&message));
  if (message.rkt == nullptr) return error;
  const PartitionId id{rd_kafka_topic_name(message.rkt), message.partition};
  if (message.err != RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) return std::move(error).While("reading {}", id);
  return PositionLost(fmt::format("{} no longer has the offset {}: {}", id, message.offset, error.message()));
}

}  // namespace

Reading::Reading(std::shared_ptr<Consumer> consumer, std::shared_ptr<MessageDecoder> decoder,
                 const SourceRun& run, Positions start, const Offsets& ends)
    : consumer_(std::move(consumer)),
      decoder_(std::move(decoder)),
      run_(run),
      start_(std::make_shared<const Positions>(std::move(start))),
      unfinished_(ends.size()) {
  for (const auto& [id, position] : *start_) {
    if (const auto end = ends.find(id); end != ends.end()) {
      std::vector<Cursor>& of_topic = cursors_[id.topic];
      of_topic.resize(id.number, {.finished = true});
      of_topic.push_back({.id = &id,
                          .index = offsets_.size(),
                          .end = run.once ? end->second : std::numeric_limits<std::int64_t>::max(),
                          .known_end = end->second});
    }
    offsets_.push_back(position.offset);
  }
}

Result<void> Reading::Begin() {
  for (Cursor& cursor : cursors_ | std::views::values | std::views::join) {
    if (!cursor.finished) MoveTo(cursor, offsets_[cursor.index]);
    if (!cursor.finished) LEVADA_TRY(consumer_->Start(*cursor.id, offsets_[cursor.index]));
  }
  LEVADA_TRY(Emit({}));
  TellBacklog();
  return {};
}

Result<void> Reading::Step(std::chrono::milliseconds wait) {
  std::vector<MessageHandle> messages =
      consumer_->Take(run_.once ? std::min<std::chrono::milliseconds>(wait, kTransactionGrace) : wait);
  if (messages.empty()) {
    if (run_.once) GiveUpIfHeld();
    TellBacklog();
    return {};
  }
  last_heard_ = std::chrono::steady_clock::now();
  Result<void> passed = Pass(messages);
  if (moved_) LEVADA_TRY(Emit(std::move(messages)));
  if (passed) TellBacklog();
  return passed;
}

Positions Reading::Advanced(Positions positions, const std::vector<std::int64_t>& offsets) {
  auto offset = offsets.begin();
  for (Position& position : positions | std::views::values) position.offset = *offset++;
  return positions;
}

Result<void> Reading::Pass(std::vector<MessageHandle>& messages) {
  Result<void> outcome;
  const rd_kafka_topic_t* topic = nullptr;
  std::vector<Cursor>* of_topic = nullptr;
  std::size_t kept = 0;
  for (MessageHandle& message : messages) {
    const bool is_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR && !is_end) {
      outcome = FaultOf(*message);
      break;
    }
    if (of_topic == nullptr || message->rkt != topic) {
      topic = message->rkt;
      of_topic = &cursors_.at(rd_kafka_topic_name(topic));
    }
    Cursor& cursor = of_topic->at(message->partition);
    if (cursor.finished) continue;
    const bool is_wanted =
        !is_end && message->offset >= offsets_[cursor.index] && message->offset < cursor.end;
    cursor.held = is_end;
    MoveTo(cursor, is_end ? message->offset : message->offset + 1);
    if (is_wanted) messages[kept++].swap(message);
  }
  messages.resize(kept);
  return outcome;
}

void Reading::MoveTo(Cursor& cursor, std::int64_t offset) {
  offset = std::min(offset, cursor.end);
  if (offset > offsets_[cursor.index]) {
    offsets_[cursor.index] = offset;
    moved_ = true;
  }
  if (offset < cursor.end) return;
  cursor.finished = true;
  --unfinished_;
  consumer_->Stop(*cursor.id);
}

void Reading::GiveUpIfHeld() {
  if (std::chrono::steady_clock::now() < last_heard_ + kTransactionGrace) return;
  auto unfinished = cursors_ | std::views::values | std::views::join |
                    std::views::filter([](const Cursor& cursor) { return !cursor.finished; });
  if (!std::ranges::all_of(unfinished, &Cursor::held)) return;
  for (const Cursor& cursor : unfinished) {
    log::Warn("a transaction is open in {} from the offset {}; what follows waits for the next run",
              *cursor.id, offsets_[cursor.index]);
  }
  unfinished_ = 0;
}

void Reading::TellBacklog() {
  auto behind = cursors_ | std::views::values | std::views::join |
                std::views::filter([](const Cursor& cursor) { return !cursor.finished && !cursor.held; });
  const auto now = std::chrono::steady_clock::now();
  if (behind.begin() != behind.end() && now < backlog_due_) return;
  std::uint64_t records = 0;
  for (const Cursor& cursor : behind) {
    const std::int64_t end =
        std::min(std::max(cursor.known_end, consumer_->LastSeenEnd(*cursor.id)), cursor.end);
    records += std::max<std::int64_t>(end - offsets_[cursor.index], 0);
  }
  if (records > 0) backlog_due_ = now + kBacklogInterval;
  run_.progress.Behind({records, Backlog::Unit::kRecords});
}

Result<void> Reading::Emit(std::vector<MessageHandle> messages) {
  moved_ = false;
  Parcel parcel{
      .checkpoint = [start = start_, offsets = offsets_] { return ToCheckpoint(Advanced(*start, offsets)); },
      .weight = offsets_.size() * sizeof(std::int64_t)};
  for (const MessageHandle& message : messages)
    parcel.weight += (2 * (message->len + message->key_len)) + kWeightPerMessage;
  if (!messages.empty()) {
    parcel.decode = [decoder = decoder_,
                     fetched = Fetched{consumer_, std::move(messages)}]() mutable -> Result<ChangeBatch> {
      ChangeBatch batch = decoder->Decode(fetched.messages);
      fetched.messages.clear();
      return batch;
    };
  }
  return run_.emit(std::move(parcel));
}

}  // namespace levada::kafka
