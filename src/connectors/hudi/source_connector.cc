#include "connectors/hudi/source_connector.h"

#include "connectors/hudi/read/hudi_source.h"

namespace levada::hudi {
namespace {

constexpr std::chrono::milliseconds kLeastInterval{10};

class HudiSourceConnector final : public SourceConnector {
 public:
  void Declare(OptionSet& options) override {
    options.AddParsed(
        "start", "WHERE", settings_.start, [this](std::string_view text) { return SetStart(text); },
        "Where a new pipeline begins: `snapshot`, `latest_commit`, `latest`, or after the commit of a time.");
    options.AddChoice(
        "deletes", &settings_.deletes, {"follow", "ignore"},
        "With `follow`, rows are changes of a table, deletes among them. With `ignore` they are "
        "bare records, as from HoodieIncrSource.");
    options.Add("meta_columns", &settings_.meta_columns, "Whether rows have Hudi's own five columns.");
    options.Add("table", &settings_.table,
                "The name of the rows' table. By default, that of the Hudi table.");
    options.Add("interval", &settings_.interval, "How often to look for new commits.");
    settings_.rounds.Declare(options);
    options.AddInteger("round_size", &settings_.rounds.size, 0, INT64_MAX,
                       "The most commits that a round reads. 0 for no limit.");
    store_.Declare(options);
  }

  Result<std::unique_ptr<Source>> Make(const Url& url, const PipelineContext& /*context*/) override {
    if (settings_.interval < kLeastInterval) {
      return Fail(ErrorKind::kConfig, "interval must be at least {}ms", kLeastInterval.count());
    }
    SourceSettings settings = settings_;
    settings.path = LEVADA_TRY(WholePath(url.path));
    Storage storage = LEVADA_TRY(store_.StorageFor(settings.path));
    return MakeSource(std::move(storage), std::move(settings));
  }

 private:
  Result<void> SetStart(std::string_view text) {
    const std::string_view time = text.substr(text.find(':') + 1);
    const bool is_time = !time.empty() && time.find_first_not_of("0123456789") == std::string_view::npos;
    if (!is_time && text != "snapshot" && text != "latest" && text != "latest_commit") {
      return Fail(ErrorKind::kConfig,
                  "takes snapshot, latest_commit, latest, or a time as yyyyMMddHHmmssSSS");
    }
    settings_.start = text;
    return {};
  }

  SourceSettings settings_;
  StorageOptions store_;
};

}  // namespace

std::unique_ptr<SourceConnector> MakeSourceConnector() { return std::make_unique<HudiSourceConnector>(); }

}  // namespace levada::hudi
