#include "connectors/kafka/source/splitter.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "base/log.h"
#include "connectors/kafka/source/reading.h"
#include "connectors/kafka/source/starts.h"
#include "engine/spread/packing.h"

namespace levada::kafka {
namespace {

// In offsets. A task costs a process, and one that fails loses all its work.
constexpr std::int64_t kSmallestSplit = 1000;
constexpr std::int64_t kLargestSplit = 5'000'000;

constexpr std::chrono::milliseconds kSplitFetchWait{20};

/// A topic, a partition, the first offset, and the one after the last.
using Range = std::tuple<std::string, std::int32_t, std::int64_t, std::int64_t>;

std::vector<Split> Cut(const Positions& starts, const Offsets& ends, std::size_t wanted) {
  std::int64_t total = 0;
  for (const auto& [id, end] : ends) total += end - starts.at(id).offset;
  const std::int64_t size =
      std::clamp((total / static_cast<std::int64_t>(wanted)) + 1, kSmallestSplit, kLargestSplit);

  std::vector<Split> splits;
  std::vector<Range> ranges;
  std::int64_t filled = 0;
  const auto close = [&] {
    splits.push_back({.text = spread::Pack(std::exchange(ranges, {})),
                      .rows = static_cast<std::uint64_t>(std::exchange(filled, 0))});
  };
  for (const auto& [id, end] : ends) {
    for (std::int64_t from = starts.at(id).offset; from < end;) {
      const std::int64_t count = std::min(end - from, size - filled);
      ranges.emplace_back(id.topic, id.number, from, from + count);
      from += count;
      filled += count;
      if (filled == size) close();
    }
  }
  if (filled > 0) close();
  return splits;
}

/// Retention goes on while a split waits for its turn.
Result<void> SkipDeleted(const Client& client, const Offsets& ends, Positions& starts) {
  const std::vector<PartitionId> all(std::from_range, ends | std::views::keys);
  for (const auto& [id, first] : LEVADA_TRY(ListOffsets(client, all, Edge::kFirst))) {
    std::int64_t& offset = starts.at(id).offset;
    if (offset >= first) continue;
    const std::int64_t kept = std::min(first, ends.at(id));
    log::Warn("{}", DescribeDeleted(id, offset, kept));
    offset = kept;
  }
  return {};
}

class KafkaSplitter final : public SourceSplitter {
 public:
  KafkaSplitter(const SourceSettings& settings, std::shared_ptr<MessageDecoder> decoder)
      : settings_(settings), decoder_(std::move(decoder)) {}

  /// It ends before any open transaction, so that a split is the same whenever it is read.
  Result<SplitPlan> Plan(const SourceRun& run, std::size_t wanted) override {
    const auto consumer = LEVADA_TRY(Consumer::Connect(settings_.cluster, run.memory, kSplitFetchWait));
    const Client& client = consumer->client();
    const Positions starts = LEVADA_TRY(StartsFrom(client, settings_, run.resume_from));
    std::vector<PartitionId> all = PartitionsOf(LEVADA_TRY(SurveyTopics(client, settings_, starts)));
    std::erase_if(all, [&](const PartitionId& id) { return !starts.contains(id); });
    Offsets ends =
        LEVADA_TRY(ListOffsets(client, all, settings_.committed_only ? Edge::kStable : Edge::kEnd));
    for (auto& [id, end] : ends) end = std::max(end, starts.at(id).offset);
    if (settings_.rounds.size > 0) BoundRound(starts, settings_.rounds.size, ends);

    Positions reached = starts;
    for (const auto& [id, end] : ends) reached.at(id).offset = end;
    return SplitPlan{
        .splits = Cut(starts, ends, wanted), .shared = ToCheckpoint(starts), .end = ToCheckpoint(reached)};
  }

  Result<void> ReadSplit(const std::string& split, const SourceRun& run) override {
    const Positions planned = LEVADA_TRY(PositionsOf(run.resume_from.value_or(Checkpoint())));
    Positions starts;
    Offsets ends;
    for (const auto& [topic, number, from, until] : LEVADA_TRY(spread::Unpack<std::vector<Range>>(split))) {
      const PartitionId id{topic, number};
      starts[id] = {from, planned.at(id).topic_id};
      ends[id] = until;
    }
    const auto consumer = LEVADA_TRY(Consumer::Connect(settings_.cluster, run.memory, kSplitFetchWait));
    if (settings_.on_loss == OnLoss::kSkip) LEVADA_TRY(SkipDeleted(consumer->client(), ends, starts));
    Reading reading(consumer, decoder_, run, starts, ends);
    LEVADA_TRY(reading.Begin());
    // The survey notices that the brokers are gone, or that a topic was replaced.
    do {
      const auto due = std::chrono::steady_clock::now() + settings_.discovery_interval;
      while (!reading.done() && std::chrono::steady_clock::now() < due)
        LEVADA_TRY(reading.Step(settings_.discovery_interval));
      LEVADA_TRY(SurveyTopics(consumer->client(), settings_, starts));
    } while (!reading.done());

    for (const auto& [id, position] : reading.positions()) {
      if (position.offset == ends.at(id)) continue;
      return PositionLost(
          fmt::format("{} now ends at the offset {}, before {}", id, position.offset, ends.at(id)));
    }
    return {};
  }

 private:
  const SourceSettings& settings_;
  const std::shared_ptr<MessageDecoder> decoder_;
};

}  // namespace

std::unique_ptr<SourceSplitter> MakeSplitter(const SourceSettings& settings,
                                             std::shared_ptr<MessageDecoder> decoder) {
  return std::make_unique<KafkaSplitter>(settings, std::move(decoder));
}

}  // namespace levada::kafka
