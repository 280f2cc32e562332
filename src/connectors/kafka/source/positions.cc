#include "connectors/kafka/source/positions.h"

#include <string_view>
#include <utility>

#include "base/strings.h"
#include "model/streamer_checkpoint.h"

namespace levada::kafka {
namespace {

/// The text before and after the first `separator`.
std::pair<std::string_view, std::string_view> Halves(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  return {text.substr(0, at), at == std::string_view::npos ? "" : text.substr(at + 1)};
}

}  // namespace

std::string format_as(const PartitionId& id) { return fmt::format("{}/{}", id.topic, id.number); }

std::optional<PartitionId> PartitionNamed(std::string_view name) {
  const auto [topic, digits] = Halves(name, '/');
  const std::int32_t number = ParseNumber<std::int32_t>(digits).value_or(-1);
  if (number < 0) return std::nullopt;
  return PartitionId{std::string(topic), number};
}

Checkpoint ToCheckpoint(const Positions& positions) {
  Checkpoint checkpoint{.source = "kafka"};
  for (const auto& [id, position] : positions) {
    checkpoint.splits[format_as(id)] = fmt::format("{}@{}", position.offset, position.topic_id);
  }
  if (!positions.empty() && positions.begin()->first.topic == positions.rbegin()->first.topic) {
    std::string& text = checkpoint.splits[kStreamerSplit] = positions.begin()->first.topic;
    for (const auto& [id, position] : positions) text += fmt::format(",{}:{}", id.number, position.offset);
  }
  return checkpoint;
}

Result<Positions> PositionsOf(const Checkpoint& checkpoint) {
  Positions positions;
  for (const auto& [split, text] : checkpoint.splits) {
    if (split == kStreamerSplit) continue;
    const std::optional<PartitionId> id = PartitionNamed(split);
    const auto [offset_text, topic_id] = Halves(text, '@');
    const auto offset = ParseNumber<std::int64_t>(offset_text);
    if (!id || offset.value_or(-1) < 0) {
      return Fail(ErrorKind::kBadData, "the saved position of {} is damaged", split);
    }
    positions[*id] = {*offset, std::string(topic_id)};
  }
  return positions;
}

Error PositionLost(std::string why) {
  return Error(ErrorKind::kPositionLost, std::move(why))
      .Hint(
          "to go on without what is lost, move the position with `levada reset --position`, to earliest, "
          "latest or TOPIC/PARTITION:OFFSET");
}

}  // namespace levada::kafka
