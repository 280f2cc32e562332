#include "connectors/hudi/connector.h"

#include "base/strings.h"
#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/hudi_sink.h"
#include "connectors/hudi/write/time_pattern.h"

namespace levada::hudi {
namespace {

/// `COLUMN` or `COLUMN:PATTERN`, with or without the braces of a name template.
Result<PartitionField> ParsePartitionField(std::string_view text) {
  if (text.starts_with('{') && text.ends_with('}')) text = text.substr(1, text.size() - 2);
  const std::size_t colon = text.find(':');
  PartitionField field{StoredName(TrimSpace(text.substr(0, colon)))};
  if (colon != std::string_view::npos)
    field.time_pattern = LEVADA_TRY(ParseTimePattern(text.substr(colon + 1)));
  return field;
}

class HudiConnector final : public SinkConnector {
 public:
  void Declare(OptionSet& options) override {
    options.AddParsed(
        "type", "cow|mor", "cow", [this](std::string_view text) { return SetType(text); },
        "Copy-on-write rewrites a file for each change to it; merge-on-read adds logs, and compacts them "
        "later.");
    options.Add("key", &key_, "The columns that identify a row. By default, a source table's own key.");
    options.Add("ordering", &ordering_, "A column whose highest value wins among the records of one key.");
    options.Add(
        "partition", &partition_,
        "The columns that name a row's directory. A time takes a pattern, as in `created:yyyy/MM/dd`.");
    options.AddChoice("time_unit", &settings_.time_unit, {"s", "ms", "us"},
                      "What a number counts when `partition` gives it a pattern.");
    options.Add("hive_style", &settings_.hive_style, "Name directories `column=value`.");
    options.AddInteger("buckets", &settings_.buckets, 0, 65536,
                       "Use the bucket index, with so many file groups in each partition. 0 for none.");
    options.Add("global_keys", &settings_.global_keys,
                "A record's key is unique across partitions, so that a row can move.");
    options.AddChoice("operation", &settings_.operation,
                      {"upsert", "insert", "bulk_insert", "delete", "overwrite", "overwrite_table"},
                      "What to do with each record.");
    options.Add("drop_duplicates", &settings_.drop_duplicates,
                "Leave out a record whose key the table has already.");
    options.Add("file_size", &file_size_, "The size that base files grow to.");
    options.AddChoice("compression", &settings_.compression, {"snappy", "zstd", "gzip", "none"},
                      "The codec of Parquet's pages.");
    options.AddInteger("compact_after", &settings_.compact_after, 0, 100000,
                       "The logs that a file group gathers before it is compacted. 0 for never.");
    options.AddInteger("keep_commits", &settings_.retention.commits, 1, 100000,
                       "The commits whose files the cleaner keeps, for running queries and time travel.");
    options.Add("keep_for", &settings_.retention.age, "Also keep those of all commits this recent.");
    servers_.Declare(options);
  }

  Result<std::unique_ptr<Sink>> Make(const Url& url, const PipelineContext& context) override {
    Location location = LEVADA_TRY(Location::Parse(url.path, context.name));
    Settings settings = settings_;
    for (const std::string& name : key_) settings.key.push_back(StoredName(name));
    if (!ordering_.empty()) settings.ordering = StoredName(ordering_);
    for (const std::string& text : partition_) {
      settings.partition.push_back(LEVADA_TRY(ParsePartitionField(text).While("partition '{}'", text)));
    }
    if (file_size_.bytes < kLeastFileBytes) return Fail(ErrorKind::kConfig, "file_size is at least 16KB");
    if (settings.drop_duplicates && settings.operation == Operation::kDelete) {
      return Fail(ErrorKind::kConfig, "drop_duplicates does not go with operation=delete");
    }
    settings.file_bytes = file_size_.bytes;
    settings.is_one_table = location.is_one_table();
    settings.memory = context.memory;
    settings.spill_directory = context.state_directory + "/spill";
    return MakeSink(std::move(location), std::move(settings), context.names_dead_letters, servers_);
  }

 private:
  static constexpr std::size_t kLeastFileBytes = 16'000;

  Result<void> SetType(std::string_view text) {
    if (text != "cow" && text != "mor") return Fail(ErrorKind::kConfig, "'{}' is neither cow nor mor", text);
    settings_.type = text == "cow" ? TableType::kCopyOnWrite : TableType::kMergeOnRead;
    return {};
  }

  Settings settings_;
  ServerOptions servers_;
  std::vector<std::string> key_;
  std::string ordering_;
  std::vector<std::string> partition_;
  ByteSize file_size_{settings_.file_bytes};
};

}  // namespace

std::unique_ptr<SinkConnector> MakeSinkConnector() { return std::make_unique<HudiConnector>(); }

}  // namespace levada::hudi
