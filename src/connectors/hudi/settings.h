#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/hudi/format/layout.h"
#include "connectors/hudi/format/parquet_file.h"
#include "connectors/hudi/table/cleaner.h"

namespace levada::hudi {

/// What becomes of a record. A database's changes say that themselves.
enum class Operation : std::uint8_t {
  kUpsert,
  kInsert,
  kBulkInsert,
  kDelete,
  kOverwrite,
  kOverwriteTable,
  kDeletePartition
};

/// How long an overwrite lasts.
enum class LoadSpan : std::uint8_t { kRun, kCommit };

/// The sink's options. Columns have their stored names.
struct Settings {
  // What only a new table is given.
  std::string table_name;
  std::string database_name;
  int table_version = 6;
  KeyGenerator key_generator = KeyGenerator::kAuto;
  std::optional<bool> key_names;
  bool prints_timestamps = false;
  std::string usual_ordering;

  // What a new table is given, and an old one must agree with where they are set.
  std::optional<TableType> type;
  std::vector<std::string> key;
  bool global_keys = false;
  std::int64_t buckets = 0;
  std::vector<std::string> bucket_key;
  std::optional<Payload> payload;
  std::vector<std::string> ordering;
  std::string delete_column;
  std::string delete_value;
  std::vector<PartitionField> partition;
  TimeRules times;
  bool hive_style = false;
  std::optional<bool> url_encode;
  bool drop_partition_columns = false;

  // Where the source starts, and what may be done to another writer's table.
  std::string checkpoint;
  std::string ignore_checkpoint;
  std::optional<bool> require_checkpoint;
  bool create_only = false;
  Terms terms;

  Operation operation = Operation::kUpsert;
  LoadSpan load = LoadSpan::kRun;
  bool mirror = true;
  bool drop_duplicates = false;
  bool combine_inserts = false;
  std::size_t file_bytes = 120 << 20;
  Compression compression = Compression::kSnappy;
  std::int64_t compact_after = 5;
  Retention retention;

  bool is_one_table = false;
  std::size_t memory = 0;
  std::string spill_directory;

  [[nodiscard]] bool inserts() const {
    return (operation == Operation::kInsert || operation == Operation::kBulkInsert) && !drop_duplicates;
  }

  /// Whether records replace those of their own commit, and no stored row.
  [[nodiscard]] bool combines_inserts() const { return inserts() && combine_inserts; }

  // The shares of `memory`. The source and the engine have the rest.
  [[nodiscard]] std::size_t queue_bytes() const { return memory / 5; }
  [[nodiscard]] std::size_t pending_bytes() const { return memory / 2; }
  [[nodiscard]] std::size_t index_bytes() const { return memory / 5; }
};

}  // namespace levada::hudi
