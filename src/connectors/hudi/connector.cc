#include "connectors/hudi/connector.h"

#include <fmt/ranges.h>

#include <algorithm>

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

std::vector<std::string> StoredNames(std::vector<std::string> names) {
  for (std::string& name : names) name = StoredName(name);
  return names;
}

/// A choice that may be left to the table. `spellings` are in the order of the values, which count from zero.
template <typename Value>
void AddOpenChoice(OptionSet& options, std::string_view name, std::optional<Value>* value,
                   const std::vector<std::string_view>& spellings, std::string_view usual,
                   std::string_view help) {
  const auto parse = [=](std::string_view text) -> Result<void> {
    const auto found = std::ranges::find(spellings, text);
    if (found == spellings.end()) {
      return Fail(ErrorKind::kConfig, "'{}' is not one of {}", text, fmt::join(spellings, ", "));
    }
    *value = static_cast<Value>(found - spellings.begin());
    return {};
  };
  options.AddParsed(name, fmt::format("{}", fmt::join(spellings, "|")), usual, parse, help);
}

Result<void> Check(const Settings& settings) {
  if (settings.drop_duplicates && settings.operation == Operation::kDelete) {
    return Fail(ErrorKind::kConfig, "drop_duplicates does not go with operation=delete");
  }
  const bool needs_one_table = !settings.checkpoint.empty() || !settings.ignore_checkpoint.empty() ||
                               settings.require_checkpoint.value_or(false) || settings.create_only ||
                               !settings.table_name.empty();
  if (needs_one_table && !settings.is_one_table) {
    return Fail(ErrorKind::kConfig,
                "table_name, create_only and the options for checkpoints need the path of one table");
  }
  for (const std::string& name : {settings.table_name, settings.database_name}) {
    if (std::ranges::all_of(name, [](char c) { return c > ' ' && c < '\x7F'; })) continue;
    return Fail(ErrorKind::kConfig, "the name '{}' may have only ASCII's letters, digits and signs", name);
  }
  return CheckTimeRules(settings.times);
}

class HudiConnector final : public SinkConnector {
 public:
  void Declare(OptionSet& options) override {
    DeclareTable(options);
    DeclareKeys(options);
    DeclarePartitions(options);
    DeclareRecords(options);
    DeclareTakeover(options);
    DeclareFiles(options);
    servers_.Declare(options);
  }

  Result<std::unique_ptr<Sink>> Make(const Url& url, const PipelineContext& context) override {
    Location location = LEVADA_TRY(Location::Parse(url.path, context.name));
    Settings settings = settings_;
    for (auto* names : {&settings.key, &settings.bucket_key, &settings.ordering})
      *names = StoredNames(*names);
    for (const std::string& text : partition_) {
      settings.partition.push_back(LEVADA_TRY(ParsePartitionField(text).While("partition '{}'", text)));
    }
    if (file_size_.bytes < kLeastFileBytes) return Fail(ErrorKind::kConfig, "file_size is at least 16KB");
    settings.file_bytes = file_size_.bytes;
    settings.is_one_table = location.is_one_table();
    LEVADA_TRY(Check(settings));
    settings.memory = context.memory;
    settings.spill_directory = context.state_directory + "/spill";
    return MakeSink(std::move(location), std::move(settings), context.names_dead_letters, servers_);
  }

 private:
  static constexpr std::size_t kLeastFileBytes = 16'000;

  void DeclareTable(OptionSet& options) {
    AddOpenChoice(options, "type", &settings_.type, {"cow", "mor"}, "cow",
                  "Copy-on-write rewrites a file for each change to it; merge-on-read adds logs, and "
                  "compacts them later.");
    options.Add("table_name", &settings_.table_name, "The name of a new table. By default, its directory's.");
    options.Add("database_name", &settings_.database_name, "The database that a new table says it is in.");
    const auto set_version = [this](std::string_view text) -> Result<void> {
      if (text != "6" && text != "8" && text != "9")
        return Fail(ErrorKind::kConfig, "'{}' is not 6, 8 or 9", text);
      settings_.table_version = text.front() - '0';
      return {};
    };
    options.AddParsed("table_version", "6|8|9", "6", set_version,
                      "The version of a new table. Every reader takes 6.");
  }

  void DeclareKeys(OptionSet& options) {
    options.Add("key", &settings_.key,
                "The columns that identify a row. By default, a source table's own key.");
    options.AddChoice("key_generator", &settings_.key_generator,
                      {"auto", "simple", "complex", "timestamp", "custom", "nonpartitioned"},
                      "The key generator that a new table names for Spark.");
    AddOpenChoice(
        options, "key_names", &settings_.key_names, {"false", "true"}, "",
        "Whether the complex generator spells a key of one column `id:1`. A table's rows overrule this.");
    options.AddChoice("timestamp_keys", &settings_.prints_timestamps, {"number", "text"},
                      "How a timestamp is spelled in a new table's keys and directories.");
    options.Add("global_keys", &settings_.global_keys,
                "A record's key is unique across partitions, so that a row can move.");
    options.AddInteger("buckets", &settings_.buckets, 0, 65536,
                       "Use the bucket index, with so many file groups in each partition. 0 for none.");
    options.Add("bucket_key", &settings_.bucket_key,
                "The columns of `key` that choose a bucket. By default, all.");
  }

