#include "connectors/hudi/catalog/registrar.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/log.h"
#include "connectors/hudi/store/volume.h"

namespace levada::hudi {
namespace {

/// The partition keys that levada last wanted. Hudi's own sync may have given them other types.
const std::string kKeysParameter = "levada.partition.keys";

constexpr std::size_t kPartitionsPerCall = 500;

std::string FullName(const hive::Table& table) { return table.database + "." + table.name; }

std::string KeysText(const hive::Table& table, bool with_types) {
  std::vector<std::string> keys;
  keys.reserve(table.partition_keys.size());
  for (const hive::Column& key : table.partition_keys)
    keys.push_back(with_types ? key.name + " " + key.type : key.name);
  return fmt::format("({})", fmt::join(keys, ", "));
}

/// Less what Hadoop and its users spell in several ways: the scheme of S3, and the name node.
std::string PlainLocation(std::string_view uri) {
  if (uri.starts_with("file:")) uri.remove_prefix(5);
  const auto [store, path] = SplitPath(uri);
  const std::string_view bucket = store.starts_with("s3") ? store.substr(store.find(':')) : "";
  return fmt::format("{}{}{}", store.substr(0, 2), bucket, ResolvePath("/", std::string(path)));
}

/// Spark keeps the true location of its own tables among the serde's parameters.
bool LiesAt(const hive::Table& table, const std::string& location) {
  const auto path = table.serde_parameters.find("path");
  return PlainLocation(table.location) == PlainLocation(location) ||
         (path != table.serde_parameters.end() && PlainLocation(path->second) == PlainLocation(location));
}

/// What the metastore has under the view's name, if that is the same table.
Result<std::optional<hive::Table>> FindView(hive::Metastore& metastore, const hive::Table& view,
                                            bool creates_database) {
  std::optional<hive::Table> found = LEVADA_TRY(metastore.FindTable(view.database, view.name));
  if (!found) {
    if (creates_database || LEVADA_TRY(metastore.HasDatabase(view.database))) return found;
    return Fail(ErrorKind::kConfig, "the metastore has no database {}", view.database)
        .Hint("create it, or leave metastore_create_database on");
  }
  if (!LiesAt(*found, view.location)) {
    return Fail(ErrorKind::kConfig, "{} in the metastore is another table, at '{}'", FullName(view),
                found->location)
        .Hint("drop it there, or choose another name with metastore_database and metastore_table");
  }
  if (!found->parameters.contains(kKeysParameter) && KeysText(*found, false) != KeysText(view, false)) {
    return Fail(ErrorKind::kConfig, "{} in the metastore has the partition keys {}, not {}", FullName(view),
                KeysText(*found, false), KeysText(view, false))
        .Hint("name its keys with metastore_partition, or drop it there");
  }
  return found;
}

/// `view`, with the comments, parameters and all else that others have given `found`.
hive::Table Updated(hive::Table found, const hive::Table& view) {
  std::map<std::string, std::string> comments;
  for (hive::Column& column : found.columns) comments[column.name] = std::move(column.comment);
  found.columns = view.columns;
  for (hive::Column& column : found.columns) column.comment = comments[column.name];
  found.input_format = view.input_format;
  found.output_format = view.output_format;
  found.serde = view.serde;
  for (const auto& [key, value] : view.serde_parameters) found.serde_parameters[key] = value;
  std::erase_if(found.parameters,
                [](const auto& entry) { return entry.first.starts_with("spark.sql.sources.schema"); });
  for (const auto& [key, value] : view.parameters) found.parameters[key] = value;
  found.parameters[kKeysParameter] = KeysText(view, true);
  return found;
}

bool HasAll(const hive::Table& table, const hive::Parameters& some) {
  return std::ranges::includes(table.parameters, some);
}

/// Hive compares columns by their places, and by default refuses even a struct's new field. It does let
/// columns go from the end and come back, which keeps the partitions and the grants.
Result<void> ChangeColumns(hive::Metastore& metastore, hive::Table old, const hive::Table& table) {
  Result<void> changed = metastore.AlterTable(table, /*cascade=*/true);
  if (changed || changed.error().kind() != ErrorKind::kConfig) return changed;
  old.columns.erase(std::ranges::mismatch(old.columns, table.columns).in1, old.columns.end());
  LEVADA_TRY(metastore.AlterTable(old, /*cascade=*/false));
  return metastore.AlterTable(table, /*cascade=*/true);
}

/// One that the metastore will not have, such as for its length, does not keep out the others.
Result<void> AddPartitions(hive::Metastore& metastore, const hive::Table& table,
                           std::span<const hive::Partition> all) {
  Result<void> outcome;
  for (std::size_t at = 0; at < all.size(); at += kPartitionsPerCall) {
    const auto some = all.subspan(at, std::min(kPartitionsPerCall, all.size() - at));
    if (metastore.AddPartitions(table, some)) continue;
    for (const hive::Partition& one : some) {
      Result<void> added = metastore.AddPartitions(table, {&one, 1}).While("adding {}", one.location);
      if (!metastore.is_connected()) return added;
      if (outcome) outcome = std::move(added);
    }
  }
  return outcome;
}

}  // namespace

Result<void> CheckEntry(hive::Metastore& metastore, const CatalogEntry& entry, bool creates_database) {
  for (const hive::Table& view : entry.views) LEVADA_TRY(FindView(metastore, view, creates_database));
  return {};
}

Result<void> Registrar::Register(hive::Metastore& metastore, const CatalogEntry& entry) {
  Result<void> outcome;
  for (const hive::Table& view : entry.views) {
    Result<void> done = RegisterView(metastore, entry, view).While("registering {}", FullName(view));
    if (outcome) outcome = std::move(done);
  }
  return outcome;
}

Result<void> Registrar::RegisterView(hive::Metastore& metastore, const CatalogEntry& entry,
                                     const hive::Table& view) {
  auto known = known_.extract(FullName(view));  // A failure forgets it.
  std::optional<hive::Table> found = LEVADA_TRY(FindView(metastore, view, creates_database_));
  hive::Table table = Updated(found.value_or(view), view);

  const std::string& keys = table.parameters[kKeysParameter];
  if (found && found->parameters.try_emplace(kKeysParameter, keys).first->second != keys) {
    log::Info("registering {} anew, since Hive cannot change its partition keys to {}", FullName(view), keys);
    LEVADA_TRY(metastore.DropTable(*std::exchange(found, std::nullopt)));
    table.partition_keys = view.partition_keys;
  }
  if (!found) {
    if (!LEVADA_TRY(metastore.HasDatabase(view.database)))
      LEVADA_TRY(metastore.CreateDatabase(view.database));
    LEVADA_TRY(metastore.CreateTable(table));
    found = LEVADA_TRY(metastore.FindTable(view.database, view.name));  // With what the metastore adds.
    if (!found) return Fail(ErrorKind::kTransient, "it was dropped meanwhile");
    table = Updated(*found, view);
    known = {};
  } else if (table.columns != found->columns) {
    LEVADA_TRY(ChangeColumns(metastore, *found, table));
  }

  Known now{entry.commit};
  if (known && HasAll(table, known.mapped().commit)) {
    now.partitions = std::move(known.mapped().partitions);
  } else if (!table.partition_keys.empty()) {
    now.partitions = LEVADA_TRY(metastore.Partitions(table));
  }
  std::vector<hive::Partition> added;
  for (const auto& [values, location] : entry.partitions) {
    if (now.partitions.erase(values) == 0) added.emplace_back(values, location);
  }
  for (const hive::PartitionValues& gone : now.partitions) LEVADA_TRY(metastore.DropPartition(table, gone));
  LEVADA_TRY(AddPartitions(metastore, table, added));
  now.partitions = std::set(std::from_range, entry.partitions | std::views::keys);

  // Last, since Hudi's own sync goes on from the commit that this names.
  for (const auto& [key, value] : entry.commit) table.parameters[key] = value;
  if (table.parameters != found->parameters || table.input_format != found->input_format) {
    LEVADA_TRY(metastore.AlterTable(table, /*cascade=*/false));
  }
  known_[FullName(view)] = std::move(now);
  return {};
}

}  // namespace levada::hudi
