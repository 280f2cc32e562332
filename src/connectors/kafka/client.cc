#include "connectors/kafka/client.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "base/log.h"
#include "connectors/kafka/errors.h"

namespace levada::kafka {
namespace {

constexpr int kFirstWaitMs = 250;

/// librdkafka logs each step of its own retries. What matters comes back from a call as well.
void Log(const rd_kafka_t* /*client*/, int /*level*/, const char* facility, const char* text) {
  // `debug=conf` lists the properties, and does not hide every secret.
  if (std::string_view(facility) != "CONF") log::Debug("librdkafka: {}", text);
}

}  // namespace

Result<std::unique_ptr<Client>> Client::Connect(rd_kafka_type_t type, const Cluster& cluster,
                                                const Properties& overrides, ReportHandler on_report) {
  ConfigHandle config = LEVADA_TRY(cluster.properties.With(overrides).ToConfig());
  rd_kafka_conf_set_log_cb(config.get(), Log);
  rd_kafka_conf_set_events(
      config.get(), RD_KAFKA_EVENT_ERROR | RD_KAFKA_EVENT_REBALANCE | (on_report ? RD_KAFKA_EVENT_DR : 0));
  std::array<char, 512> reason{};
  rd_kafka_t* handle = rd_kafka_new(type, config.get(), reason.data(), reason.size());
  if (handle == nullptr) return Fail(ErrorKind::kConfig, "setting up the Kafka client: {}", reason.data());
  std::ignore = config.release();  // The handle has taken it.

  std::unique_ptr<Client> client(new Client(handle, cluster, std::move(on_report)));
  LEVADA_TRY(client->AwaitBroker().While("connecting to Kafka at {}", cluster.address));
  return client;
}

Client::Client(rd_kafka_t* handle, Cluster cluster, ReportHandler on_report)
    : handle_(handle),
      cluster_(std::move(cluster)),
      on_report_(std::move(on_report)),
      listener_([this](const std::stop_token& stop) { TakeEvents(stop); }) {}

Result<TopicHandle> Client::OpenTopic(const std::string& name) const {
  TopicHandle topic(rd_kafka_topic_new(handle(), name.c_str(), nullptr));
  if (!topic) return ErrorOf(rd_kafka_last_error());
  return topic;
}

Result<EventHandle> Client::Ask(
    const std::function<void(rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)>& send) const {
  const Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
      rd_kafka_AdminOptions_new(handle(), RD_KAFKA_ADMIN_OP_ANY));
  rd_kafka_AdminOptions_set_request_timeout(options.get(), cluster_.timeout_ms(), nullptr, 0);
  const QueueHandle answers(rd_kafka_queue_new(handle()));
  send(options.get(), answers.get());
  const std::stop_callback wake(cluster_.stop, [&] { rd_kafka_queue_yield(answers.get()); });
  // librdkafka answers for a request that times out. The longer wait is in case it does not.
  EventHandle answer(rd_kafka_queue_poll(answers.get(), 2 * cluster_.timeout_ms()));
  if (!answer) return cluster_.stop.stop_requested() ? Stopped() : ErrorOf(RD_KAFKA_RESP_ERR__TIMED_OUT);
  if (const auto code = rd_kafka_event_error(answer.get())) {
    return ErrorOf(code, rd_kafka_event_error_string(answer.get()));
  }
  return answer;
}

Result<void> Client::AwaitBroker() const {
  // The waits start short, so that a wrong password need not take the whole timeout to show.
  for (int wait_ms = kFirstWaitMs, left_ms = cluster_.timeout_ms();;
       wait_ms = std::min(2 * wait_ms, kLongestWaitMs)) {
    const rd_kafka_metadata_t* answer = nullptr;
    const rd_kafka_resp_err_t code =
        rd_kafka_metadata(handle(), 0, nullptr, &answer, std::min(wait_ms, left_ms));
    const MetadataHandle metadata(answer);
    if (metadata) return {};
    if (cluster_.stop.stop_requested()) return Stopped();

    left_ms -= wait_ms;
    const std::scoped_lock lock(mutex_);
    Error fault = connection_fault_.value_or(ErrorOf(code));
    if (fault.kind() != ErrorKind::kTransient) return fault;
    if (left_ms > 0) continue;
    if (!fault.hint().empty()) return fault;
    return std::move(fault).Hint("check the address, and whether that port expects TLS or SASL");
  }
}

Result<bool> Client::WaitInSteps(int limit_ms, int step_ms, const std::function<bool(int ms)>& wait) const {
  for (int left_ms = limit_ms; left_ms > 0; left_ms -= step_ms) {
    if (cluster_.stop.stop_requested()) return Stopped();
    if (wait(std::min(step_ms, left_ms))) return true;
  }
  return false;
}

void Client::TakeEvents(const std::stop_token& stop) {
  const QueueHandle events(rd_kafka_queue_get_main(handle()));
  const std::stop_callback wake(stop, [&] { rd_kafka_queue_yield(events.get()); });
  while (!stop.stop_requested()) {
    const EventHandle event(rd_kafka_queue_poll(events.get(), -1));
    const rd_kafka_event_type_t type = rd_kafka_event_type(event.get());
    if (type == RD_KAFKA_EVENT_DR) on_report_(*event);
    if (type != RD_KAFKA_EVENT_ERROR) continue;
    const rd_kafka_resp_err_t code = rd_kafka_event_error(event.get());
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) continue;  // The event before it said why.
    const std::scoped_lock lock(mutex_);
    connection_fault_ = ErrorOf(code, rd_kafka_event_error_string(event.get()));
  }
}

}  // namespace levada::kafka
