#include "connectors/mysql/file_source.h"

#include "base/file.h"
#include "base/log.h"
#include "connectors/mysql/binlog/file_feed.h"
#include "connectors/mysql/capture_options.h"
#include "engine/inspector.h"

namespace levada::mysql {
namespace {

constexpr std::size_t kLongestSchemaFile = 256 << 20;

}  // namespace

Result<void> FileSource::Read(const SourceRun& run) {
  Bookmark bookmark =
      LEVADA_TRY(run.resume_from ? Bookmark::FromCheckpoint(*run.resume_from) : FirstBookmark());
  const LogPosition saved{*bookmark.position.file.name, bookmark.position.point.offset};
  FileFeed feed = LEVADA_TRY(FileFeed::Open(options_.pattern, saved.file));
  run.progress.Connected();
  Capture capture(feed, run,
                  {.start = std::move(bookmark),
                   .bounds = {.skip_until = saved.point(),
                              .drop_rows_before = saved.point(),
                              .quiet_until = options_.quiet_until},
                   .filter = options_.filter,
                   .on_gap = options_.on_gap,
                   .spill = SpillOptionsOf(run),
                   .list_ends = [&feed] { return feed.ListEnds(); }});
  LEVADA_TRY(capture.Run());
  if (run.stop.stop_requested()) return {};

  if (!capture.started() && saved.offset > kFirstEventOffset) {
    return Fail(ErrorKind::kPositionLost, "the files end before {}, where the last run stopped", saved)
        .Hint("restore them, or go on elsewhere with `levada reset --position`");
  }
  if (!capture.inside_transaction() && !feed.ends_inside_event()) return {};
  if (feed.file_is_closed())
    return Fail(ErrorKind::kBadData, "{} is cut short: it ends inside a transaction", feed.file_name());
  log::Warn("{} was still being written and ends inside a transaction, which waits for the next run",
            feed.file_name());
  return {};
}

std::unique_ptr<SourceInspector> FileSource::Inspect() const { return MakeFileInspector(options_); }

Result<Bookmark> FileSource::FirstBookmark() const {
  Catalog catalog(options_.folds_names);
  if (!options_.schema_path.empty()) {
    Result<void> applied = ApplySchemaFile(catalog).While("reading {}", options_.schema_path);
    if (!applied) return std::move(applied).error().As(ErrorKind::kConfig);
  }
  return Bookmark{.catalog = std::make_shared<const FrozenCatalog>(std::move(catalog))};
}

/// The script means what it would to the server that wrote the files.
Result<void> FileSource::ApplySchemaFile(Catalog& catalog) const {
  const std::string script = LEVADA_TRY(ReadFile(options_.schema_path, kLongestSchemaFile));
  FileFeed feed = LEVADA_TRY(FileFeed::Open(options_.pattern, ""));
  EventReader reader(feed);
  LEVADA_TRY(reader.Next());
  return ApplyScript(script, reader.file().version, catalog);
}

}  // namespace levada::mysql
