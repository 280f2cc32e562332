#include "connectors/mysql/capture_options.h"
#include "connectors/mysql/connectors.h"
#include "connectors/mysql/file_source.h"
#include "databases/mysql/schema/catalog_loader.h"

namespace levada::mysql {
namespace {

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
