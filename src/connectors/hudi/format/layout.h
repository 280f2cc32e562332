#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/table_schema.h"

namespace levada::hudi {

enum class TableType : std::uint8_t { kCopyOnWrite, kMergeOnRead };

/// What a number counts when it stands for a time.
enum class TimeUnit : std::uint8_t { kSeconds, kMilliseconds, kMicroseconds, kMinutes, kHours, kDays };

/// Hudi's payload classes, which say what a record does to the row of its key. See MergeRule.
enum class Payload : std::uint8_t {
  kOverwrite,
  kEventTime,
  kPartialUpdate,
  kNonDefaults,
  kDebeziumMysql,
  kDebeziumPostgres,
  kDms,
};

/// kAuto is the simplest that suits the key and the partition.
enum class KeyGenerator : std::uint8_t { kAuto, kSimple, kComplex, kTimestamp, kCustom, kNonpartitioned };

/// How the values of a partition field that has a pattern are read as times, and shown.
struct TimeRules {
  TimeUnit unit = TimeUnit::kMilliseconds;
  std::vector<std::string> formats;  ///< Of text. Empty for ISO 8601.
  std::string input_zone;            ///< Of text that names none.
  std::string zone;                  ///< Empty for UTC.

  bool operator==(const TimeRules&) const = default;
};

/// Where Hudi's releases and settings differ on a key, and nothing in a table says which was used.
struct KeySpelling {
  bool names_one_field = false;  ///< A key of one field is `id:1`.
  bool hashes_name = true;       ///< The bucket of such a key is that of its whole text.
  bool prints_timestamps = false;

  bool operator==(const KeySpelling&) const = default;
};

/// The directory of the rows that have no value, or an empty one.
inline constexpr std::string_view kDefaultPartition = "__HIVE_DEFAULT_PARTITION__";

struct PartitionField {
  std::string column;
  std::string time_pattern;  ///< Such as `yyyy/MM/dd`. Empty if the value is used as it is.
  std::string origin;        ///< If set, the column with the time, which `column` holds as text.

  /// The column that a row must bring.
  [[nodiscard]] const std::string& input() const { return origin.empty() ? column : origin; }

  /// Whether Hudi is told of the pattern, and does not just see a column of text.
  [[nodiscard]] bool needs_time_generator() const { return !time_pattern.empty() && origin.empty(); }

  bool operator==(const PartitionField&) const = default;
};

/// How a table's rows are told apart and placed, and where they come from. Columns have the table's names,
/// and a field within a struct is named by its path, as in `driver.id`.
struct Layout {
  std::string name;
  std::string database;
  int version = 6;
  TableType type = TableType::kCopyOnWrite;

  std::vector<std::string> key;  ///< Empty if levada makes up the keys.
  KeyGenerator generator = KeyGenerator::kAuto;
  KeySpelling spelling;
  bool global = false;                  ///< Whether a key is unique across partitions.
  std::int64_t buckets = 0;             ///< 0 unless it has the bucket index.
  std::vector<std::string> bucket_key;  ///< Empty for the whole key.

  Payload payload = Payload::kOverwrite;
  std::vector<std::string> ordering;
  std::string delete_column;  ///< A record whose value of it is `delete_value` deletes its key.
  std::string delete_value;

  std::vector<PartitionField> partition;
  TimeRules times;
  bool hive_style = false;
  bool url_encode = true;
  bool drops_partition_columns = false;  ///< Only the directories' names hold them.

  bool is_foreign = false;  ///< Another writer made the table, and its properties are not levada's to set.
  std::string created;      ///< The time of its first commit, if that was levada's.
  std::string journal;      ///< The way from the table to the journal of the last pipeline that wrote it.

  // For the mirror of a database's table.
  bool mirrors = false;
  TableName source;
  std::vector<std::string> source_columns;  ///< The table may have more, which the source has dropped.
  std::vector<ForeignKey> foreign_keys;
  bool source_dropped = false;

  /// Whether it is another writer's table, to which no pipeline has committed yet.
  [[nodiscard]] bool awaits_takeover() const { return is_foreign && journal.empty(); }
  [[nodiscard]] bool IsDropped(std::string_view column) const;

  bool operator==(const Layout&) const = default;
};

/// The generator that stands for kAuto too.
KeyGenerator GeneratorOf(const Layout& layout);

/// The columns that a Debezium payload orders by, whatever the table says. Empty for other payloads.
std::vector<std::string> ImpliedOrdering(Payload payload, int version);

/// One line of JSON, which docs/hudi.md describes.
std::string EncodeLayout(const Layout& layout);
Result<Layout> DecodeLayout(std::string_view text);

/// The settings of a `.properties` file.
using Properties = std::map<std::string, std::string>;

// Where each commit holds the layout, its pipeline's checkpoint, and the time of the pipeline's commit that
// the checkpoint is of. A compaction repeats those of an earlier commit.
inline const std::string kLayoutKey = "levada.layout";
inline const std::string kCheckpointKey = "levada.checkpoint";
inline const std::string kTimeKey = "levada.commit";

}  // namespace levada::hudi
