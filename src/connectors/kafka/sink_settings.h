#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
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
  std::string only_column;  ///< Its name, if the value is one column and nothing else.
};

/// A Kafka sink's options, checked.
struct SinkSettings {
  /// What starts the keys of this sink's own records, and ends its transactional id.
  [[nodiscard]] std::string owner() const {
    return seat && !seat->empty() ? pipeline + "." + *seat : pipeline;
  }

  Cluster cluster;
  NameTemplate topic;
  std::optional<NameTemplate> record_topic;  ///< As bare records spell it. Absent if the URL names none.
  std::string only_topic;                    ///< Empty if `topic` has fields.
  TopicShape topic_shape;
  std::vector<HeaderTemplate> headers;
  TimeZone zone;
  MessageOptions messages;
  std::optional<std::int64_t> partition;
  std::string partition_column;
  std::string timestamp_column;
  std::size_t most_record_bytes = 0;
  std::size_t buffer_bytes = 0;
  std::string checkpoint_topic;
  std::string pipeline;             ///< A name that no other pipeline has, without a slash or a dot.
  std::optional<std::string> seat;  ///< Absent unless a group has opened the sink.
  bool is_transactional = true;
  std::string transactional_id_prefix;
};

}  // namespace levada::kafka
