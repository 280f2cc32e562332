#include "connectors/kafka/producer.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "connectors/kafka/errors.h"

namespace levada::kafka {
namespace {

/// About what librdkafka allocates for each record that it holds.
constexpr std::size_t kBookkeepingPerRecord = 300;

/// With less than a few batches' worth each, partitions do not fill theirs.
constexpr std::size_t kRoomPerPartition = 3'000'000;

/// librdkafka has one request in flight for each partition. Beyond those, a few keep the brokers busy, and
/// more would only take memory.
constexpr std::size_t kRequestBytes = 1'000'000;
constexpr std::size_t kSpareRequests = 6;

/// The end of one load lingers until the next fills its batch, so there must be room for several.
constexpr std::size_t kLeastLoads = 10;

constexpr std::chrono::milliseconds kSilence{20};
constexpr int kFlushMs = 2;
constexpr int kCheckEveryMs = 100;
constexpr int kLastWordsMs = 2000;

/// Where a slice starts. librdkafka only reads it, and takes null for none.
char* StartOf(const Cargo& cargo, const std::optional<Messages::Slice>& slice) {
  if (!slice) return nullptr;
  return const_cast<char*>(cargo.records.bytes.data() == nullptr ? "" : cargo.records[*slice].data());
}

std::size_t SizeOf(const std::optional<Messages::Slice>& slice) { return slice ? slice->size : 0; }

/// Why the brokers refused the request whose largest record is `largest`.
Error Refusal(const rd_kafka_message_t& largest, const Topics& topics) {
  const char* topic = rd_kafka_topic_name(largest.rkt);
  Error error = ErrorOf(largest.err);
  if (error.kind() != ErrorKind::kFailed) return std::move(error).While("writing to the topic {}", topic);

  const Cargo& cargo = static_cast<const Producer::Load*>(largest._private)->cargo;
  const auto record =
      std::ranges::find(cargo.records.messages, largest.payload,
                        [&](const auto& sent) -> void* { return StartOf(cargo, sent.value); });
  if (largest.err == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
    const std::optional<std::size_t> limit = topics.Known(topic)->max_message_bytes;
    error =
        Fail(ErrorKind::kFailed, "too large for the topic's max.message.bytes{}",
             limit ? fmt::format(" of {}", *limit) : "")
            .Hint("raise that setting of the topic{}",
                  limit ? ""
                        : "; or let the account read it, with DescribeConfigs, so that levada keeps to it");
  }
  return std::move(error).While("the topic {} refused a request whose largest part, at {} bytes, is {}",
                                topic, cargo.SizeOf(*record), cargo.Describe(*record));
}

/// Makes a call of the transactional interface, which goes on in the background between the waits for it.
Result<void> Transact(const Client& client, rd_kafka_error_t* (*call)(rd_kafka_t*, int), int limit_ms) {
  Result<void> outcome = ErrorOf(RD_KAFKA_RESP_ERR__TIMED_OUT);
  LEVADA_TRY(client.WaitInSteps(limit_ms, kResumedWaitMs, [&](int ms) {
    rd_kafka_error_t* error = call(client.handle(), ms);
    const bool is_over = error == nullptr || rd_kafka_error_is_retriable(error) == 0;
    outcome = Outcome(error);
    return is_over;
  }));
  return outcome;
}

}  // namespace

Result<std::unique_ptr<Producer>> Producer::Connect(const Cluster& cluster, const Options& options) {
  // Admit bounds the queue, and knows what the records really take.
  const Properties properties = options.properties.With(
      {{"queue.buffering.max.messages", "0"},
       {"queue.buffering.max.kbytes", std::to_string(std::numeric_limits<int>::max())}});
  std::unique_ptr<Producer> producer(new Producer(options));
  producer->patience_ms_ = LEVADA_TRY(cluster.properties.GetNumber("transaction.timeout.ms"));
  producer->batch_bytes_ = std::min(LEVADA_TRY(cluster.properties.GetNumber("batch.size")),
                                    LEVADA_TRY(cluster.properties.GetNumber("message.max.bytes")));
  producer->client_ = LEVADA_TRY(Client::Connect(RD_KAFKA_PRODUCER, cluster, properties,
                                                 std::bind_front(&Producer::TakeReport, producer.get())));
  producer->topics_ = std::make_unique<Topics>(*producer->client_);
  return producer;
}

Result<std::unique_ptr<Producer>> Producer::ConnectAs(const std::string& transactional_id,
                                                      const Cluster& cluster, Options options) {
  options.properties.Set("transactional.id", transactional_id);
  std::unique_ptr<Producer> producer = LEVADA_TRY(Connect(cluster, options));
  producer->transactional_ = true;
  Result<void> started = Transact(*producer->client_, rd_kafka_init_transactions, cluster.timeout_ms())
                             .While("starting transactions as {}", transactional_id);
  if (started) return producer;
  if (!started.error().hint().empty()) return std::move(started).error();
  return std::move(started).error().Hint(
      "the account needs Write on that transactional id, and the cluster as many brokers as its "
      "transaction.state.log.replication.factor; where transactions are forbidden, use "
      "delivery=at-least-once");
}

Producer::~Producer() {
  if (in_transaction_ && !stopped())
    std::ignore = Outcome(rd_kafka_abort_transaction(client_->handle(), kLastWordsMs));
  if (client_) client_->StopListening();  // Reports refer to the topics, which go before the client.
}

Result<Producer::Load*> Producer::Admit(Cargo cargo) {
  if (transactional_ && !in_transaction_) {
    LEVADA_TRY(Outcome(rd_kafka_begin_transaction(client_->handle())));
    in_transaction_ = true;
  }
  const std::size_t weight =
      cargo.records.bytes.capacity() + (cargo.records.messages.size() * kBookkeepingPerRecord);
  if (Result<void> room = AwaitRoom(weight); !room) return RootCause(std::move(room).error());
  const std::scoped_lock lock(mutex_);
  weight_ += weight;
  return &loads_.emplace_back(std::move(cargo), weight);
}

Result<void> Producer::Send(Load& load, std::span<const std::uint32_t> indexes, const Topic& topic,
                            std::int32_t partition) {
  if (indexes.empty()) return {};
  ++sends_;
  {
    const std::scoped_lock lock(mutex_);
    load.unanswered += indexes.size();
  }
  std::size_t* waiting = &unflushed_[{&topic, partition}];
  const std::size_t most = topic.sure_request_bytes();
  if (most >= batch_bytes_) return Queue(load, indexes, topic, partition);

  // librdkafka has one size of request for all topics, so this one is given no more than it takes at a time.
  for (const std::uint32_t index : indexes) {
    const std::size_t size = load.cargo.SizeOf(load.cargo.records.messages[index]);
    if (*waiting > 0 && *waiting + size > most) {
      LEVADA_TRY(Flush());
      waiting = &unflushed_[{&topic, partition}];
    }
    *waiting += size;
    LEVADA_TRY(Queue(load, std::array{index}, topic, partition));
  }
  return {};
}

Result<void> Producer::SendAll(Cargo cargo, const Topic& topic, std::int32_t partition) {
  std::vector<std::uint32_t> indexes(cargo.records.messages.size());
  std::ranges::iota(indexes, 0);
  return Send(*LEVADA_TRY(Admit(std::move(cargo))), indexes, topic, partition);
}

Result<void> Producer::Commit() {
  // Committing would flush too, but would not heed a failure that only TakeReport sees.
  LEVADA_TRY(Flush());
  if (!in_transaction_) return {};
  Result<void> committed = Transact(*client_, rd_kafka_commit_transaction, patience_ms_);
  if (!committed) return RootCause(std::move(committed).error());
  in_transaction_ = false;
  transaction_topics_.clear();
  return {};
}

bool Producer::fenced() const {
  return rd_kafka_fatal_error(client_->handle(), nullptr, 0) == RD_KAFKA_RESP_ERR__FENCED;
}

Result<void> Producer::Flush() {
  unflushed_.clear();
  const Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(patience_ms_);
  while (true) {
    const bool flushed = rd_kafka_flush(client_->handle(), kCheckEveryMs) == RD_KAFKA_RESP_ERR_NO_ERROR;
    std::unique_lock lock(mutex_);
    Unload();
    if (flushed && !failure_) return {};
    if (Result<void> hope = CheckHope(deadline); !hope) {
      lock.unlock();
      return RootCause(std::move(hope).error());
    }
  }
}

Result<void> Producer::AwaitRoom(std::size_t weight) {
  // The room may be held by records that linger for a full batch, which cannot now come. That is certain if
  // it is shared by many partitions, and likely if the brokers have nothing to answer.
  const std::size_t requests = kSpareRequests + std::exchange(sends_, 0);
  const std::size_t room =
      std::min(room_, std::max(std::max(batch_bytes_, kRequestBytes) * requests, kLeastLoads * weight));
  bool lingering = unflushed_.size() * kRoomPerPartition > room;
  const Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(patience_ms_);
  std::unique_lock lock(mutex_);
  while (true) {
    LEVADA_TRY(CheckHope(deadline));
    Unload();
    if (loads_.empty() || weight_ + weight <= room) return {};
    if (lingering) {
      lock.unlock();
      rd_kafka_flush(client_->handle(), kFlushMs);
      lock.lock();
    } else {
      lingering = answered_.wait_for(lock, kSilence) == std::cv_status::timeout;
    }
  }
}

Result<void> Producer::CheckHope(Clock::time_point deadline) const {
  if (failure_) return *failure_;
  if (stopped()) return Stopped();
  if (!rd_kafka_fatal_error(client_->handle(), nullptr, 0) && Clock::now() < deadline) return {};
  return ErrorOf(RD_KAFKA_RESP_ERR__TIMED_OUT).While("waiting for Kafka at {}", client_->cluster().address);
}

Result<void> Producer::Queue(Load& load, std::span<const std::uint32_t> indexes, const Topic& topic,
                             std::int32_t partition) {
  if (in_transaction_) transaction_topics_.insert(topic.name);
  // The call that takes many records at once, which is far cheaper, takes neither headers nor times.
  const auto has_more = [&](std::uint32_t index) {
    return load.cargo.records.messages[index].header_count > 0 || load.cargo.TimeOf(index) != 0;
  };
  while (!indexes.empty()) {
    const std::size_t bare = std::ranges::find_if(indexes, has_more) - indexes.begin();
    Result<void> sent = bare > 0 ? SendBare(load, indexes.first(bare), topic, partition)
                                 : SendAlone(load, indexes.front(), topic, partition);
    if (!sent) return RootCause(std::move(sent).error().While("writing to the topic {}", topic.name));
    indexes = indexes.subspan(std::max<std::size_t>(bare, 1));
  }
  return {};
}

Result<void> Producer::SendBare(Load& load, std::span<const std::uint32_t> indexes, const Topic& topic,
                                std::int32_t partition) {
  batch_.clear();
  for (const std::uint32_t index : indexes) {
    const Messages::Message& record = load.cargo.records.messages[index];
    batch_.push_back({.payload = StartOf(load.cargo, record.value),
                      .len = SizeOf(record.value),
                      .key = StartOf(load.cargo, record.key),
                      .key_len = SizeOf(record.key),
                      ._private = &load});
  }
  const auto count = static_cast<int>(batch_.size());
  if (rd_kafka_produce_batch(topic.handle.get(), partition, 0, batch_.data(), count) == count) return {};
  return ErrorOf(std::ranges::find_if(batch_, &rd_kafka_message_t::err)->err);
}

Result<void> Producer::SendAlone(Load& load, std::uint32_t index, const Topic& topic,
                                 std::int32_t partition) {
  const Messages& records = load.cargo.records;
  const Messages::Message& record = records.messages[index];
  Owned<rd_kafka_headers_t, rd_kafka_headers_destroy> headers(rd_kafka_headers_new(record.header_count));
  for (const auto& [name, value] :
       std::span(records.headers).subspan(record.first_header, record.header_count)) {
    rd_kafka_header_add(headers.get(), name.data(), std::ssize(name), records[value].data(),
                        std::ssize(records[value]));
  }
  const auto fields = std::to_array<rd_kafka_vu_t>({
      {RD_KAFKA_VTYPE_RKT, {.rkt = topic.handle.get()}},
      {RD_KAFKA_VTYPE_PARTITION, {.i32 = partition}},
      {RD_KAFKA_VTYPE_KEY, {.mem = {StartOf(load.cargo, record.key), SizeOf(record.key)}}},
      {RD_KAFKA_VTYPE_VALUE, {.mem = {StartOf(load.cargo, record.value), SizeOf(record.value)}}},
      {RD_KAFKA_VTYPE_HEADERS, {.headers = headers.get()}},
      {RD_KAFKA_VTYPE_TIMESTAMP, {.i64 = load.cargo.TimeOf(index)}},
      {RD_KAFKA_VTYPE_OPAQUE, {.ptr = &load}},
  });
  LEVADA_TRY(Outcome(rd_kafka_produceva(client_->handle(), fields.data(), fields.size())));
  std::ignore = headers.release();  // The record has taken them.
  return {};
}

void Producer::TakeReport(rd_kafka_event_t& report) {
  const std::scoped_lock lock(mutex_);
  const rd_kafka_message_t* largest_refused = nullptr;
  while (const rd_kafka_message_t* record = rd_kafka_event_message_next(&report)) {
    --static_cast<Load*>(record->_private)->unanswered;
    // A broker takes any sequence number from a producer that it does not know yet. So if it turns down the
    // first request for a partition and takes the second, librdkafka wrongly infers that both are stored.
    if (!record->err && record->offset < 0 && !failure_) {
      failure_ = Fail(ErrorKind::kTransient, "the topic {} did not confirm that it stored a record",
                      rd_kafka_topic_name(record->rkt));
    }
    if (record->err && (largest_refused == nullptr || record->len > largest_refused->len))
      largest_refused = record;
  }
  // One refusal fails the records behind it too, and their reports may come first.
  if (largest_refused != nullptr && (!failure_ || failure_->kind() == ErrorKind::kTransient)) {
    Error refusal = Refusal(*largest_refused, *topics_);
    if (!failure_ || refusal.kind() != ErrorKind::kTransient) failure_ = std::move(refusal);
  }
  answered_.notify_one();
}

void Producer::Unload() {
  std::erase_if(loads_, [this](Load& load) {
    if (load.unanswered > 0) return false;
    weight_ -= load.weight;
    if (buffers_ != nullptr) buffers_->Return(std::move(load.cargo.records.bytes));
    return true;
  });
}

/// One fault fails the records behind it, the transaction and every later call, each with an error of its
/// own. Only the first may say that trying again is futile.
Error Producer::RootCause(Error symptom) {
  if (!stopped()) rd_kafka_flush(client_->handle(), kLastWordsMs);
  const std::optional<Error> of_producer = ProducerFailure();
  const std::scoped_lock lock(mutex_);
  if (failure_ && failure_->kind() != ErrorKind::kTransient) return *failure_;
  if (of_producer) return *of_producer;
  return symptom.kind() == ErrorKind::kTransient ? failure_.value_or(std::move(symptom)) : std::move(symptom);
}

/// Why the producer, or else its transaction, has failed.
std::optional<Error> Producer::ProducerFailure() const {
  std::array<char, 512> reason{};
  if (const auto fatal = rd_kafka_fatal_error(client_->handle(), reason.data(), reason.size())) {
    return ErrorOf(fatal, reason.data());
  }
  if (!in_transaction_) return std::nullopt;
  // Inside a transaction this call changes nothing, and answers with that transaction's error if it has one.
  const ErrorHandle error(rd_kafka_begin_transaction(client_->handle()));
  if (rd_kafka_error_txn_requires_abort(error.get()) == 0) return std::nullopt;
  return ErrorOf(rd_kafka_error_code(error.get()), rd_kafka_error_string(error.get()))
      .While("writing a transaction to {}", fmt::join(transaction_topics_, ", "));
}

}  // namespace levada::kafka
