#include "connectors/kafka/source/starts.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/log.h"
#include "base/strings.h"
#include "connectors/kafka/source/coordinator.h"
#include "model/streamer_checkpoint.h"

namespace levada::kafka {
namespace {

/// Where the partitions of a new pipeline begin. Those that it leaves out begin at their first offset.
Result<Offsets> ChosenStarts(const Client& client, const SourceSettings& settings,
                             const std::vector<PartitionId>& all) {
  Offsets starts;
  Start start = settings.start;
  if (start == Start::kGroup) {
    Coordinator coordinator = LEVADA_TRY(Coordinator::Connect(client.cluster(), settings.start_group));
    starts = LEVADA_TRY(coordinator.ReadOffsets(all));
    start = settings.group_fallback;
    if (starts.size() < all.size()) {
      log::Info("the group {} has no offset for {} of {} partitions, which start at their {}",
                settings.start_group, all.size() - starts.size(), all.size(),
                start == Start::kLatest ? "end" : "beginning");
    }
  }
  if (start == Start::kLatest) {
    starts.merge(LEVADA_TRY(ListOffsets(client, all, settings.committed_only ? Edge::kStable : Edge::kEnd)));
  }
  return starts;
}

Result<Offsets> OffsetsOfNumber(const Client& client, const SourceSettings& settings, std::int64_t number) {
  const std::vector<PartitionId> all = PartitionsOf(LEVADA_TRY(SurveyTopics(client, settings, {})));
  if (settings.bare_checkpoint == BareCheckpoint::kTime) {
    return ListOffsetsAt(client, all, std::chrono::milliseconds(number));
  }
  if (all.size() == 1) return Offsets{{all.front(), number}};
  return Fail(ErrorKind::kConfig, "the checkpoint is one offset, but there are {} partitions", all.size());
}

/// `TOPIC,PARTITION:OFFSET,PARTITION:OFFSET`.
Result<Offsets> OffsetsOfList(const SourceSettings& settings, std::string_view text) {
  const auto malformed = [&] {
    return Fail(ErrorKind::kConfig, "the checkpoint {:.200?} is not of the form TOPIC,0:OFFSET,1:OFFSET",
                text)
        .Hint("if it is another source's, say where to start with --checkpoint or --ignore-checkpoint");
  };
  const std::vector<std::string_view> items = SplitList(text, ',');
  if (items.size() < 2) return malformed();
  const std::string topic(items.front());
  Offsets offsets;
  for (const std::string_view item : items | std::views::drop(1)) {
    const std::size_t colon = item.find(':');
    if (colon == std::string_view::npos) return malformed();
    const std::int32_t number = ParseNumber<std::int32_t>(item.substr(0, colon)).value_or(-1);
    const std::int64_t offset = ParseNumber<std::int64_t>(item.substr(colon + 1)).value_or(-1);
    if (number < 0 || offset < 0 || !offsets.try_emplace({topic, number}, offset).second) return malformed();
  }
  if (settings.wants(topic)) return offsets;
  return Fail(ErrorKind::kConfig, "the checkpoint is of the topic {}, which this pipeline does not read",
              topic)
      .Hint("say where to start with --checkpoint or --ignore-checkpoint");
}

}  // namespace

std::vector<PartitionId> PartitionsOf(const Survey& survey) {
  std::vector<PartitionId> all;
  for (const auto& [topic, facts] : survey) {
    for (std::int32_t number = 0; number < facts.partitions; ++number) all.push_back({topic, number});
  }
  return all;
}

Result<Survey> SurveyTopics(const Client& client, const SourceSettings& settings,
                            const Positions& positions) {
  std::vector<std::string> names = settings.topics;
  if (names.empty()) {
    names = LEVADA_TRY(ListTopics(client));
    std::erase_if(names, [&](const std::string& name) { return !settings.wants(name); });
  }
  Survey survey = LEVADA_TRY(DescribeTopics(client, names));

  for (const std::string& name : settings.topics) {
    if (survey.contains(name)) continue;
    const auto known = positions.lower_bound({name, 0});
    if (known != positions.end() && known->first.topic == name)
      return PositionLost(fmt::format("the topic {} was deleted", name));
    if (settings.waits_for_topics) continue;
    return Fail(ErrorKind::kConfig, "Kafka at {} has no topic {}", settings.cluster.address, name)
        .Hint("create it, or set wait_for_topics=true");
  }
  for (const auto& [id, position] : positions) {
    const auto found = survey.find(id.topic);
    if (found == survey.end()) continue;
    const TopicFacts& now = found->second;
    const bool has_ids = !now.id.empty() && !position.topic_id.empty();
    if (has_ids ? now.id != position.topic_id : id.number >= now.partitions) {
      return PositionLost(fmt::format(
          "the topic {} is not the one that was read before: it was created anew, or this is another cluster",
          id.topic));
    }
  }
  return survey;
}

std::string DescribeDeleted(const PartitionId& id, std::int64_t from, std::int64_t until) {
  return fmt::format("the offsets {} to {} of {} were deleted before they were read", from, until - 1, id);
}

Result<Offsets> PlacePartitions(const Client& client, const SourceSettings& settings, const Survey& survey,
                                bool is_first, Positions& positions) {
  std::vector<PartitionId> all = PartitionsOf(survey);
  if (settings.share)
    std::erase_if(all, [&](const PartitionId& id) { return !settings.share->contains(id); });
  // A partition that appears later is read whole, since all that it holds may be new.
  Offsets starts = is_first ? LEVADA_TRY(ChosenStarts(client, settings, all)) : Offsets();
  const Offsets firsts = LEVADA_TRY(ListOffsets(client, all, Edge::kFirst));
  Offsets ends = LEVADA_TRY(ListOffsets(client, all, Edge::kEnd));
  // One that a known topic has gained began at 0. Of a group's, another member may know more.
  for (const PartitionId& id : all) {
    if (!is_first && !settings.share && positions.contains({id.topic, 0})) starts.emplace(id, 0);
  }
  starts.insert_range(firsts);

  for (const PartitionId& id : all) {
    Position& position = positions.try_emplace(id, starts.at(id)).first->second;
    position.topic_id = survey.at(id.topic).id;
    if (position.offset < firsts.at(id)) {
      std::string loss = DescribeDeleted(id, position.offset, firsts.at(id));
      if (settings.on_loss == OnLoss::kStop) {
        return PositionLost(std::move(loss))
            .Hint("to go on without them, run once with --set source.on_loss=skip");
      }
      log::Warn("{}", loss);
      position.offset = firsts.at(id);
    }
    if (position.offset > ends.at(id)) {
      return PositionLost(fmt::format("{} was read up to the offset {}, but now ends at {}", id,
                                      position.offset, ends.at(id)));
    }
  }
  return ends;
}

bool IsStreamers(const Checkpoint& saved) {
  return saved.source.empty() && saved.splits.contains(kStreamerSplit);
}

Result<std::optional<Positions>> PositionsFrom(const Client& client, const SourceSettings& settings,
                                               const std::optional<Checkpoint>& saved) {
  if (!saved) return std::nullopt;
  if (!IsStreamers(*saved)) return LEVADA_TRY(PositionsOf(*saved));
  const std::string& text = saved->splits.at(kStreamerSplit);
  if (text.empty()) return std::nullopt;
  const std::int64_t number = ParseNumber<std::int64_t>(text).value_or(-1);
  const bool is_bare = number >= 0 && settings.bare_checkpoint != BareCheckpoint::kNothing;
  Positions positions;
  for (const auto& [id, offset] :
       LEVADA_TRY(is_bare ? OffsetsOfNumber(client, settings, number) : OffsetsOfList(settings, text))) {
    positions[id].offset = offset;
  }
  return positions;
}

Result<Positions> StartsFrom(const Client& client, const SourceSettings& settings,
                             const std::optional<Checkpoint>& saved) {
  const std::optional<Positions> known = LEVADA_TRY(PositionsFrom(client, settings, saved));
  Positions positions = known.value_or(Positions());
  const Survey survey = LEVADA_TRY(SurveyTopics(client, settings, positions));
  LEVADA_TRY(PlacePartitions(client, settings, survey, !known, positions));
  return positions;
}

bool BoundRound(const Positions& positions, std::int64_t limit, Offsets& ends) {
  std::vector<std::pair<std::int64_t, std::int64_t*>> lags;
  for (auto& [id, end] : ends) lags.emplace_back(end - positions.at(id).offset, &end);
  std::ranges::stable_sort(lags, {}, [](const auto& lag) { return lag.first; });
  bool is_cut = false;
  std::int64_t sharers = std::ssize(lags);
  for (const auto& [lag, end] : lags) {
    const std::int64_t share = std::min(lag, limit / sharers--);
    limit -= share;
    *end -= lag - share;
    is_cut |= share < lag;
  }
  return is_cut;
}

}  // namespace levada::kafka
