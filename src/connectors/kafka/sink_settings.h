#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "connectors/kafka/cluster_options.h"
#include "connectors/kafka/topics.h"
#include "formats/messages.h"
#include "formats/name_template.h"

namespace levada::kafka {

struct HeaderTemplate {
  std::string name;
  NameTemplate value;
};

/// A Kafka sink's options, checked.
struct SinkSettings {
  Cluster cluster;
  NameTemplate topic;
  TopicShape topic_shape;
  std::vector<HeaderTemplate> headers;
  TimeZone zone;
  MessageOptions messages;
  bool first_partition_only = false;
  std::size_t most_record_bytes = 0;
  std::size_t buffer_bytes = 0;
  std::string checkpoint_topic;
  std::string pipeline;          ///< A name that no other pipeline has, without a slash.
  std::string transactional_id;  ///< Empty for delivery at least once.
};

}  // namespace levada::kafka
