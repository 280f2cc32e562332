#include "compat/streamer/flags.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "base/strings.h"
#include "compat/translation.h"

namespace levada::compat::streamer {
namespace {

struct Flag {
  std::string_view names;  ///< The present one first, with commas between.
  std::string_view value;  ///< Empty for a switch.
  std::string_view help;   ///< Empty if the flag cannot change the result.
  bool is_list = false;    ///< It may be given again, for more items.

  [[nodiscard]] std::string_view name() const { return names.substr(0, names.find(',')); }
};

constexpr auto kFlags = std::to_array<Flag>({
    {"--target-base-path", "PATH", "Where the table is: a path, or an s3a:// or hdfs:// URL"},
    {"--target-table", "NAME", "Its name"},
    {"--table-type", "TYPE", "COPY_ON_WRITE or MERGE_ON_READ"},
    {"--props", "FILE", "Properties, which may include= others"},
    {"--hoodie-conf", "KEY=VALUE", "One property, over the file's"},
    {"--source-class", "CLASS", "The source (default: JsonDFSSource)"},
    {"--schemaprovider-class", "CLASS", "Where the source's and the table's schemas are"},
    {"--transformer-class", "CLASS,...", "Transformers, each perhaps as ID:CLASS", true},
    {"--source-limit", "NUMBER", "The most that a round reads: bytes, messages or rows"},
    {"--op", "OPERATION",
     "UPSERT (default), INSERT, BULK_INSERT, INSERT_OVERWRITE[_TABLE], DELETE[_PARTITION]"},
    {"--filter-dupes", "", "Leave out records whose key the table has"},
    {"--commit-on-errors", "", "Keep bad records as dead letters, and go on"},
    {"--source-ordering-fields,--source-ordering-field", "FIELD,...", "Their highest value wins"},
    {"--payload-class", "CLASS", "How a record meets the stored row"},
    {"--merge-mode,--record-merge-mode", "MODE", "COMMIT_TIME_ORDERING, EVENT_TIME_ORDERING or CUSTOM"},
    {"--merge-strategy-id,--record-merge-strategy-id", "ID", "The id of one of those"},
    {"--merge-impl-classes,--record-merge-custom-implementation-classes", "CLASS,...", "Only Hudi's own"},
    {"--base-file-format", "FORMAT", "Only PARQUET"},
    {"--checkpoint", "TEXT", "Start here, once"},
    {"--ignore-checkpoint", "TOKEN", "Start afresh, once for each token"},
    {"--initial-checkpoint-provider", "CLASS", "Finds the start for a table that has no checkpoint"},
    {"--continuous", "", "Run round after round, and not just one"},
    {"--min-sync-interval-seconds", "SECONDS", "From one round's start to the next"},
    {"--post-write-termination-strategy-class", "CLASS", "Only NoNewDataTerminationStrategy"},
    {"--disable-compaction", "", "Never compact a merge-on-read table"},
    {"--enable-sync,--enable-hive-sync", "", "Keep the table in a Hive metastore"},
    {"--sync-tool-classes", "CLASS", "Only HiveSyncTool"},
    {"--run-bootstrap", "", "Make the table from the Parquet files in hoodie.bootstrap.base.path"},
    {"--bootstrap-overwrite", "", "In place of the rows that it has"},
    {"--base-path-prefix", "PATH", "For several tables: each is in PATH/DATABASE/TABLE"},
    {"--config-folder", "DIR", "For several tables: holds DATABASE_TABLE_config.properties"},
    {"--config-hot-update-strategy-class", "CLASS", "Refused: settings are read once"},
    {"--allow-commit-on-no-checkpoint-change"},
    {"--bootstrap-index-class", "CLASS"},
    {"--cluster-scheduling-minshare", "NUMBER"},
    {"--cluster-scheduling-weight", "NUMBER"},
    {"--compact-scheduling-minshare", "NUMBER"},
    {"--compact-scheduling-weight", "NUMBER"},
    {"--delta-sync-scheduling-minshare", "NUMBER"},
    {"--delta-sync-scheduling-weight", "NUMBER"},
    {"--enable-hive-support"},
    {"--force-empty-sync"},
    {"--ingestion-metrics-class", "CLASS"},
    {"--max-pending-clustering", "NUMBER"},
    {"--max-pending-compactions", "NUMBER"},
    {"--max-retry-count", "NUMBER"},
    {"--retry-interval-seconds", "SECONDS"},
    {"--retry-last-pending-inline-clustering,-rc"},
    {"--retry-last-pending-inline-compaction"},
    {"--retry-on-source-failures"},
    {"--spark-app-name", "NAME"},
    {"--spark-master", "URL"},
});

const Flag* Find(std::string_view name) {
  const auto* flag = std::ranges::find_if(
      kFlags, [&](const Flag& known) { return std::ranges::contains(SplitList(known.names, ','), name); });
  return flag == kFlags.end() ? nullptr : flag;
}

bool IsTruth(std::string_view text) {
  return EqualsIgnoringCase(text, "true") || EqualsIgnoringCase(text, "false");
}

/// Adds a flag to those `taken`, where only --hoodie-conf may be twice.
Result<void> Add(const Flag& flag, const std::string& value, std::vector<std::string>& taken) {
  const std::string start = fmt::format("{}=", flag.name());
  const auto earlier =
      std::ranges::find_if(taken, [&](const std::string& it) { return it.starts_with(start); });
  if (earlier == taken.end() || flag.name() == "--hoodie-conf") {
    taken.push_back(start + value);
  } else if (flag.is_list) {
    *earlier += "," + value;
  } else if (*earlier != start + value) {
    return Fail(ErrorKind::kConfig, "{} is given twice", flag.name());
  }
  return {};
}

}  // namespace

Result<std::vector<std::string>> TakeFlags(std::vector<std::string>& arguments) {
  std::vector<std::string> taken;
  std::vector<std::string> others;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string& argument = *next++;
    const std::size_t equals = argument.find('=');
    const Flag* flag = Find(std::string_view(argument).substr(0, equals));
    if (flag == nullptr) {
      others.push_back(argument);
      continue;
    }
    const bool is_switch = flag->value.empty();
    std::string value = "true";
    if (equals != std::string::npos) {
      value = argument.substr(equals + 1);
    } else if (next != arguments.end() && (is_switch ? IsTruth(*next) : !next->starts_with("--"))) {
      value = *next++;
    } else if (!is_switch) {
      return Fail(ErrorKind::kConfig, "{} needs its {}", argument, flag->value);
    }
    if (is_switch && !IsTruth(value)) return Fail(ErrorKind::kConfig, "{} takes no value", flag->name());
    LEVADA_TRY(Add(*flag, is_switch ? AsciiLower(value) : value, taken));
  }
  arguments = std::move(others);
  return taken;
}

