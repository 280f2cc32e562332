#include "connectors/hudi/write/wanted_layout.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>

#include "base/log.h"
#include "base/strings.h"
#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/format/merge_rule.h"
#include "connectors/hudi/write/time_pattern.h"

namespace levada::hudi {
namespace {

using Names = std::vector<std::string>;

/// Gives `name` the case that it has among `names`. False if it is not there.
bool Respell(std::string& name, const Names& names) {
  const auto found =
      std::ranges::find_if(names, [&](const auto& each) { return EqualsIgnoringCase(each, name); });
  if (found != names.end()) {
    name = *found;
    return true;
  }
  const std::string dot = StoredName(".");
  std::string column = name.substr(0, name.find(dot));
  if (column == name || !Respell(column, names)) return false;
  for (std::size_t at = name.find(dot); at != std::string::npos; at = name.find(dot))
    name.replace(at, dot.size(), ".");
  return true;
}

/// Gives each pattern a column of text, since Spark misreads a column that Hudi's timestamp generator uses.
/// Among several fields it can tell the values apart only if each has one directory.
std::vector<PartitionField> WithTimeColumns(const std::vector<PartitionField>& asked) {
  std::vector<PartitionField> fields;
  for (const PartitionField& field : asked) {
    if (field.time_pattern.empty()) {
      fields.push_back(field);
      continue;
    }
    std::string stem = field.column;
    std::ranges::replace(stem, '.', '_');
    const Names patterns =
        asked.size() == 1 ? Names{field.time_pattern} : SplitTimePattern(field.time_pattern);
    for (const std::string& pattern : patterns) {
      std::string name = fmt::format("{}__{}", stem, FinestUnit(pattern));
      if (std::ranges::contains(fields, name, &PartitionField::column)) name += std::to_string(fields.size());
      fields.emplace_back(std::move(name), pattern, field.column);
    }
  }
  return fields;
}

Layout NewLayout(const Table& table, Settings settings, bool are_records) {
  if (!are_records) {
    settings.ordering.clear();
    settings.global_keys = true;
  }
  Layout layout = AskedLayout(settings);
  if (layout.name.empty()) layout.name = NameOfTableAt(table.path());
  layout.mirrors = !are_records;
  return layout;
}

/// A partition may leave its pattern to another writer's table.
bool Agree(const std::vector<PartitionField>& asked, const Layout& layout) {
  if (WithTimeColumns(asked) == layout.partition) return true;
  return std::ranges::equal(
      asked, layout.partition, [&](const PartitionField& field, const PartitionField& own) {
        return field == own ||
               (layout.is_foreign && field.column == own.column && field.time_pattern.empty());
      });
}

/// The first option that is set and that `layout` contradicts.
std::string_view Contradicted(const Layout& layout, const Settings& settings) {
  const Settings unset;
  const auto differs = [](const auto& asked, const auto& usual, const auto& own) {
    return asked != usual && asked != own;
  };
  // A mirror's partition columns may have come, or been renamed, since it was made.
  const bool checks_partition = !settings.partition.empty() && (!layout.mirrors || settings.is_one_table);
  const bool checks_ordering = !layout.mirrors && ImpliedOrdering(layout.payload, layout.version).empty();
  const bool has_marker = std::tie(settings.delete_column, settings.delete_value) ==
                          std::tie(layout.delete_column, layout.delete_value);
  const std::initializer_list<std::pair<std::string_view, bool>> options = {
      {"type", differs(settings.type, unset.type, layout.type)},
      {"key", differs(settings.key, unset.key, layout.key)},
      {"payload", differs(settings.payload, unset.payload, layout.payload)},
      {"ordering", checks_ordering && differs(settings.ordering, unset.ordering, layout.ordering)},
      {"delete_marker", !settings.delete_column.empty() && !has_marker},
      {"partition", checks_partition && !Agree(settings.partition, layout)},
      {"time_unit", differs(settings.times.unit, unset.times.unit, layout.times.unit)},
      {"time_formats", differs(settings.times.formats, unset.times.formats, layout.times.formats)},
      {"time_input_zone",
       differs(settings.times.input_zone, unset.times.input_zone, layout.times.input_zone)},
      {"time_zone", differs(settings.times.zone, unset.times.zone, layout.times.zone)},
      {"hive_style", settings.hive_style && !layout.hive_style},
      {"url_encode",
       !layout.partition.empty() && differs(settings.url_encode, unset.url_encode, layout.url_encode)},
      {"drop_partition_columns", settings.drop_partition_columns && !layout.drops_partition_columns},
      {"buckets", !layout.key.empty() && differs(settings.buckets, unset.buckets, layout.buckets)},
      {"bucket_key", differs(settings.bucket_key, unset.bucket_key, layout.bucket_key)},
      {"global_keys", settings.global_keys && !layout.global}};
  const auto* found = std::ranges::find(options, true, &std::pair<std::string_view, bool>::second);
  return found == options.end() ? "" : found->first;
}

Result<void> FollowSource(Layout& layout, const Settings& settings, const TableSchema& source,
                          Names columns) {
  if (settings.operation != Operation::kUpsert || settings.drop_duplicates || settings.payload ||
      !settings.delete_column.empty() || settings.drop_partition_columns) {
    return Fail(ErrorKind::kConfig,
                "`operation`, `payload`, `delete_marker`, `drop_duplicates` and `drop_partition_columns` "
                "are for records, and {} sends changes",
                source.name)
        .Hint("take them as records with mirror=false");
  }
  if (layout.source != TableName() && layout.source != source.name && !layout.source_dropped) {
    return Fail(ErrorKind::kConfig, "both {} and {} would be written to it", layout.source, source.name)
        .Hint("put {{table}} and {{database}} in the path, or merge the tables with a route");
  }
  if (settings.key.empty()) {
    layout.key.clear();
    for (const std::size_t column : source.key) layout.key.push_back(columns[column]);
  }
  if (layout.key.empty()) layout.buckets = 0;
  layout.source = source.name;
  layout.source_dropped = false;
  layout.source_columns = std::move(columns);
  layout.foreign_keys = source.foreign_keys;
  return {};
}

}  // namespace

std::string NameOfTableAt(const std::string& path) { return StoredName(NameOf(path)); }

Layout AskedLayout(const Settings& settings) {
  Layout layout{
      .name = settings.table_name,
      .database = settings.database_name,
      .version = settings.table_version,
      .type = settings.type.value_or(TableType::kCopyOnWrite),
      .key = settings.key,
      .generator = settings.key_generator,
      .spelling = {.prints_timestamps = settings.prints_timestamps},
      .global = settings.global_keys,
      .buckets = settings.buckets,
      .bucket_key = settings.bucket_key,
      .payload =
          settings.payload.value_or(settings.ordering.empty() ? Payload::kOverwrite : Payload::kEventTime),
      .delete_column = settings.delete_column,
      .delete_value = settings.delete_value,
      .partition = settings.key_generator == KeyGenerator::kAuto ? WithTimeColumns(settings.partition)
                                                                 : settings.partition,
      .times = settings.times,
      .hive_style = settings.hive_style,
      .url_encode = settings.url_encode.value_or(true),
      .drops_partition_columns = settings.drop_partition_columns};
  layout.ordering = ImpliedOrdering(layout.payload, layout.version);
  if (layout.ordering.empty()) layout.ordering = settings.ordering;
  // Hudi 0.15, which reads version 6, leaves the name out.
  const bool is_usual = settings.key_generator == KeyGenerator::kComplex;
  layout.spelling.names_one_field = GeneratorOf(layout) == KeyGenerator::kComplex &&
                                    (layout.version == 9 || settings.key_names.value_or(is_usual));
  return layout;
}

Settings Respelled(Settings settings, const Names& columns) {
  for (Names* names : {&settings.key, &settings.bucket_key, &settings.ordering}) {
    for (std::string& name : *names) Respell(name, columns);
  }
  Respell(settings.delete_column, columns);
  bool has_partition = true;
  for (PartitionField& field : settings.partition)
    has_partition = Respell(field.column, columns) && has_partition;
  if (!has_partition && !settings.is_one_table) settings.partition.clear();
  return settings;
}

Result<void> CheckAgreement(const Layout& layout, const Settings& settings) {
  const std::string_view option = Contradicted(layout, settings);
  if (option.empty()) return {};
  return Fail(ErrorKind::kConfig, "it was made with another `{}`", option)
      .Hint("leave the option out, or write to a new table");
}

Result<void> CheckForRecords(const Layout& layout, const Settings& settings) {
  const auto refuse = [](std::string_view why) { return Fail(ErrorKind::kConfig, "{}", why); };
  const bool is_ordered =
      !layout.is_foreign && (!layout.ordering.empty() || layout.payload != Payload::kOverwrite);
  const bool needs_key = settings.operation == Operation::kDelete || settings.drop_duplicates ||
                         settings.combine_inserts || is_ordered || !layout.delete_column.empty() ||
                         layout.buckets != 0 || layout.global;
  if (needs_key && layout.key.empty()) {
    return refuse(
        "deleting, ordering, payloads, buckets, global_keys, combine_inserts and drop_duplicates need a "
        "`key`");
  }
  if (layout.ordering.size() > 1 && layout.version < 9)
    return refuse("several ordering columns need table_version=9");
  if (settings.operation == Operation::kDeletePartition && layout.partition.empty()) {
    return refuse("operation=delete_partition needs a table that has partitions");
  }
  if (layout.global && !layout.partition.empty() && MergeRule::Of(layout).gaps != Gaps::kNone) {
    return refuse(
        "with global_keys, levada cannot fill in a partial record that moves its row to another partition");
  }
  const auto is_plain = [](const PartitionField& field) {
    return field.time_pattern.empty() && !field.column.contains('.');
  };
  if (layout.drops_partition_columns && !std::ranges::all_of(layout.partition, is_plain)) {
    return refuse("a partition column that has a pattern, or lies in a struct, cannot be dropped");
  }
  const auto is_in_key = [&](const std::string& name) { return std::ranges::contains(layout.key, name); };
  return std::ranges::all_of(layout.bucket_key, is_in_key) ? Result<void>()
                                                           : refuse("`bucket_key` must be part of `key`");
}

Result<Layout> WantedLayout(const Table& table, Layout current, const Settings& settings,
                            const TableSchema& source, bool are_records) {
  Names columns;
  for (const Column& column : source.columns) columns.push_back(StoredName(column.name));
  const Settings asked = Respelled(settings, columns);

  if (!table.fields && !current.is_foreign) {
    current = NewLayout(table, asked, are_records);
    std::string usual = asked.usual_ordering;
    if (are_records && current.ordering.empty() && !current.key.empty() && Respell(usual, columns))
      current.ordering = {usual};
    if (asked.partition.size() < settings.partition.size()) {
      log::Warn("{} lacks a column that `partition` names, so its table has no partitions", source.name);
    }
    if (!are_records && !settings.ordering.empty()) {
      log::Warn("the changes of {} apply in their own order, and `ordering` is not used", source.name);
    }
  } else if (current.mirrors == are_records) {
    return Fail(ErrorKind::kConfig, "it cannot hold both records and a database's changes")
        .Hint("write to a new table, or take changes as records with mirror=false");
  } else {
    LEVADA_TRY(CheckAgreement(current, asked));
  }
  LEVADA_TRY(are_records ? CheckForRecords(current, asked) : FollowSource(current, asked, source, columns));
  return current;
}

Result<void> CheckColumns(const Layout& layout, const arrow::FieldVector& fields) {
  const auto check = [&](std::string_view option, const std::string& name, auto suits) -> Result<void> {
    const TypePtr type = TypeAt(fields, name);
    if (!type) return Fail(ErrorKind::kConfig, "`{}` names '{}', and there is no such column", option, name);
    if (suits(*type)) return {};
    return Fail(ErrorKind::kConfig, "`{}` cannot use '{}', which is {}", option, name, type->ToString());
  };
  const auto is_flat = [](const arrow::DataType& type) { return !arrow::is_nested(type.id()); };
  for (const std::string& name : layout.key) LEVADA_TRY(check("key", name, is_flat));
  for (const PartitionField& field : layout.partition) LEVADA_TRY(check("partition", field.input(), is_flat));
  for (const std::string& name : layout.ordering) LEVADA_TRY(check("ordering", name, RankBytes));
  return {};
}

}  // namespace levada::hudi
