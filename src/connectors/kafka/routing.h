#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "connectors/kafka/cargo.h"
#include "connectors/kafka/sink_settings.h"
#include "connectors/kafka/topics.h"

namespace levada::kafka {

/// A batch's records, sorted by where they go.
struct Shipment {
  /// Indexes of the records for one topic, in order.
  struct Lanes {
    explicit Lanes(std::int32_t partitions) : by_partition(partitions) {}

    std::vector<std::vector<std::uint32_t>> by_partition;
    std::vector<std::uint32_t> anywhere;  ///< Those that any one partition may take.
    std::size_t anywhere_bytes = 0;
  };

  /// A record that concerns any row of a table: a truncation, a cascade or a change of schema. It goes to
  /// every partition that may hold such a row.
  struct Broadcast {
    std::uint32_t index = 0;
    const Topic* topic = nullptr;  ///< Null if columns name the topics, so that there may be many.
  };

  /// Records that each go to one partition, and then perhaps a broadcast.
  struct Leg {
    std::map<const Topic*, Lanes> lanes;
    std::vector<std::pair<TableName, const Topic*>> named_by_rows;  ///< If the template has columns.
    std::optional<Broadcast> broadcast;
  };

  Cargo cargo;
  std::vector<Leg> legs;
};

/// Finds each record's topic and partition. Safe to call on many batches at once.
class Router {
 public:
  /// Both must outlive the router.
  Router(const SinkSettings& settings, Topics& topics) : settings_(settings), topics_(topics) {}

  /// Also gives `records` the user's headers, checks their size, and creates their topics. Takes the batch's
  /// entries. A bare record that cannot be sent joins the batch's rejects; a change that cannot is an error.
  Result<Shipment> Route(ChangeBatch& batch, Messages records);

 private:
  class Sorter;

  /// The topic that the template names for changes of `table`.
  Result<const Topic*> TopicFor(const TableName& table, const std::string& name);

  Result<void> CheckKeysApart(const Topic& topic, const TableSchema& table);

  const SinkSettings& settings_;
  Topics& topics_;
  std::mutex mutex_;
  std::map<std::string, TableName> first_users_;  ///< By topic.
  /// By a compacted topic and the names of a key's columns.
  std::map<std::pair<std::string, std::vector<std::string>>, TableName> first_keyed_;
};

}  // namespace levada::kafka