  void DeclarePartitions(OptionSet& options) {
    options.Add(
        "partition", &partition_,
        "The columns that name a row's directory. A time takes a pattern, as in `created:yyyy/MM/dd`.");
    options.AddChoice("time_unit", &settings_.times.unit, {"s", "ms", "us", "minutes", "hours", "days"},
                      "What a number counts when `partition` gives it a pattern.");
    options.Add("time_formats", &settings_.times.formats,
                "The patterns that text of such a column has. By default, ISO 8601.");
    options.Add("time_input_zone", &settings_.times.input_zone,
                "The zone of such text that names none. By default, UTC.");
    options.Add(
        "time_zone", &settings_.times.zone,
        "The zone of the directories' times, by default UTC. `local` is this machine's, and `input` that of "
        "the text, or else `local`.");
    options.Add("hive_style", &settings_.hive_style, "Name directories `column=value`.");
    AddOpenChoice(options, "url_encode", &settings_.url_encode, {"false", "true"}, "true",
                  "Escape characters such as `/` and `:` in the names of directories.");
    options.Add("drop_partition_columns", &settings_.drop_partition_columns,
                "Keep the columns of `partition` only in the names of directories.");
  }

  void DeclareRecords(OptionSet& options) {
    options.AddChoice(
        "operation", &settings_.operation,
        {"upsert", "insert", "bulk_insert", "delete", "overwrite", "overwrite_table", "delete_partition"},
        "What to do with each record.");
    options.AddChoice("load", &settings_.load, {"run", "commit"},
                      "How much an overwrite puts in place of the old rows.");
    options.Add("ordering", &settings_.ordering,
                "The columns whose highest values win among the records of one key.");
    options.Add("usual_ordering", &settings_.usual_ordering,
                "For a new table with no `ordering`: a column that decides among one commit's records of a "
                "key, if they have it.");
    AddOpenChoice(options, "payload", &settings_.payload,
                  {"overwrite", "event_time", "partial_update", "non_defaults", "debezium_mysql",
                   "debezium_postgres", "dms"},
                  "",
                  "How a record and the row of its key merge. By default event_time with `ordering`, and "
                  "else overwrite.");
    const auto set_marker = [this](std::string_view text) -> Result<void> {
      const std::size_t equals = text.find('=');
      if (equals == 0 || equals == std::string_view::npos)
        return Fail(ErrorKind::kConfig, "'{}' is not COLUMN=VALUE", text);
      settings_.delete_column = StoredName(TrimSpace(text.substr(0, equals)));
      settings_.delete_value = TrimSpace(text.substr(equals + 1));
      return {};
    };
    options.AddParsed("delete_marker", "COLUMN=VALUE", "", set_marker,
                      "A record that has this value deletes its key.");
    options.Add("drop_duplicates", &settings_.drop_duplicates,
                "Leave out a record whose key the table has already.");
    options.Add("combine_inserts", &settings_.combine_inserts,
                "Insert only one of a commit's records of each key.");
    options.Add("mirror", &settings_.mirror,
                "Mirror a database's tables. If false, its changes are taken as records.");
  }

  void DeclareTakeover(OptionSet& options) {
    options.Add("checkpoint", &settings_.checkpoint,
                "Start the source from this checkpoint, as HoodieStreamer spells it. Each value acts once.");
    options.Add("ignore_checkpoint", &settings_.ignore_checkpoint,
                "Any word: start the source afresh, whatever the table holds. Each word acts once.");
    AddOpenChoice(
        options, "require_checkpoint", &settings_.require_checkpoint, {"false", "true"}, "",
        "Whether a new pipeline must go on from the checkpoint of a table that has rows. By default, only "
        "if levada did not make the table.");
    options.Add("create_only", &settings_.create_only, "Refuse a table that anything else has committed to.");
    options.Add("drop_indexes", &settings_.terms.drops_indexes,
                "Allow a table's record, secondary and expression indexes to go with its metadata table.");
  }

  void DeclareFiles(OptionSet& options) {
    options.Add("file_size", &file_size_, "The size that base files grow to.");
    options.AddChoice("compression", &settings_.compression, {"snappy", "zstd", "gzip", "none"},
                      "The codec of Parquet's pages.");
    options.AddInteger("compact_after", &settings_.compact_after, 0, 100000,
                       "The logs that a file group gathers before it is compacted. 0 for never.");
    options.AddInteger("keep_commits", &settings_.retention.commits, 1, 100000,
                       "The commits whose files the cleaner keeps, for running queries and time travel.");
    options.Add("keep_for", &settings_.retention.age, "Also keep those of all commits this recent.");
  }

  Settings settings_;
  ServerOptions servers_;
  std::vector<std::string> partition_;
  ByteSize file_size_{settings_.file_bytes};
};

}  // namespace

std::unique_ptr<SinkConnector> MakeSinkConnector() { return std::make_unique<HudiConnector>(); }

}  // namespace levada::hudi
