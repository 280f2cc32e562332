#include "connectors/kafka/source/queries.h"

#include <gtest/gtest.h>
#include <librdkafka/rdkafka_mock.h>

#include <ranges>

#include "connectors/kafka/source/coordinator.h"

namespace levada::kafka {
namespace {

constexpr std::int16_t kOffsetCommit = 8;
constexpr std::int16_t kOffsetFetch = 9;

/// A real broker gives some answers only for a moment, so librdkafka's mock stands in.
class QueriesTest : public testing::Test {
 protected:
  const Owned<rd_kafka_t, rd_kafka_destroy> host_{rd_kafka_new(RD_KAFKA_PRODUCER, nullptr, nullptr, 0)};
  const Owned<rd_kafka_mock_cluster_t, rd_kafka_mock_cluster_destroy> mock_{
      rd_kafka_mock_cluster_new(host_.get(), 2)};
  const Cluster cluster_{.properties = {{"bootstrap.servers", rd_kafka_mock_cluster_bootstraps(mock_.get())},
                                        {"enable.metrics.push", "false"}},
                         .timeout = std::chrono::minutes(1)};
};

TEST_F(QueriesTest, OutlastACoordinatorThatIsNotReady) {
  rd_kafka_mock_topic_create(mock_.get(), "t", 2, 1);
  for (const std::int16_t request : {kOffsetCommit, kOffsetFetch}) {
    rd_kafka_mock_push_request_errors(mock_.get(), request, 3, RD_KAFKA_RESP_ERR_NOT_COORDINATOR,
                                      RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE,
                                      RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS);
  }
  auto coordinator = Coordinator::Connect(cluster_, "g");
  ASSERT_TRUE(coordinator);

  const Offsets offsets{{{"t", 0}, 7}};
  ASSERT_TRUE(coordinator->WriteOffsets(offsets));
  EXPECT_EQ(coordinator->ReadOffsets({{"t", 0}, {"t", 1}}).value_or(Offsets()), offsets);
}

TEST_F(QueriesTest, FollowACoordinatorThatMoves) {
  rd_kafka_mock_topic_create(mock_.get(), "t", 1, 1);
  rd_kafka_mock_coordinator_set(mock_.get(), "group", "g", 1);
  auto coordinator = Coordinator::Connect(cluster_, "g");
  ASSERT_TRUE(coordinator);
  ASSERT_TRUE(coordinator->WriteOffsets({{{"t", 0}, 1}}));

  // The mock's brokers take any group's offsets, so the first is made to refuse past the timeout.
  rd_kafka_mock_coordinator_set(mock_.get(), "group", "g", 2);
  for (int i = 0; i < 2000; ++i) {
    rd_kafka_mock_broker_push_request_error_rtts(mock_.get(), 1, kOffsetCommit, 1,
                                                 RD_KAFKA_RESP_ERR_NOT_COORDINATOR, 0);
  }
  const Offsets offsets{{{"t", 0}, 2}};
  ASSERT_TRUE(coordinator->WriteOffsets(offsets));
  EXPECT_EQ(coordinator->ReadOffsets({{"t", 0}}).value_or(Offsets()), offsets);
}

TEST_F(QueriesTest, MissNoPartitionOfMoreThanOneRequestTakes) {
  constexpr std::int32_t kPartitions = 1201;
  rd_kafka_mock_topic_create(mock_.get(), "t", kPartitions, 1);
  Offsets offsets;
  for (std::int32_t number = 0; number < kPartitions; ++number) offsets[{"t", number}] = number;
  const auto partitions = offsets | std::views::keys | std::ranges::to<std::vector<PartitionId>>();

  auto coordinator = Coordinator::Connect(cluster_, "g");
  ASSERT_TRUE(coordinator);
  ASSERT_TRUE(coordinator->WriteOffsets(offsets));
  EXPECT_EQ(coordinator->ReadOffsets(partitions).value_or(Offsets()), offsets);

  const auto client = Client::Connect(RD_KAFKA_CONSUMER, cluster_, {});
  ASSERT_TRUE(client);
  EXPECT_EQ(ListOffsets(**client, partitions, Edge::kEnd).value_or(Offsets()).size(), offsets.size());
}

TEST_F(QueriesTest, AStopEndsTheListingOfTopicsInAnOutage) {
  const auto client = Client::Connect(RD_KAFKA_CONSUMER, cluster_, {});
  ASSERT_TRUE(client);
  ASSERT_TRUE(ListTopics(**client));
  for (const int broker : {1, 2}) rd_kafka_mock_broker_set_down(mock_.get(), broker);
  std::stop_source stop;
  (*client)->Heed(stop.get_token());
  stop.request_stop();
  const auto listed = ListTopics(**client);
  ASSERT_FALSE(listed);
  EXPECT_EQ(listed.error().kind(), ErrorKind::kStopped);
}

}  // namespace
}  // namespace levada::kafka
