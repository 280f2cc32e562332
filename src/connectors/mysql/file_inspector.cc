#include <algorithm>
#include <utility>

#include "connectors/mysql/binlog/file_feed.h"
#include "connectors/mysql/file_source.h"
#include "connectors/mysql/standing.h"
#include "connectors/mysql/start_point.h"

namespace levada::mysql {
namespace {

class FileInspector final : public SourceInspector {
 public:
  explicit FileInspector(FileSource::Options options) : options_(std::move(options)) {}

  std::vector<Finding> Check(const std::optional<Checkpoint>& saved) override {
    const Result<std::vector<LogPosition>> ends = ListEnds();
    if (!ends) return {{"files", ends.error()}};
    FileSource source(options_);
    return {{"files", fmt::format("{} to {}", ends->front().file, ends->back().file)},
            {"position", SayStart(Rehearse(source, saved), saved.has_value())}};
  }

  Result<Standing> Describe(const Checkpoint& saved) override {
    const Bookmark bookmark = LEVADA_TRY(Bookmark::FromCheckpoint(saved));
    Standing standing = StandingAt(bookmark);
    if (Result<void> measured = Measure(bookmark.position, standing); !measured)
      standing.fault = std::move(measured).error();
    return standing;
  }

  Result<Checkpoint> Move(const std::optional<Checkpoint>& saved, std::string_view position) override {
    const LogPosition target = LEVADA_TRY(Locate(position));
    // The tables' definitions there follow from the DDL on the way, and a saved position knows the most.
    FileSource::Options moved = options_;
    moved.quiet_until = target.point();
    FileSource source(std::move(moved));
    const Result<Bookmark> before = Bookmark::FromCheckpoint(saved.value_or(Checkpoint()));
    const bool is_ahead = before && !before->position.partial && before->position.point <= target.point();
    Result<Checkpoint> reached = Rehearse(source, is_ahead ? saved : std::nullopt);
    if (!reached && is_ahead) reached = Rehearse(source, std::nullopt);

    const LogPoint point = LEVADA_TRY(Bookmark::FromCheckpoint(LEVADA_TRY(reached))).position.point;
    if (target.offset == kFirstEventOffset || point == target.point()) return reached;
    return Fail(ErrorKind::kConfig, "{} is not between transactions", target)
        .Hint("the next place that is has the offset {}", point.offset);
  }

 private:
  [[nodiscard]] Result<std::vector<LogPosition>> ListEnds() const {
    return LEVADA_TRY(FileFeed::Open(options_.pattern, "")).ListEnds();
  }

  [[nodiscard]] Result<LogPosition> Locate(std::string_view position) const {
    const std::vector<LogPosition> ends = LEVADA_TRY(ListEnds());
    if (position == "earliest") return LogPosition{ends.front().file};
    const std::optional<LogPosition> named = ParseLogPosition(position);
    if (!named)
      return Fail(ErrorKind::kConfig, "'{}' is not earliest, or a position such as binlog.000042:157",
                  position);
    const auto end = std::ranges::find(ends, named->file, &LogPosition::file);
    if (end != ends.end() && named->offset <= end->offset) return *named;
    return Fail(ErrorKind::kConfig, "the files do not hold {}", *named)
        .Hint("they go from {} to {}", ends.front().file, ends.back());
  }

  Result<void> Measure(const StreamPosition& position, Standing& standing) const {
    FileFeed feed = LEVADA_TRY(FileFeed::Open(options_.pattern, *position.file.name));
    const std::vector<LogPosition> ends = LEVADA_TRY(feed.ListEnds());
    const auto now = std::chrono::floor<Instant::duration>(std::chrono::system_clock::now());
    return MeasureBacklog({feed, position.point, ends, now}, options_.filter, standing);
  }

  const FileSource::Options options_;
};

}  // namespace

std::unique_ptr<SourceInspector> MakeFileInspector(FileSource::Options options) {
  return std::make_unique<FileInspector>(std::move(options));
}

}  // namespace levada::mysql
