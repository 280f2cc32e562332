#include "connectors/hudi/catalog/entry.h"

#include <arrow/type.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

#include "base/percent_text.h"
#include "base/strings.h"
#include "connectors/hudi/format/avro_schema.h"
#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/store/volume.h"

namespace levada::hudi {
namespace {

/// How a partition's directories become the values of Hive's keys.
class PartitionKeys {
 public:
  static Result<PartitionKeys> Of(const Layout& layout, const CatalogOptions& options) {
    PartitionKeys keys(layout);
    if (layout.partition.empty()) return keys;
    for (const std::string& name : options.partition) keys.names_.push_back(HiveName(name));
    for (const PartitionField& field : layout.partition) {
      if (options.partition.empty()) keys.names_.push_back(AsciiLower(field.column));
      keys.depths_.push_back(1 + std::ranges::count(field.time_pattern, '/'));
    }
    if (std::set(std::from_range, keys.names_).size() < keys.names_.size()) {
      return Fail(ErrorKind::kConfig, "Hive cannot have one column as two partition keys")
          .Hint("name the keys with metastore_partition");
    }
    return keys;
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// The column whose very values the key has, if there is one.
  [[nodiscard]] std::string ColumnOf(std::size_t key) const {
    const bool is_plain = names_.size() == depths_.size() && layout_.partition[key].time_pattern.empty();
    return is_plain ? layout_.partition[key].column : "";
  }

  /// A directory for each key, or all for the only key, or those of each field for one key. Several are
  /// joined by dashes, so that `2026/01/31` is a date.
  [[nodiscard]] Result<hive::PartitionValues> ValuesOf(std::string_view path) const {
    hive::PartitionValues parts;
    for (const auto directory : path | std::views::split('/'))
      parts.push_back(ValueOf(std::string_view(directory)));
    if (parts.size() == names_.size()) return parts;
    if (names_.size() == 1) return hive::PartitionValues{fmt::to_string(fmt::join(parts, "-"))};
    if (names_.size() != depths_.size() || parts.size() != depth()) {
      return Fail(ErrorKind::kConfig, "the keys {} do not fit a partition of {} directories",
                  fmt::join(names_, ", "), parts.size())
          .Hint("in metastore_partition, name one key, or one for each column or each directory");
    }
    hive::PartitionValues values;
    for (auto first = parts.begin(); const std::size_t count : depths_) {
      values.push_back(fmt::to_string(fmt::join(first, first + count, "-")));
      first += count;
    }
    return values;
  }

  [[nodiscard]] std::size_t depth() const { return std::reduce(depths_.begin(), depths_.end()); }

 private:
  explicit PartitionKeys(const Layout& layout) : layout_(layout) {}

  [[nodiscard]] std::string ValueOf(std::string_view directory) const {
    for (const PartitionField& field : layout_.partition) {
      if (layout_.hive_style && directory.starts_with(field.column + "=")) {
        directory.remove_prefix(field.column.size() + 1);
        break;
      }
    }
    return layout_.url_encode ? PercentDecoded(directory) : std::string(directory);
  }

  const Layout& layout_;
  std::vector<std::string> names_;
  std::vector<std::size_t> depths_;  ///< The directories of each field.
};

/// Hive reads a key's value from its directory's text, which spells only some types as Hive does.
std::string KeyType(const avro::Type& record, const std::string& column) {
  const auto field = std::ranges::find(record.fields, column, &avro::Field::name);
  const std::string type =
      field == record.fields.end() ? "" : hive::TypeName(*field->type, hive::Timestamps::kBigint);
  const bool is_kept = type == "int" || type == "bigint" || type == "date" || type == "boolean";
  return is_kept && avro::WithoutNull(*field->type).logical <= avro::Logical::kDate ? type : "string";
}

/// All but its name and its way of reading.
hive::Table CommonPart(const Table& table, const avro::Type& record, const PartitionKeys& keys,
                       const CatalogOptions& options) {
  const std::string parquet = "org.apache.hadoop.hive.ql.io.parquet.";
  hive::Table common{.location = UriOf(table.path()),
                     .output_format = parquet + "MapredParquetOutputFormat",
                     .serde = parquet + "serde.ParquetHiveSerDe",
                     .serde_parameters = {{"serialization.format", "1"}, {"path", UriOf(table.path())}},
                     .parameters = {{"spark.sql.sources.provider", "hudi"}}};
  for (const avro::Field& field : record.fields) {
    if (std::ranges::contains(keys.names(), AsciiLower(field.name))) continue;
    common.columns.emplace_back(AsciiLower(field.name), hive::TypeName(*field.type, options.timestamps));
  }
  for (std::size_t key = 0; key < keys.names().size(); ++key) {
    common.partition_keys.emplace_back(keys.names()[key], KeyType(record, keys.ColumnOf(key)));
  }

  // Spark finds partitions by Hudi's own means, so it is told of the table's own.
  std::vector<std::string> columns;
  for (const PartitionField& field : table.layout.partition) {
    const int at = FindField(table.fields->fields(), field.column);
    if (at >= 0 && !std::ranges::contains(columns, table.fields->field(at)->name())) {
      columns.push_back(table.fields->field(at)->name());
    }
  }
  hive::SetSparkSchema(record, columns, common.parameters);
  return common;
}

std::vector<hive::Table> ViewsOf(hive::Table common, const Table& table, const CatalogOptions& options) {
  const Layout& layout = table.layout;
  // A name that levada made spells what Avro does not allow by its code, which nobody would want to type.
  const std::string directory(NameOf(table.path()));
  const std::string own = StoredName(directory) == layout.name ? directory : layout.name;
  const TableName source = layout.source.table.empty() ? TableName{"default", own} : layout.source;
  common.database = options.database ? AsciiLower(options.database->NameOf(source)) : "default";
  const std::string name = HiveName(options.table ? options.table->NameOf(source) : own);

  std::vector<hive::Table> views;
  const bool has_logs = layout.type == TableType::kMergeOnRead;
  const auto add = [&](std::string_view suffix, bool merges) {
    hive::Table& view = views.emplace_back(common);
    view.name = name + std::string(suffix);
    view.input_format = merges ? "org.apache.hudi.hadoop.realtime.HoodieParquetRealtimeInputFormat"
                               : "org.apache.hudi.hadoop.HoodieParquetInputFormat";
    view.serde_parameters["hoodie.query.as.ro.table"] = has_logs && !merges ? "true" : "false";
  };
  if (!has_logs || options.views != CatalogOptions::Views::kAll) {
    add("", has_logs && options.views == CatalogOptions::Views::kRealTime);
    return views;
  }
  add("", /*merges=*/options.ro_suffix);
  add("_rt", /*merges=*/true);
  if (options.ro_suffix) add("_ro", /*merges=*/false);
  return views;
}

}  // namespace

Result<CatalogEntry> CatalogEntry::Of(const Table& table, const CatalogOptions& options) {
  const Layout& layout = table.layout;
  const avro::TypePtr record = LEVADA_TRY(
      avro::ParseSchema(ToAvro(arrow::Schema(WithMetaColumns(*table.fields)), layout.name, nullptr)));
  const PartitionKeys keys = LEVADA_TRY(PartitionKeys::Of(layout, options));
  CatalogEntry entry{ViewsOf(CommonPart(table, *record, keys, options), table, options)};

  if (const std::vector<Event> commits = table.timeline.Commits(); !commits.empty()) {
    entry.commit["last_commit_time_sync"] = commits.back().time;
    if (!commits.back().completion.empty()) {
      entry.commit["last_commit_completion_time_sync"] = commits.back().completion;
    }
  }
  if (keys.names().empty()) return entry;

  // Before it has a partition, one of the depth that it will have shows whether the keys fit.
  LEVADA_TRY(keys.ValuesOf(fmt::to_string(fmt::join(std::vector(keys.depth(), 'x'), "/"))));
  std::set<std::string_view> paths;
  for (const auto& [id, group] : table.groups) {
    if (group.is_live()) paths.insert(group.partition);
  }
  for (const std::string_view path : paths) {
    entry.partitions[LEVADA_TRY(keys.ValuesOf(path))] = UriOf(Join(table.path(), path));
  }
  return entry;
}

}  // namespace levada::hudi
