#include "connectors/kafka/source/group_mirror.h"

#include <gtest/gtest.h>
#include <librdkafka/rdkafka_mock.h>

#include "connectors/kafka/source/coordinator.h"
#include "connectors/kafka/source/positions.h"

namespace levada::kafka {
namespace {

using namespace std::chrono_literals;

TEST(GroupMirror, FollowsACoordinatorThatMoves) {
  const Owned<rd_kafka_t, rd_kafka_destroy> host(rd_kafka_new(RD_KAFKA_PRODUCER, nullptr, nullptr, 0));
  const Owned<rd_kafka_mock_cluster_t, rd_kafka_mock_cluster_destroy> mock(
      rd_kafka_mock_cluster_new(host.get(), 2));
  rd_kafka_mock_topic_create(mock.get(), "t", 1, 1);
  SourceSettings settings;
  settings.cluster = {.properties = {{"bootstrap.servers", rd_kafka_mock_cluster_bootstraps(mock.get())},
                                     {"enable.metrics.push", "false"}},
                      .timeout = 1s};
  settings.wants = [](const std::string& /*topic*/) { return true; };
  settings.offsets_group = "g";
  GroupMirror mirror(settings);

  const PartitionId partition{"t", 0};
  for (const int broker : {1, 2}) {
    rd_kafka_mock_coordinator_set(mock.get(), "group", "g", broker);
    mirror.Show(ToCheckpoint({{partition, {.offset = broker}}}));
    const auto is_shown = [&] {
      auto coordinator = Coordinator::Connect(settings.cluster, "g");
      return coordinator &&
             coordinator->ReadOffsets({partition}).value_or(Offsets()) == Offsets{{partition, broker}};
    };
    const auto deadline = std::chrono::steady_clock::now() + 60s;
    while (!is_shown()) ASSERT_LT(std::chrono::steady_clock::now(), deadline) << "with broker " << broker;
  }
}

}  // namespace
}  // namespace levada::kafka
