#include "base/file.h"
#include "base/log.h"
#include "connectors/mysql/binlog/file_feed.h"
#include "connectors/mysql/capture/capture.h"
#include "connectors/mysql/capture_options.h"
#include "connectors/mysql/connectors.h"
#include "databases/mysql/schema/catalog_loader.h"

namespace levada::mysql {
namespace {

constexpr std::size_t kLongestSchemaFile = 256 << 20;

class FileSource final : public Source {
 public:
  struct Options {
    std::string pattern;
    TableFilter filter;
    GapPolicy on_gap = GapPolicy::kStop;
    std::string schema_path;
    bool folds_names = false;
  };

  explicit FileSource(Options options) : options_(std::move(options)) {}

  Result<void> Read(const SourceRun& run) override {
    Bookmark bookmark =
        LEVADA_TRY(run.resume_from ? Bookmark::FromCheckpoint(*run.resume_from) : FirstBookmark());
    const LogPosition saved{*bookmark.position.file.name, bookmark.position.point.offset};
    FileFeed feed = LEVADA_TRY(FileFeed::Open(options_.pattern, saved.file));
    Capture capture(feed, run,
                    {.start = std::move(bookmark),
                     .bounds = {.skip_until = saved.point(), .drop_rows_before = saved.point()},
                     .filter = options_.filter,
                     .on_gap = options_.on_gap,
                     .spill = SpillOptionsOf(run)});
    LEVADA_TRY(capture.Run());
    if (run.stop.stop_requested()) return {};

    if (!capture.started() && saved.offset > kFirstEventOffset) {
      return Fail(ErrorKind::kPositionLost, "the files end before {}, where the last run stopped", saved);
    }
    if (!capture.inside_transaction() && !feed.ends_inside_event()) return {};
    if (feed.file_is_closed())
      return Fail(ErrorKind::kBadData, "{} is cut short: it ends inside a transaction", feed.file_name());
    log::Warn("{} was still being written and ends inside a transaction, which waits for the next run",
              feed.file_name());
    return {};
  }

 private:
  [[nodiscard]] Result<Bookmark> FirstBookmark() const {
    Catalog catalog(options_.folds_names);
    if (!options_.schema_path.empty()) {
      Result<void> applied = ApplySchemaFile(catalog).While("reading {}", options_.schema_path);
      if (!applied) return std::move(applied).error().As(ErrorKind::kConfig);
    }
    return Bookmark{.catalog = std::make_shared<const FrozenCatalog>(std::move(catalog))};
  }

  /// The script means what it would to the server that wrote the files.
  Result<void> ApplySchemaFile(Catalog& catalog) const {
    const std::string script = LEVADA_TRY(ReadFile(options_.schema_path, kLongestSchemaFile));
    FileFeed feed = LEVADA_TRY(FileFeed::Open(options_.pattern, ""));
    EventReader reader(feed);
    LEVADA_TRY(reader.Next());
    return ApplyScript(script, reader.file().version, catalog);
  }

  Options options_;
};

class FileConnector final : public SourceConnector {
 public:
  void Declare(OptionSet& options) override {
    capture_.Declare(options);
    options.Add(
        "schema", &schema_path_,
        "A file of CREATE statements, as mysqldump --no-data --databases writes, for the tables that existed "
        "before the first binlog file. Not needed if binlog_row_metadata was FULL.");
    options.Add("lower_case_table_names", &folds_names_,
                "Whether the server that wrote the files had that setting, which they do not say.");
  }

  Result<std::unique_ptr<Source>> Make(const Url& url, const PipelineContext& /*context*/) override {
    if (url.path.empty())
      return Fail(ErrorKind::kConfig, "no files are given").Hint("write 'binlog:/var/lib/mysql/binlog.*'");
    if (capture_.on_gap == GapPolicy::kCopy)
      return Fail(ErrorKind::kConfig, "on_gap=copy needs a server to copy from");
    TableFilter filter =
        LEVADA_TRY(TableFilter::Make("", capture_.tables, capture_.exclude, IsSystemDatabase));
    if (folds_names_) filter.FoldCase();
    return std::make_unique<FileSource>(
        FileSource::Options{url.path, std::move(filter), capture_.on_gap, schema_path_, folds_names_});
  }

 private:
  CaptureOptions capture_;
  std::string schema_path_;
  bool folds_names_ = false;
};

}  // namespace

std::unique_ptr<SourceConnector> MakeFileConnector() { return std::make_unique<FileConnector>(); }

}  // namespace levada::mysql
