#include "connectors/hudi/format/table_config.h"

#include <fmt/ranges.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/strings.h"
#include "connectors/hudi/format/merge_rule.h"

namespace levada::hudi {
namespace {

constexpr std::string_view kCommitTimeStrategy = "ce9acb64-bde0-424c-9b91-f6ebba25356d";
constexpr std::string_view kEventTimeStrategy = "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5";
constexpr std::string_view kPayloadStrategy = "00000000-0000-0000-0000-000000000000";
constexpr std::string_view kModel = "org.apache.hudi.common.model.";
constexpr std::string_view kKeygen = "org.apache.hudi.keygen.";
constexpr std::array kMetadataKeys = {"table.metadata.partitions", "table.metadata.partitions.inflight"};

// In the order of their enums.
constexpr std::array<std::string_view, 7> kPayloadClasses = {"OverwriteWithLatestAvroPayload",
                                                             "DefaultHoodieRecordPayload",
                                                             "PartialUpdateAvroPayload",
                                                             "OverwriteNonDefaultsWithLatestAvroPayload",
                                                             "debezium.MySqlDebeziumAvroPayload",
                                                             "debezium.PostgresDebeziumAvroPayload",
                                                             "AWSDmsAvroPayload"};
constexpr std::array<std::string_view, 6> kGeneratorClasses = {
    "", "Simple", "Complex", "TimestampBased", "Custom", "Nonpartitioned"};
constexpr std::array<std::string_view, 6> kGeneratorTypes = {"",          "SIMPLE", "COMPLEX",
                                                             "TIMESTAMP", "CUSTOM", "NON_PARTITION"};
constexpr std::array<std::string_view, 6> kUnits = {"seconds", "milliseconds", "microseconds",
                                                    "minutes", "hours",        "days"};

template <typename Enum>
std::optional<Enum> Named(const auto& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

/// An empty value takes the key away.
void Set(Properties& properties, std::string_view key, std::string_view value) {
  if (const std::string whole = fmt::format("hoodie.{}", key); value.empty()) {
    properties.erase(whole);
  } else {
    properties[whole] = value;
  }
}

std::string_view Word(bool value) { return value ? "true" : "false"; }
std::string Listed(const auto& items) { return fmt::format("{}", fmt::join(items, ",")); }

bool IsOn(const Properties& properties, std::string_view key) {
  return EqualsIgnoringCase(Stated(properties, key), "true");
}

std::vector<std::string> ListAt(const Properties& properties, std::string_view key) {
  const std::vector<std::string_view> items = SplitList(Stated(properties, key), ',');
  return {items.begin(), items.end()};
}

Error Unsupported(std::string_view feature) {
  return Fail(ErrorKind::kConfig, "it has {}, which levada does not support", feature);
}

void DescribeTimes(const TimeRules& times, std::string_view pattern, Properties& properties) {
  const auto set = [&](std::string_view key, std::string_view value) {
    Set(properties, fmt::format("keygen.timebased.{}", key), value);
  };
  // With no zone, Hudi takes its machine's.
  const auto zone = [](std::string_view name) { return name == "local" || name == "input" ? "" : name; };
  const bool is_utc = times.zone.empty() && times.input_zone.empty();
  set("timestamp.type", times.formats.empty() ? "SCALAR" : "DATE_STRING");
  set("timestamp.scalar.time.unit", kUnits[std::to_underlying(times.unit)]);
  set("input.dateformat", Listed(times.formats));
  set("output.dateformat", pattern);
  set("timezone", is_utc ? "UTC" : "");
  if (is_utc) return;
  set("input.timezone", times.input_zone.empty() && times.zone != "input" ? "UTC" : zone(times.input_zone));
  set("output.timezone", times.zone.empty() ? "UTC" : zone(times.zone));
}

void DescribeKeys(const Layout& layout, Properties& properties) {
  const KeyGenerator generator = GeneratorOf(layout);
  const auto number = std::to_underlying(generator);
  Set(properties, "table.recordkey.fields", Listed(layout.key));
  Set(properties, "table.keygenerator.class",
      layout.version > 6 ? "" : fmt::format("{}{}KeyGenerator", kKeygen, kGeneratorClasses[number]));
  if (layout.version > 6) Set(properties, "table.keygenerator.type", kGeneratorTypes[number]);
  Set(properties, "index.type", layout.buckets == 0 ? "" : "BUCKET");
  Set(properties, "bucket.index.num.buckets", layout.buckets == 0 ? "" : std::to_string(layout.buckets));
  Set(properties, "bucket.index.hash.field", Listed(layout.bucket_key));

  std::vector<std::string> columns;
  std::string_view pattern;
  for (const PartitionField& field : layout.partition) {
    columns.push_back(field.column);
    if (pattern.empty() && field.needs_time_generator()) pattern = field.time_pattern;
    if (generator == KeyGenerator::kCustom && layout.version > 6) {
      columns.back() += field.time_pattern.empty() ? ":SIMPLE" : ":TIMESTAMP";
    }
  }
  Set(properties, "table.partition.fields", Listed(columns));
  Set(properties, "datasource.write.hive_style_partitioning", Word(layout.hive_style));
  Set(properties, "datasource.write.drop.partition.columns", Word(layout.drops_partition_columns));
  // Hudi would escape a pattern's own slashes too.
  const auto has_slash = [](const PartitionField& field) { return field.time_pattern.contains('/'); };
  Set(properties, "datasource.write.partitionpath.urlencode",
      Word(layout.url_encode && std::ranges::none_of(layout.partition, has_slash)));
  if (!pattern.empty()) DescribeTimes(layout.times, pattern, properties);
  if (layout.spelling.prints_timestamps) {
    Set(properties, "datasource.write.keygenerator.consistent.logical.timestamp.enabled", "true");
  }
}

void DescribeMerging(const Layout& layout, Properties& properties) {
  const MergeRule rule = MergeRule::Of(layout);
  const std::string payload =
      fmt::format("{}{}", kModel, kPayloadClasses[std::to_underlying(layout.payload)]);
  const bool is_plain = layout.payload <= Payload::kEventTime;
  const std::string_view mode = rule.is_ordered ? "EVENT_TIME_ORDERING" : "COMMIT_TIME_ORDERING";
  if (layout.version < 9) {
    Set(properties, "table.precombine.field", Listed(layout.ordering));
    Set(properties, "compaction.payload.class", payload);
  }
  if (layout.version == 6) {
    Set(properties, "compaction.record.merger.strategy", kEventTimeStrategy);
  } else if (layout.version == 8) {
    const std::string_view strategy = rule.is_ordered ? kEventTimeStrategy : kCommitTimeStrategy;
    Set(properties, "record.merge.mode", is_plain ? mode : "CUSTOM");
    Set(properties, "record.merge.strategy.id", is_plain ? strategy : kPayloadStrategy);
  } else {
    constexpr std::array<std::string_view, 3> kFills = {"", "IGNORE_DEFAULTS", "FILL_UNAVAILABLE"};
    Set(properties, "table.ordering.fields", Listed(layout.ordering));
    Set(properties, "record.merge.mode", mode);
    Set(properties, "table.legacy.payload.class", is_plain ? "" : payload);
    Set(properties, "table.partial.update.mode", kFills[std::to_underlying(rule.gaps)]);
    Set(properties, "record.merge.property.hoodie.write.partial.update.unavailable.value",
        rule.gaps == Gaps::kUnavailable ? kUnavailableValue : "");
    Set(properties, "record.merge.property.hoodie.payload.delete.field", rule.delete_column);
    Set(properties, "record.merge.property.hoodie.payload.delete.marker", rule.delete_value);
  }
}

/// Nothing if they do not say.
Result<std::optional<Payload>> StatedPayload(const Properties& properties, int version) {
  for (const char* key : {"compaction.record.merger.strategy", "record.merge.strategy.id"}) {
    const std::string_view id = Stated(properties, key);
    if (!id.empty() && id != kCommitTimeStrategy && id != kEventTimeStrategy && id != kPayloadStrategy) {
      return Unsupported("a record merger of its own");
    }
  }
  std::string_view name = Stated(properties, "compaction.payload.class");
  if (name.empty()) name = Stated(properties, "table.legacy.payload.class");
  std::optional<Payload> named;
  if (name.starts_with(kModel)) {
    const std::string_view rest = name.substr(kModel.size());
    named = rest == "EventTimeAvroPayload" ? Payload::kEventTime : Named<Payload>(kPayloadClasses, rest);
  }

  const std::string_view mode = version == 6 ? "" : Stated(properties, "record.merge.mode");
  if (mode.empty() || mode == "CUSTOM") {
    if (named || (name.empty() && mode.empty())) return named;
    return Unsupported(name.empty() ? "a record merger of its own"
                                    : fmt::format("the payload class {}", name));
  }
  if (named > Payload::kEventTime) return named;
  const bool is_ordered = mode == "EVENT_TIME_ORDERING";
  const std::string_view partial = Stated(properties, "table.partial.update.mode");
  if (partial == "IGNORE_DEFAULTS") return is_ordered ? Payload::kPartialUpdate : Payload::kNonDefaults;
  if (!partial.empty() && partial != "NONE") return Unsupported(fmt::format("the update mode {}", partial));
  return is_ordered ? Payload::kEventTime : Payload::kOverwrite;
}

/// Nothing for one that is not Hudi's.
std::optional<KeyGenerator> StatedGenerator(const Properties& properties) {
  if (std::string_view name = Stated(properties, "table.keygenerator.class"); !name.empty()) {
    if (!name.starts_with(kKeygen)) return std::nullopt;
    name.remove_prefix(kKeygen.size());
    return Named<KeyGenerator>(kGeneratorClasses,
                               name.substr(0, std::min(name.find("Avro"), name.find("Key"))));
  }
  const std::string_view type = Stated(properties, "table.keygenerator.type");
  return Named<KeyGenerator>(kGeneratorTypes, type.substr(0, type.find("_AVRO")));
}

std::string_view TimeSetting(const Properties& properties, std::string_view key) {
  const std::string_view value = Stated(properties, fmt::format("keygen.timebased.{}", key));
  return value.empty() ? Stated(properties, fmt::format("deltastreamer.keygen.timebased.{}", key)) : value;
}

TimeRules StatedTimes(const Properties& properties) {
  const auto setting = [&](std::string_view key, std::string_view otherwise = "") {
    const std::string_view value = TimeSetting(properties, key);
    return std::string(value.empty() ? otherwise : value);
  };
  const std::string type = setting("timestamp.type");
  if (type.empty()) return {};
  TimeRules times{.unit = TimeUnit::kSeconds,
                  .input_zone = setting("timezone", setting("input.timezone")),
                  .zone = setting("timezone", setting("output.timezone", "input"))};
  if (times.input_zone.empty() && times.zone != "input") times.input_zone = "local";
  if (type == "EPOCHMILLISECONDS") times.unit = TimeUnit::kMilliseconds;
  if (type == "EPOCHMICROSECONDS") times.unit = TimeUnit::kMicroseconds;
  if (type == "SCALAR") {
    times.unit =
        Named<TimeUnit>(kUnits, AsciiLower(setting("timestamp.scalar.time.unit"))).value_or(times.unit);
  }
  for (const std::string_view format : SplitList(TimeSetting(properties, "input.dateformat"), ',')) {
    times.formats.emplace_back(format);
  }
  return times;
}

}  // namespace

std::string_view Stated(const Properties& properties, std::string_view key) {
  const auto found = properties.find(fmt::format("hoodie.{}", key));
  return found == properties.end() ? std::string_view() : found->second;
}

void Describe(const Layout& layout, Properties& properties) {
  Set(properties, "table.name", layout.name);
  if (!layout.database.empty()) Set(properties, "database.name", layout.database);
  Set(properties, "table.type", layout.type == TableType::kCopyOnWrite ? "COPY_ON_WRITE" : "MERGE_ON_READ");
  Set(properties, "table.version", std::to_string(layout.version));
  Set(properties, "timeline.layout.version", layout.version == 6 ? "1" : "2");
  Set(properties, "table.timeline.timezone", "UTC");
  Set(properties, "table.base.file.format", "PARQUET");
  Set(properties, "populate.meta.fields", "true");
  properties.try_emplace("hoodie.archivelog.folder", "archived");
  if (layout.version > 6) {
    properties.try_emplace("hoodie.table.initial.version", std::to_string(layout.version));
    properties.try_emplace("hoodie.timeline.path", "timeline");
    properties.try_emplace("hoodie.timeline.history.path", "history");
  }
  if (layout.version == 9) Set(properties, "table.format", "native");

  const std::string summed = fmt::format("{}.{}", Stated(properties, "database.name"), layout.name);
  Set(properties, "table.checksum",
      std::to_string(::crc32_z(0, reinterpret_cast<const Bytef*>(summed.data()), summed.size())));
  DescribeKeys(layout, properties);
  DescribeMerging(layout, properties);
}

Result<Layout> ForeignLayout(const Properties& properties) {
  const bool is_mor = Stated(properties, "table.type") == "MERGE_ON_READ";
  Layout layout{
      .database = std::string(Stated(properties, "database.name")),
      .type = is_mor ? TableType::kMergeOnRead : TableType::kCopyOnWrite,
      .key = ListAt(properties, "table.recordkey.fields"),
      .generator = StatedGenerator(properties).value_or(KeyGenerator::kAuto),
      .buckets = ParseNumber<std::uint16_t>(Stated(properties, "bucket.index.num.buckets")).value_or(0),
      .bucket_key = ListAt(properties, "bucket.index.hash.field"),
      .times = StatedTimes(properties),
      .hive_style = IsOn(properties, "datasource.write.hive_style_partitioning"),
      .url_encode = IsOn(properties, "datasource.write.partitionpath.urlencode"),
      .drops_partition_columns = IsOn(properties, "datasource.write.drop.partition.columns"),
      .is_foreign = true};
  for (const std::string& field : ListAt(properties, "table.partition.fields")) {
    if (layout.generator == KeyGenerator::kNonpartitioned) break;
    const bool is_time =
        layout.generator == KeyGenerator::kTimestamp || AsciiLower(field).ends_with(":timestamp");
    layout.partition.push_back({field.substr(0, field.find(':')),
                                std::string(is_time ? TimeSetting(properties, "output.dateformat") : "")});
  }
  LEVADA_TRY(FollowProperties(properties, layout));
  return layout;
}

Result<void> FollowProperties(const Properties& properties, Layout& layout) {
  const std::string_view version = Stated(properties, "table.version");
  if (version != "6" && version != "8" && version != "9") {
    return Fail(ErrorKind::kConfig, "it has table version {}, and levada knows 6, 8 and 9",
                version.empty() ? "0" : version);
  }
  layout.version = version.front() - '0';
  if (EqualsIgnoringCase(Stated(properties, "populate.meta.fields"), "false")) {
    return Unsupported("its meta fields turned off");
  }
  if (!Stated(properties, "bootstrap.base.path").empty()) return Unsupported("a bootstrap base path");
  if (IsOn(properties, "table.multiple.base.file.formats.enable")) return Unsupported("several file formats");
  for (const auto& [key, usual] :
       {std::pair("table.base.file.format", "parquet"), {"table.format", "native"}}) {
    const std::string_view format = Stated(properties, key);
    if (!format.empty() && AsciiLower(format) != usual)
      return Unsupported(fmt::format("the format {}", format));
  }

  if (layout.is_foreign) {
    layout.name = Stated(properties, "table.name");
    if (layout.name.empty()) return Fail(ErrorKind::kConfig, "its hoodie.properties give it no name");
    // Until version 8 only a writer merges the rows of a copy-on-write table, and it may choose how.
    const bool is_chosen =
        layout.version == 6 && layout.type == TableType::kCopyOnWrite && !layout.journal.empty();
    const std::optional<Payload> payload = LEVADA_TRY(StatedPayload(properties, layout.version));
    if (payload && !is_chosen) layout.payload = *payload;
    for (const char* key : {"table.precombine.field", "table.ordering.fields"}) {
      if (!Stated(properties, key).empty()) layout.ordering = ListAt(properties, key);
    }
    if (const auto column = Stated(properties, "record.merge.property.hoodie.payload.delete.field");
        !column.empty()) {
      layout.delete_column = column;
      layout.delete_value = Stated(properties, "record.merge.property.hoodie.payload.delete.marker");
    }
  }
  if (auto implied = ImpliedOrdering(layout.payload, layout.version); !implied.empty()) {
    layout.ordering = std::move(implied);
  }
  return {};
}

Result<void> CheckWritable(const Properties& properties) {
  if (IsOn(properties, "table.cdc.enabled")) return Unsupported("change data capture turned on");
  if (!StatedGenerator(properties)) return Unsupported("a key generator of its own");
  return {};
}

std::vector<std::string> ChosenIndexes(const Properties& properties) {
  constexpr std::array<std::string_view, 4> kUsual = {"files", "column_stats", "partition_stats",
                                                      "bloom_filters"};
  std::vector<std::string> chosen;
  for (const char* key : kMetadataKeys) chosen.append_range(ListAt(properties, key));
  std::erase_if(chosen, [&](const std::string& name) { return std::ranges::contains(kUsual, name); });
  return chosen;
}

void DenyMetadataTable(Properties& properties) {
  if (!ChosenIndexes(properties).empty()) Set(properties, "table.index.defs.path", "");
  for (const char* key : kMetadataKeys) {
    if (!Stated(properties, key).empty()) properties[fmt::format("hoodie.{}", key)].clear();
  }
}

}  // namespace levada::hudi
