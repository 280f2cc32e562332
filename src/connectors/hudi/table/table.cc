#include "connectors/hudi/table/table.h"

#include <algorithm>
#include <ranges>

#include "base/log.h"
#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/format/properties_file.h"

namespace levada::hudi {
namespace {

const std::string kMetadataPartitions = "hoodie.table.metadata.partitions";

/// Empty if there is no table. Hudi's own writers leave only the backup for a moment.
Result<std::string> ReadPropertiesText(const Storage& storage, const std::string& table_path) {
  for (const char* name : {"/.hoodie/hoodie.properties", "/.hoodie/hoodie.properties.backup"}) {
    if (auto text = LEVADA_TRY(storage.ReadIfThere(table_path + name))) return *std::move(text);
  }
  return "";
}

/// Not in `hoodie.properties`, from which Spark drops unknown keys when it so much as attaches the table.
std::string LayoutPath(const std::string& table_path) {
  return fmt::format("{}/.hoodie/{}/layout.json", table_path, kOwnDirectory);
}

Result<void> CheckVersion(std::string_view properties, const std::string& path) {
  const std::string version = ParseProperties(properties)["hoodie.table.version"];
  if (version == "6") return {};
  return Fail(ErrorKind::kConfig, "{} has table version {}, and levada writes only version 6", path, version)
      .Hint("Hudi 1.x upgrades a table when it writes, unless hoodie.write.auto.upgrade=false");
}

}  // namespace

Result<std::unique_ptr<Table>> Table::Open(const Storage& storage, std::string path) {
  // Nothing is added to a table that is then refused.
  if (!LEVADA_TRY(ReadPropertiesText(storage, path)).empty()) LEVADA_TRY(Peek(storage, path));

  const std::string meta = path + "/.hoodie";
  LEVADA_TRY(storage.MakeDirectory(Join(meta, kScratchDirectory)));
  Storage::Lock lock = LEVADA_TRY(storage.TryLockTable(path));
  if (!lock) return Fail(ErrorKind::kFailed, "another levada is writing {}", path).Hint("stop it first");

  Timeline timeline = LEVADA_TRY(Timeline::Load(storage, meta));
  std::unique_ptr<Table> table(new Table(storage, std::move(path), std::move(lock), std::move(timeline)));
  table->properties_text_ = LEVADA_TRY(ReadPropertiesText(storage, table->path_));
  if (!table->properties_text_.empty()) {
    table->saved_layout_ = table->layout = LEVADA_TRY(Peek(storage, table->path_));
  } else if (!table->timeline.events().empty()) {
    return Fail(ErrorKind::kBadData, "{} has commits but no hoodie.properties", table->path_);
  }
  return table;
}

Result<Layout> Table::Peek(const Storage& storage, const std::string& path) {
  const std::string properties = LEVADA_TRY(ReadPropertiesText(storage, path));
  if (properties.empty()) return Fail(ErrorKind::kConfig, "there is no Hudi table at {}", path);
  LEVADA_TRY(CheckVersion(properties, path));
  if (!LEVADA_TRY(storage.Exists(LayoutPath(path)))) {
    return Fail(ErrorKind::kConfig, "{} is a table that levada did not make, and it cannot take one over",
                path);
  }
  return DecodeLayout(LEVADA_TRY(storage.Read(LayoutPath(path)))).While("reading {}", path);
}

Result<void> Table::Load() {
  LEVADA_TRY(LoadGroups());
  LEVADA_TRY(LoadCommits());
  // A crash may have come between a commit that changed the layout and the properties.
  return fields ? SaveProperties() : Result<void>();
}

Result<void> Table::LoadGroups() {
  Listing listing = LEVADA_TRY(Listing::Of(*storage_, path_));
  partitions = std::move(listing.partitions);
  groups.clear();
  std::map<std::pair<std::string, std::string>, GroupId> by_name;
  for (const auto& [partition, name, bytes] : listing.files) {
    if (!timeline.IsCommitted(name.time)) continue;
    GroupId& id = by_name[{partition, name.file_id}];
    if (id == 0) id = AddGroup(partition, name.file_id);
    groups[id].Add(name, bytes);
  }
  for (const Event& commit : timeline.Commits()) {
    if (commit.action != Action::kReplaceCommit) continue;
    const CommitMetadata metadata = LEVADA_TRY(ReadCommit(commit));
    for (const auto& [partition, file_ids] : metadata.replaced) {
      for (const std::string& file_id : file_ids) {
        const auto found = by_name.find({partition, file_id});
        if (found != by_name.end()) groups[found->second].replaced_at = commit.time;
      }
    }
  }

  for (const auto& [id, group] : groups) {
    const auto is_own = [](const std::string& log) { return FileName::Parse(log)->is_own(); };
    if (group.is_live() && !std::ranges::all_of(group.slices.back().logs, is_own)) {
      return Fail(ErrorKind::kConfig, "{} has log files of another writer, which levada does not read", path_)
          .Hint("have that writer compact the table");
    }
  }
  return {};
}

Result<void> Table::LoadCommits() {
  fields = nullptr;
  carried.clear();
  for (const Event& commit : timeline.Commits() | std::views::reverse) {
    CommitMetadata metadata = LEVADA_TRY(ReadCommit(commit));
    if (bytes_per_row == 0) bytes_per_row = BytesPerRow(metadata.files, 0);
    if (const std::string& schema = metadata.extra["schema"]; !fields && !schema.empty()) {
      fields = LEVADA_TRY(FromAvro(schema).While("reading the schema of {}", path_));
    }
    if (metadata.extra.contains(kLayoutKey)) {
      layout = LEVADA_TRY(DecodeLayout(metadata.extra[kLayoutKey]).While("reading {}", path_));
      carried = std::move(metadata.extra);
      break;
    }
  }
  return {};
}

Result<void> Table::SaveProperties() {
  if (layout != saved_layout_) LEVADA_TRY(storage_->Replace(LayoutPath(path_), EncodeLayout(layout)));
  saved_layout_ = layout;

  const Properties before = ParseProperties(properties_text_);
  Properties after = before;
  Describe(layout, after);
  after.try_emplace("hoodie.table.create.schema", ToAvro(*fields, layout.name));
  // Readers trust the metadata table, and would miss the files that levada adds.
  for (const std::string& key : {kMetadataPartitions, kMetadataPartitions + ".inflight"}) {
    if (after.contains(key)) after[key].clear();
  }
  if (after != before) {
    properties_text_ = PrintProperties(after, properties_text_);
    LEVADA_TRY(storage_->Replace(MetaPath("hoodie.properties"), properties_text_));
  }
  if (LEVADA_TRY(storage_->Exists(MetaPath("metadata")))) {
    log::Warn("removing the metadata table of {} and its indexes; Spark builds it again when it writes",
              path_);
    LEVADA_TRY(storage_->RemoveTree(MetaPath("metadata")));
  }
  return {};
}

Result<void> Table::MakeReady() {
  if (LEVADA_TRY(Timeline::Load(*storage_, MetaPath(""))).events() != timeline.events()) {
    return Fail(ErrorKind::kTransient, "another writer has changed {}", path_);
  }
  std::string properties = LEVADA_TRY(ReadPropertiesText(*storage_, path_));
  if (properties == properties_text_ && !timeline.Commits().empty()) return {};
  if (!properties.empty()) LEVADA_TRY(CheckVersion(properties, path_));
  properties_text_ = std::move(properties);
  return SaveProperties();
}

Result<CommitMetadata> Table::ReadCommit(const Event& commit) const {
  return DecodeCommit(LEVADA_TRY(timeline.Read(commit))).While("reading {}", MetaPath(commit.FileName()));
}

GroupId Table::AddGroup(std::string partition, std::string file_id) {
  groups[++last_group_] = {std::move(partition), std::move(file_id)};
  return last_group_;
}

double BytesPerRow(const std::vector<WriteStat>& files, double otherwise) {
  constexpr std::uint64_t kLeastRows = 500;  // In fewer, the footer counts for too much.
  double rows = 0;
  double bytes = 0;
  for (const WriteStat& file : files) {
    if (file.rows < kLeastRows || file.file.starts_with('.')) continue;
    rows += static_cast<double>(file.rows);
    bytes += static_cast<double>(file.bytes);
  }
  return rows > 0 ? bytes / rows : otherwise;
}

}  // namespace levada::hudi
