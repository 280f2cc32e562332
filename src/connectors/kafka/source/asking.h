#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <utility>

#include "base/pause.h"
#include "connectors/kafka/cluster_options.h"
#include "connectors/kafka/errors.h"
#include "connectors/kafka/handles.h"
#include "connectors/kafka/source/positions.h"
#include "engine/outcome.h"

/// What all queries of the brokers share.
namespace levada::kafka {

/// Calls `query` until it has no passing fault, the cluster's timeout is over, or its stop is requested.
template <typename Query>
auto Patiently(const Cluster& cluster, const Query& query) -> decltype(query()) {
  constexpr std::chrono::milliseconds kBetweenTries{50};
  const auto deadline = std::chrono::steady_clock::now() + cluster.timeout;
  while (true) {
    auto answer = query();
    if (!FailedWith(answer, ErrorKind::kTransient) || std::chrono::steady_clock::now() > deadline)
      return answer;
    LEVADA_TRY(Pause(kBetweenTries, cluster.stop));
  }
}

/// For the outcome of reaching brokers that were reached before: one that is starting or stopping may refuse
/// a login that has worked.
template <typename T>
Result<T> AsPassing(Result<T> reached) {
  if (reached || FailedWith(reached, ErrorKind::kStopped)) return reached;
  return std::move(reached).error().As(ErrorKind::kTransient);
}

/// In parts of one request each. librdkafka's work on a request grows as the square of its partitions.
template <typename Partitions>
auto InRequests(const Partitions& partitions) {
  constexpr std::ptrdiff_t kPartitionsPerRequest = 500;
  return partitions | std::views::chunk(kPartitionsPerRequest);
}

/// Of PartitionIds, each with the same offset.
template <typename Partitions>
Offsets AllAt(const Partitions& partitions, std::int64_t offset) {
  Offsets offsets;
  for (const PartitionId& id : partitions) offsets.emplace(id, offset);
  return offsets;
}

/// The items of a result, from the function of librdkafka that gives them and their count.
template <typename Item, typename Whole>
std::span<Item> ItemsOf(Item* (*get)(const Whole*, std::size_t*), const Whole* whole) {
  std::size_t count = 0;
  Item* items = get(whole, &count);
  return {items, count};
}

/// For an error that stays its owner's.
inline Error ErrorFrom(const rd_kafka_error_t* error) {
  return ErrorOf(rd_kafka_error_code(error), rd_kafka_error_string(error));
}

}  // namespace levada::kafka
