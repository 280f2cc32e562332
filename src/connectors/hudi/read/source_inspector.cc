#include "connectors/hudi/read/source_inspector.h"

#include "connectors/hudi/read/position.h"
#include "model/streamer_checkpoint.h"

namespace levada::hudi {
namespace {

/// What HoodieStreamer's checkpoint says. Empty if there is none.
std::string StreamerText(const Checkpoint& saved) {
  const auto text = saved.splits.find(kStreamerSplit);
  return text == saved.splits.end() ? "" : text->second;
}

/// Fails unless the source can go on from there. Nothing if `saved` has no position.
Result<std::optional<Position>> PositionIn(const Table& table, const Checkpoint& saved) {
  std::optional<Position> position = LEVADA_TRY(Position::From(saved));
  if (const std::string text = StreamerText(saved); !position && !text.empty())
    position = LEVADA_TRY(Position::AtStart(table.timeline, text, OrderFromEnd(table.timeline, 0)));
  if (position) LEVADA_TRY(position->Check(table));
  return position;
}

class HudiSourceInspector final : public SourceInspector {
 public:
  HudiSourceInspector(const Storage& storage, const SourceSettings& settings)
      : storage_(storage), settings_(settings) {}

  std::vector<Finding> Check(const std::optional<Checkpoint>& saved) override {
    const Result<std::unique_ptr<Table>> table = Table::OpenToRead(storage_, settings_.path);
    if (!table) return {{"table", table.error()}};
    const std::size_t commits = (*table)->timeline.Commits().size();
    std::vector<Finding> findings{
        {"table", fmt::format("version {}, with {} commit{} on its timeline", (*table)->layout.version,
                              commits, commits == 1 ? "" : "s")}};
    if (saved) {
      const auto position = PositionIn(**table, *saved);
      findings.push_back({"position", position ? Result<std::string>("the table has all that follows it")
                                               : position.error()});
    }
    return findings;
  }

  Result<Standing> Describe(const Checkpoint& saved) override {
    const std::optional<Position> own = LEVADA_TRY(Position::From(saved));
    const std::string commit = own ? own->settled() : StreamerText(saved);
    Standing standing{.positions = {{"commit", commit.empty() ? "none yet" : commit}}};
    if (own && own->copied) standing.positions.emplace_back("snapshot", "not finished");
    if (Result<void> measured = Measure(saved, standing); !measured) standing.fault = measured.error();
    return standing;
  }

  Result<Checkpoint> Move(const std::optional<Checkpoint>& /*saved*/, std::string_view start) override {
    const std::unique_ptr<Table> table = LEVADA_TRY(Table::OpenToRead(storage_, settings_.path));
    const Position position =
        LEVADA_TRY(Position::AtStart(table->timeline, start, OrderFromEnd(table->timeline, 0)));
    LEVADA_TRY(position.Check(*table));
    return position.Save();
  }

 private:
  Result<void> Measure(const Checkpoint& saved, Standing& standing) const {
    const std::unique_ptr<Table> table = LEVADA_TRY(Table::OpenToRead(storage_, settings_.path));
    const std::optional<Position> position = LEVADA_TRY(PositionIn(*table, saved));
    if (!position || position->copied) return {};
    const std::vector<Event> unread = position->Unread(table->timeline);
    standing.backlog = Backlog{unread.size(), Backlog::Unit::kCommits};
    standing.lag =
        unread.empty() ? std::chrono::milliseconds(0) : table->timeline.AgeOf(unread.front().order());
    return {};
  }

  const Storage& storage_;
  const SourceSettings& settings_;
};

}  // namespace

std::unique_ptr<SourceInspector> InspectSource(const Storage& storage, const SourceSettings& settings) {
  return std::make_unique<HudiSourceInspector>(storage, settings);
}

}  // namespace levada::hudi
