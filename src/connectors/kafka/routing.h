#pragma once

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
  /// For each partition of a topic, indexes of records, in order.
  using Lanes = std::vector<std::vector<std::uint32_t>>;

  /// Records of single rows, and then perhaps one that concerns any row of a table: a truncation, a cascade
  /// or a change of schema. That goes to every partition that may hold such a row.
  struct Leg {
    std::map<const Topic*, Lanes> rows;
    std::vector<std::pair<TableName, const Topic*>> named_by_rows;  ///< If the template has columns.
    std::optional<std::uint32_t> broadcast;
  };

  Cargo cargo;
  std::vector<Leg> legs;
};

/// Finds each record's topic and partition. Safe to call on many batches at once.
class Router {
 public:
  /// Both must outlive the router.
  Router(const SinkSettings& settings, Topics& topics) : settings_(settings), topics_(topics) {}

  /// Also gives the records of `batch` the user's headers, checks their size, and creates their topics.
  Result<Shipment> Route(ChangeBatch batch, Messages records);

  /// The topic of all of a table's rows. Only for a template without columns.
  Result<const Topic*> TopicOf(const TableName& table);

 private:
  class Sorter;

  Result<const Topic*> Open(const std::string& name, const TableName& table);

  const SinkSettings& settings_;
  Topics& topics_;
  std::mutex mutex_;
  std::map<std::string, TableName> first_users_;  ///< By topic.
};

}  // namespace levada::kafka
