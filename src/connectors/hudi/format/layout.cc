#include "connectors/hudi/format/layout.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/strings.h"

namespace levada {

NLOHMANN_JSON_SERIALIZE_ENUM(ReferentialAction, {{ReferentialAction::kNone, "none"},
                                                 {ReferentialAction::kCascade, "cascade"},
                                                 {ReferentialAction::kSetNull, "set null"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableName, database, table)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ForeignKey, name, columns, parent, parent_columns, on_delete, on_update)

namespace hudi {

NLOHMANN_JSON_SERIALIZE_ENUM(TableType, {{TableType::kCopyOnWrite, "cow"}, {TableType::kMergeOnRead, "mor"}})
NLOHMANN_JSON_SERIALIZE_ENUM(TimeUnit, {{TimeUnit::kSeconds, "s"},
                                        {TimeUnit::kMilliseconds, "ms"},
                                        {TimeUnit::kMicroseconds, "us"},
                                        {TimeUnit::kMinutes, "minutes"},
                                        {TimeUnit::kHours, "hours"},
                                        {TimeUnit::kDays, "days"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Payload, {{Payload::kOverwrite, "overwrite"},
                                       {Payload::kEventTime, "event_time"},
                                       {Payload::kPartialUpdate, "partial_update"},
                                       {Payload::kNonDefaults, "non_defaults"},
                                       {Payload::kDebeziumMysql, "debezium_mysql"},
                                       {Payload::kDebeziumPostgres, "debezium_postgres"},
                                       {Payload::kDms, "dms"}})
NLOHMANN_JSON_SERIALIZE_ENUM(KeyGenerator, {{KeyGenerator::kAuto, "auto"},
                                            {KeyGenerator::kSimple, "simple"},
                                            {KeyGenerator::kComplex, "complex"},
                                            {KeyGenerator::kTimestamp, "timestamp"},
                                            {KeyGenerator::kCustom, "custom"},
                                            {KeyGenerator::kNonpartitioned, "nonpartitioned"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PartitionField, column, time_pattern, origin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimeRules, unit, formats, input_zone, zone)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KeySpelling, names_one_field, hashes_name, prints_timestamps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layout, name, database, type, key, generator, spelling, global, buckets,
                                   bucket_key, payload, ordering, delete_column, delete_value, partition,
                                   times, hive_style, url_encode, drops_partition_columns, is_foreign,
                                   created, journal, mirrors, source, source_columns, foreign_keys,
                                   source_dropped)

namespace {

constexpr int kVersion = 1;

}  // namespace

bool Layout::IsDropped(std::string_view column) const {
  const auto is_it = [&](const PartitionField& field) { return EqualsIgnoringCase(field.column, column); };
  return drops_partition_columns && std::ranges::any_of(partition, is_it);
}

KeyGenerator GeneratorOf(const Layout& layout) {
  if (layout.generator != KeyGenerator::kAuto) return layout.generator;
  if (layout.partition.empty()) return KeyGenerator::kNonpartitioned;
  const bool simple = layout.key.size() <= 1 && layout.partition.size() == 1;
  if (std::ranges::any_of(layout.partition, &PartitionField::needs_time_generator)) {
    return simple ? KeyGenerator::kTimestamp : KeyGenerator::kCustom;
  }
  return simple ? KeyGenerator::kSimple : KeyGenerator::kComplex;
}

std::vector<std::string> ImpliedOrdering(Payload payload, int version) {
  if (payload == Payload::kDebeziumPostgres) return {"_event_lsn"};
  if (payload != Payload::kDebeziumMysql) return {};
  if (version < 9) return {"_event_seq"};
  return {"_event_bin_file", "_event_pos"};
}

std::string EncodeLayout(const Layout& layout) {
  nlohmann::json json = layout;
  json["version"] = kVersion;
  json["table_version"] = layout.version;
  return json.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
}

Result<Layout> DecodeLayout(std::string_view text) {
  try {
    const auto json = nlohmann::json::parse(text);
    if (json.at("version") > kVersion) return Fail(ErrorKind::kConfig, "a newer levada wrote the table");
    auto layout = json.get<Layout>();
    layout.version = json.value("table_version", layout.version);
    return layout;
  } catch (const nlohmann::json::exception&) {
    return Fail(ErrorKind::kBadData, "its layout is damaged");
  }
}

}  // namespace hudi
}  // namespace levada
