#include <algorithm>
#include <ranges>

#include "base/percent_text.h"
#include "connectors/hudi/table/merge.h"

namespace levada::hudi {
namespace {

void AddPartitionValues(const Layout& layout, std::string_view path, Layers& layers) {
  for (const PartitionField& field : layout.partition) {
    std::string_view value = &field == &layout.partition.back() ? path : path.substr(0, path.find('/'));
    path.remove_prefix(std::min(path.size(), value.size() + 1));
    if (layout.hive_style) value.remove_prefix(std::min(value.size(), field.column.size() + 1));
    layers.constants.emplace_back(field.column,
                                  layout.url_encode ? PercentDecoded(value) : std::string(value));
    if (value == kDefaultPartition) layers.constants.back().second.reset();
  }
}

/// The newest base file for which `takes` holds, and all the logs since for which it does.
Layers Gather(const Table& table, const FileGroup& group, const Visible& takes) {
  Layers layers = Layers::Empty(table);
  if (table.layout.drops_partition_columns) AddPartitionValues(table.layout, group.partition, layers);
  const auto has_base = [&](const Slice& slice) { return !slice.base_file.empty() && takes(slice.time); };
  auto first = std::ranges::find_last_if(group.slices, has_base).begin();
  if (first == group.slices.end()) {
    first = group.slices.begin();
  } else {
    layers.base_path = table.PathOf(group.partition, first->base_file);
  }

  // There Hudi appends to the newest log, whoever began it.
  const bool is_appendable = table.layout.version == 6 && table.path().starts_with("hdfs:");
  for (const Slice& slice : std::ranges::subrange(first, group.slices.end())) {
    layers.log_bytes += slice.log_bytes;
    for (const std::string& log : slice.logs) {
      const FileName name = *FileName::Parse(log);
      if (table.layout.version > 6 && !takes(name.time)) continue;
      layers.log_paths.push_back(table.PathOf(group.partition, log));
      if ((!name.is_own_log() || is_appendable) && !layers.rule) {
        layers.rule = std::make_shared<const MergeRule>(MergeRule::Of(table.layout, table.fields));
      }
    }
  }
  return layers;
}

}  // namespace

Layers Layers::Empty(const Table& table) {
  MergeRule own = MergeRule::Of(table.layout, table.fields);
  if (own.gaps == Gaps::kNone) return {};
  return {.rule = std::make_shared<const MergeRule>(std::move(own))};
}

Layers Layers::Committed(const Table& table, const FileGroup& group) {
  Layers layers = Gather(table, group, [](std::string_view) { return true; });
  // In version 6 only a block says whose it is. The table's owner knows that its own are all committed.
  const bool may_be_dead = table.layout.version == 6 && (layers.rule || !table.is_locked());
  if (may_be_dead && !layers.log_paths.empty()) layers.visible = table.timeline.Committed();
  return layers;
}

Layers Layers::AsOf(const Table& table, const FileGroup& group, const Visible& visible) {
  if (!group.replaced_at.empty() && visible(group.replaced_at)) return {};
  Layers layers = Gather(table, group, visible);
  if (table.layout.version == 6) layers.visible = visible;
  return layers;
}

}  // namespace levada::hudi
