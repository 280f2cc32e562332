#include "connectors/hudi/write/takeover.h"

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/format/table_config.h"
#include "connectors/hudi/table/merge.h"
#include "connectors/hudi/write/row_keys.h"
#include "connectors/hudi/write/wanted_layout.h"

namespace levada::hudi {
namespace {

constexpr std::size_t kMostSampledGroups = 64;
constexpr std::size_t kRowsPerGroup = 256;

struct Sample {
  const FileGroup* group = nullptr;
  Rows rows;
};

/// What says how the next records are written, and nothing of how the stored rows are read.
void AddChoices(const Settings& asked, Layout& layout) {
  layout.global = layout.global || asked.global_keys;
  // Until version 8 only a writer merges the rows of a copy-on-write table.
  if (asked.payload && layout.version == 6 && layout.type == TableType::kCopyOnWrite)
    layout.payload = *asked.payload;
  if (auto implied = ImpliedOrdering(layout.payload, layout.version); !implied.empty())
    layout.ordering = std::move(implied);
  if (layout.ordering.empty()) layout.ordering = asked.ordering;
  if (layout.delete_column.empty()) {
    layout.delete_column = asked.delete_column;
    layout.delete_value = asked.delete_value;
  }
}

/// Hudi 0.x stores no payload in a copy-on-write table. HoodieStreamer's own default is known.
Result<void> CheckPayloadIsKnown(const Table& table, const Settings& asked, const Layout& layout) {
  if (asked.payload || layout.ordering.empty() || layout.version > 6 ||
      layout.type != TableType::kCopyOnWrite ||
      !Stated(table.properties(), "compaction.payload.class").empty() || table.mark) {
    return {};
  }
  return Fail(ErrorKind::kConfig, "it does not say whether a record with a lower '{}' replaces a row",
              layout.ordering.front())
      .Hint("set payload=event_time if not, or payload=overwrite if so");
}

/// Fills in what the properties leave to each job's configuration.
void AddSettings(const Table& table, const Settings& asked, Layout& layout) {
  const auto is_open = [&](std::string_view key) { return Stated(table.properties(), key).empty(); };
  const auto take = [](auto& own, const auto& value, const auto& unset) {
    if (value != unset) own = value;
  };
  const Settings unset;
  if (layout.key.empty()) layout.key = asked.key;
  if (layout.generator == KeyGenerator::kAuto) layout.generator = asked.key_generator;
  take(layout.buckets, asked.buckets, unset.buckets);
  take(layout.bucket_key, asked.bucket_key, unset.bucket_key);

  if (asked.payload && layout.version == 6 && is_open("compaction.payload.class"))
    layout.payload = *asked.payload;
  AddChoices(asked, layout);

  if (is_open("table.partition.fields") && layout.generator != KeyGenerator::kNonpartitioned)
    layout.partition = asked.partition;
  for (std::size_t part = 0; part < std::min(layout.partition.size(), asked.partition.size()); ++part) {
    take(layout.partition[part].time_pattern, asked.partition[part].time_pattern, "");
  }
  take(layout.times.unit, asked.times.unit, unset.times.unit);
  take(layout.times.formats, asked.times.formats, unset.times.formats);
  take(layout.times.input_zone, asked.times.input_zone, unset.times.input_zone);
  take(layout.times.zone, asked.times.zone, unset.times.zone);
  if (is_open("datasource.write.hive_style_partitioning")) layout.hive_style = asked.hive_style;
  if (is_open("datasource.write.partitionpath.urlencode"))
    layout.url_encode = asked.url_encode.value_or(false);
}

Result<void> CheckTimes(const Layout& layout) {
  for (const PartitionField& field : layout.partition) {
    if (!field.time_pattern.empty())
      LEVADA_TRY(ParseTimePattern(field.time_pattern).While("its pattern '{}'", field.time_pattern));
    if (field.time_pattern.empty() && layout.generator == KeyGenerator::kTimestamp) {
      return Fail(ErrorKind::kConfig, "it does not say how its directories show the times of '{}'",
                  field.column)
          .Hint("give the pattern, as in partition={}:yyyy/MM/dd", field.column);
    }
  }
  return CheckTimeRules(layout.times);
}

/// The first rows of some groups, from the oldest to the newest.
Result<std::vector<Sample>> TakeSamples(const Table& table, const Layout& layout) {
  std::vector<const FileGroup*> live;
  for (const auto& [id, group] : table.groups) {
    if (group.is_live()) live.push_back(&group);
  }
  std::ranges::sort(live, {}, [](const FileGroup* group) { return group->slices.back().time; });
  std::vector<std::string> paths = layout.key;
  for (const PartitionField& field : layout.partition) paths.push_back(field.column);

  std::vector<Sample> samples;
  const std::size_t count = std::min(live.size(), kMostSampledGroups);
  for (std::size_t number = 0; number < count; ++number) {
    const FileGroup* group = live[number * (live.size() - 1) / std::max<std::size_t>(count - 1, 1)];
    Layers layers = Layers::Committed(table, *group);
    if (!layers.base_path.empty()) layers.log_paths.clear();
    const auto take = [&](const Rows& rows) -> Result<void> {
      std::vector<bool> first(rows.size());
      std::fill_n(first.begin(), std::min(first.size(), kRowsPerGroup), true);
      samples.emplace_back(group, LEVADA_TRY(rows.Filter(first)));
      return Stopped();
    };
    const Result<void> read =
        Merge(table.storage(), layers, {ColumnsHolding(table.fields->fields(), paths)}, take);
    if (!read && read.error().kind() != ErrorKind::kStopped) return read.error();
  }
  return samples;
}

Result<void> CheckKeys(const Layout& layout, const Sample& sample) {
  const RowKeys keys(layout, *sample.rows.values);
  std::string key;
  for (std::size_t row = 0; row < sample.rows.size() && !layout.key.empty(); ++row) {
    if (keys.Key(row, key) && key == sample.rows.keys->GetView(row)) continue;
    return Fail(ErrorKind::kConfig, "a row's key is '{}', and levada would make it '{}'",
                sample.rows.keys->GetView(row), key)
        .Hint("if releases of Hudi have spelled its keys in different ways, rewrite the table with one");
  }
  return {};
}

Result<void> CheckPlaces(const Layout& layout, const Sample& sample) {
  const RowKeys keys(layout, *sample.rows.values);
  std::string path;
  for (std::size_t row = 0; row < sample.rows.size(); ++row) {
    const Result<void> placed = keys.Partition(row, path);
    // With a global index, Hudi may leave a row where it first was.
    if ((!placed || path != sample.group->partition) && !(layout.global && placed)) {
      return Fail(ErrorKind::kConfig, "a row is in the directory '{}', and levada would put it in {}",
                  sample.group->partition, placed ? fmt::format("'{}'", path) : "none")
          .Hint(
              "give `partition` its pattern, and the time_ options or global_keys as the table's writer had "
              "them");
    }
    if (layout.buckets != 0 && BucketOfFileId(sample.group->id) != keys.Bucket(row)) {
      return Fail(ErrorKind::kConfig, "the row '{}' is not in the bucket that levada would give it",
                  sample.rows.keys->GetView(row))
          .Hint("set `buckets` and `bucket_key` as the table's writer had them");
    }
  }
  return {};
}

/// Gives `layout` the first spelling that fits all the samples.
Result<void> ChooseSpelling(const std::vector<Sample>& samples, Layout& layout) {
  const KeySpelling usual = layout.spelling;
  std::optional<Error> fault;
  bool keys_fit = false;
  for (int changes = 0; changes < 8; ++changes) {
    layout.spelling = {.names_one_field = usual.names_one_field != ((changes & 1) != 0),
                       .hashes_name = usual.hashes_name != ((changes & 2) != 0),
                       .prints_timestamps = usual.prints_timestamps != ((changes & 4) != 0)};
    const auto check_all = [&](auto check) -> Result<void> {
      for (const Sample& sample : samples) LEVADA_TRY(check(layout, sample));
      return {};
    };
    if (const Result<void> keyed = check_all(CheckKeys); !keyed) {
      if (!fault) fault = keyed.error();
      continue;
    }
    const Result<void> placed = check_all(CheckPlaces);
    if (placed) return {};
    if (!std::exchange(keys_fit, true)) fault = placed.error();
  }
  return *fault;
}

/// The id of a bucket's group starts with its number, in eight digits.
bool HasBuckets(const Table& table) {
  const auto is_bucket = [](const auto& entry) {
    return entry.second.id.starts_with("000") && BucketOfFileId(entry.second.id);
  };
  return !table.groups.empty() && std::ranges::all_of(table.groups, is_bucket);
}

}  // namespace

void FollowChoices(Table& table, const Settings& settings) {
  if (!table.layout.is_foreign || !table.fields) return;
  AddChoices(Respelled(settings, table.fields->field_names()), table.layout);
}

Result<Layout> LayoutForTakeover(const Table& table, const Settings& settings) {
  const Settings asked = table.fields ? Respelled(settings, table.fields->field_names()) : settings;
  Layout layout = table.layout;
  AddSettings(table, asked, layout);
  LEVADA_TRY(CheckAgreement(layout, asked));
  LEVADA_TRY(CheckForRecords(layout, asked));
  LEVADA_TRY(CheckTimes(layout));
  LEVADA_TRY(CheckPayloadIsKnown(table, asked, layout));
  if (layout.buckets == 0 && HasBuckets(table)) {
    return Fail(ErrorKind::kConfig, "it has the bucket index, and does not say with how many buckets")
        .Hint("set `buckets` to its writer's hoodie.bucket.index.num.buckets");
  }

  layout.spelling = {
      .names_one_field = layout.generator == KeyGenerator::kComplex && asked.key_names.value_or(true),
      .prints_timestamps = asked.prints_timestamps};
  if (!table.fields) return layout;
  LEVADA_TRY(CheckColumns(layout, table.fields->fields()));
  LEVADA_TRY(ChooseSpelling(LEVADA_TRY(TakeSamples(table, layout)), layout));
  return layout;
}

}  // namespace levada::hudi
