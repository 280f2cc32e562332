#include "connectors/folders/connectors.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "connectors/folders/folder_source.h"

namespace levada::folders {
namespace {

constexpr std::chrono::milliseconds kLeastRescan{10};

class FolderConnector final : public SourceConnector {
 public:
  explicit FolderConnector(storage::Storage kind) : settings_{.location = storage::Location(kind)} {
    if (kind != storage::Storage::kLocal) settings_.rescan = std::chrono::seconds(10);
  }

  void Declare(OptionSet& options) override {
    settings_.decoding.Declare(
        options, decode::DecodeOptions::Input::kText, {"auto", "csv", "avro", "parquet", "orc"},
        [this](std::size_t index) { settings_.kind = static_cast<FileKind>(index); },
        "What the files hold. With auto, each file's extension says.");
    options.Add("table", &settings_.table, "The name of the records' table. By default, that of the folder.");
    options.AddParsed(
        "delimiter", "CHARACTER", "", [this](std::string_view text) { return SetDelimiter(text); },
        "For CSV: one character, or tab. By default the comma, semicolon, tab or bar that the first line has "
        "most of.");
    options.Add("header", &settings_.text.has_header, "For CSV: whether the first line names the columns.");
    options.Add("decimal_comma", &settings_.text.has_decimal_comma,
                "For CSV: two and a half is written 2,5.");
    options.AddChoice(
        "units_row", &settings_.text.units_row, {"stop", "skip", "keep"},
        "For CSV: stop if the row below the header looks like units, always skip it, or keep it.");
    options.AddChoice("totals", &settings_.text.totals, {"stop", "skip", "keep"},
                      "For CSV: stop if the last row looks like totals, skip all such rows, or keep them.");
    options.Add(
        "backslashes", &settings_.text.has_backslashes,
        "For CSV: in a quoted cell, a backslash escapes a quote or a backslash, as Spark writes them.");
    options.Add("null_text", &settings_.text.null_text,
                "For CSV: a cell that is this text, with no quotes, is null, as an empty one is.");
    options.Add("spark_names", &settings_.text.has_spark_names,
                "For CSV, as in Spark: columns with no names are _c0, _c1 and so on, and a header's names "
                "need not be those of `schema`.");
    options.AddParsed(
        "skip_lines", "INTEGER", "",
        [this](std::string_view text) -> Result<void> {
          settings_.text.skipped_lines = ParseNumber<std::uint64_t>(text);
          if (settings_.text.skipped_lines) return {};
          return Fail(ErrorKind::kConfig, "takes a number of lines");
        },
        "For CSV: the lines above the table. By default, those that are plainly titles or comments.");
    options.AddParsed(
        "charset", "NAME", "utf-8",
        [this](std::string_view name) -> Result<void> {
          settings_.text.encoding = LEVADA_TRY(lines::Encoding::Named(name));
          return {};
        },
        "Of JSON and CSV files that have no byte-order mark, such as windows-1252.");
    options.AddChoice("changed", &settings_.changed, {"stop", "reread", "ignore"},
                      "What to do if a file's size or time changes after it was read.");
    options.Add("rescan", &settings_.rescan, "How often to look for new files.");
    if (settings_.location.storage() != storage::Storage::kS3) {
      options.Add(
          "settle", &settings_.settle,
          "How long a file must be unchanged before it is read, where the system cannot say whether a "
          "program has it open for writing.");
    }
    options.Add("folder_columns", &settings_.has_folder_columns,
                "Make a column of each folder that is called NAME=VALUE.");
    options.Add("folder_names", &settings_.folder_names,
                "The columns that other folders become, from the top down. Implies `folder_columns`.");
    DeclareRounds(options);
    settings_.location.Declare(options);
  }

  Result<std::unique_ptr<Source>> Make(const Url& url, const PipelineContext& context) override {
    FolderSettings settings = settings_;
    if (settings.rescan < kLeastRescan) {
      return Fail(ErrorKind::kConfig, "rescan must be at least {}ms", kLeastRescan.count());
    }
    if (settings.location.storage() == storage::Storage::kLocal && !url.hosts.empty()) {
      return Fail(ErrorKind::kConfig, "the URL names a host").Hint("write file:PATH, or file:///PATH");
    }
    LEVADA_TRY(settings.location.SetUrl(url));
    LEVADA_TRY(settings.decoding.Check(context));
    settings.has_folder_columns |= !settings.folder_names.empty();
    if (settings.has_folder_columns && settings.decoding.has_schema()) {
      return Fail(ErrorKind::kConfig,
                  "folders do not become columns if the option schema says what those are");
    }
    settings.rounds.size = static_cast<std::int64_t>(std::min<std::size_t>(round_size_.bytes, INT64_MAX));
    settings.scheme = url.scheme;
    if (settings.decoding.format()) settings.kind = FileKind::kJson;
    return MakeFolderSource(std::move(settings));
  }

 private:
  void DeclareRounds(OptionSet& options) {
    settings_.rounds.Declare(options);
    options.Add("round_size", &round_size_,
                "The most bytes of files in a round, which takes at least one file. 0 for no limit.");
    options.AddChoice(
        "streamer_position", &settings_.streamer.form, {"time", "folder", "fixed"},
        "In rounds, the checkpoint that is kept for HoodieStreamer: the newest file's time; the "
        "last top folder, of which each round then reads one; or `streamer_text`.");
    options.Add("streamer_text", &settings_.streamer.fixed_text, "For streamer_position=fixed.");
  }

  Result<void> SetDelimiter(std::string_view text) {
    if (text == "tab" || text == "\\t") text = "\t";
    if (text.size() != 1 || std::string_view("\" \r\n").contains(text)) {
      return Fail(ErrorKind::kConfig, "takes tab, or one character that is not a quote or a blank");
    }
    settings_.text.delimiter = text.front();
    return {};
  }

  FolderSettings settings_;
  ByteSize round_size_;
};

}  // namespace

std::unique_ptr<SourceConnector> MakeLocalConnector() {
  return std::make_unique<FolderConnector>(storage::Storage::kLocal);
}
std::unique_ptr<SourceConnector> MakeS3Connector() {
  return std::make_unique<FolderConnector>(storage::Storage::kS3);
}
std::unique_ptr<SourceConnector> MakeHdfsConnector() {
  return std::make_unique<FolderConnector>(storage::Storage::kHdfs);
}

}  // namespace levada::folders