Setting FlagsAsMap(std::span<const std::string> taken) {
  Setting map = MakeMap("", {"command line"});
  for (const std::string& flag : taken) {
    const std::size_t equals = flag.find('=');
    std::string value(TrimSpace(std::string_view(flag).substr(equals + 1)));
    if (!value.empty()) map.children.push_back({flag.substr(0, equals), std::move(value), map.place});
  }
  return map;
}

std::vector<std::string> FlagNames() {
  std::vector<std::string> names;
  for (const Flag& flag : kFlags) {
    for (const std::string_view name : SplitList(flag.names, ',')) names.emplace_back(name);
  }
  return names;
}

std::string FlagsHelp() {
  constexpr std::size_t kColumn = 32;
  std::string text = "HOODIESTREAMER'S FLAGS:\n";
  std::string needless = "\nNOTED AND IGNORED:\n";
  for (const Flag& flag : kFlags) {
    std::string usage(TrimSpace(fmt::format("{} {}", flag.names, flag.value)));
    if (flag.help.empty()) {
      needless += fmt::format("  {}\n", usage);
      continue;
    }
    if (usage.size() > kColumn) usage += "\n" + std::string(kColumn + 2, ' ');
    text += fmt::format("  {:{}}  {}\n", usage, kColumn, flag.help);
  }
  return text + needless;
}

}  // namespace levada::compat::streamer
