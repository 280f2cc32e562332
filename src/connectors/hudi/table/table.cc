#include "connectors/hudi/table/table.h"

#include <arrow/type.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/log.h"
#include "connectors/hudi/format/avro_schema.h"
#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/format/properties_file.h"
#include "connectors/hudi/format/table_config.h"

namespace levada::hudi {
namespace {

/// Empty if there is no table. Hudi's own writers leave only the backup for a moment.
Result<std::string> ReadPropertiesText(const Storage& storage, const std::string& table_path) {
  for (const char* name : {"/.hoodie/hoodie.properties", "/.hoodie/hoodie.properties.backup"}) {
    std::string text = LEVADA_TRY(storage.ReadIfThere(table_path + name)).value_or("");
    if (!text.empty()) return text;
  }
  return "";
}

/// Not in `hoodie.properties`, from which Spark drops unknown keys when it so much as attaches the table.
std::string LayoutPath(const std::string& table_path) {
  return fmt::format("{}/.hoodie/{}/layout.json", table_path, kOwnDirectory);
}

Result<Layout> ReadLayout(const Storage& storage, const std::string& path, const Properties& properties) {
  const std::optional<std::string> stored = LEVADA_TRY(storage.ReadIfThere(LayoutPath(path)));
  if (!stored) return ForeignLayout(properties);
  Layout layout = LEVADA_TRY(DecodeLayout(*stored));
  LEVADA_TRY(FollowProperties(properties, layout));
  return layout;
}

Error NoTable(const std::string& path) {
  return Fail(ErrorKind::kConfig, "there is no Hudi table at {}", path);
}

Result<void> RefuseIfAnyFile(const Table& table, std::string_view directory, std::string_view feature) {
  if (LEVADA_TRY(table.storage().ListTree(table.MetaPath(directory))).empty()) return {};
  return Fail(ErrorKind::kConfig, "it has {}, which levada does not support", feature);
}

}  // namespace

Result<std::unique_ptr<Table>> Table::Start(const Storage& storage, std::string path) {
  std::string text = LEVADA_TRY(ReadPropertiesText(storage, path));
  Properties stated = ParseProperties(text);
  Timeline loaded = LEVADA_TRY(Timeline::Load(storage, path + "/.hoodie", stated));
  std::unique_ptr<Table> table(new Table(storage, std::move(path), std::move(loaded)));
  if (!text.empty()) {
    table->layout = LEVADA_TRY(ReadLayout(storage, table->path_, stated).While("opening {}", table->path_));
    table->saved_layout_ = table->layout;
  } else if (!table->timeline.events().empty()) {
    return Fail(ErrorKind::kBadData, "{} has commits but no hoodie.properties", table->path_);
  }
  table->properties_text_ = std::move(text);
  table->properties_ = std::move(stated);
  return table;
}

Result<std::unique_ptr<Table>> Table::Open(const Storage& storage, std::string path, Terms terms) {
  LEVADA_TRY(Vet(storage, path, terms));
  LEVADA_TRY(storage.MakeDirectory(fmt::format("{}/.hoodie/{}", path, kScratchDirectory)));
  Storage::Lock lock = LEVADA_TRY(storage.TryLockTable(path));
  if (!lock) return Fail(ErrorKind::kFailed, "another levada is writing {}", path).Hint("stop it first");

  std::unique_ptr<Table> table = LEVADA_TRY(Start(storage, std::move(path)));
  table->lock_ = std::move(lock);
  table->terms_ = terms;
  LEVADA_TRY(table->RemoveMetadataTable());
  return table;
}

Result<std::unique_ptr<Table>> Table::OpenToRead(const Storage& storage, std::string path) {
  std::unique_ptr<Table> table = LEVADA_TRY(Glance(storage, std::move(path)));
  if (!table->exists()) return NoTable(table->path_);
  return table;
}

Result<std::unique_ptr<Table>> Table::Glance(const Storage& storage, std::string path) {
  std::unique_ptr<Table> table = LEVADA_TRY(Start(storage, std::move(path)));
  if (!table->exists()) return table;
  LEVADA_TRY(table->CheckReadable().While("opening {}", table->path_));
  LEVADA_TRY(table->Load());
  return table;
}

Result<std::unique_ptr<Table>> Table::Vet(const Storage& storage, std::string path, Terms terms) {
  std::unique_ptr<Table> table = LEVADA_TRY(Start(storage, std::move(path)));
  if (!table->exists()) return nullptr;
  table->terms_ = terms;
  if (table->layout.awaits_takeover()) LEVADA_TRY(table->Load());
  LEVADA_TRY(table->CheckWritable().While("opening {}", table->path_));
  return table->layout.awaits_takeover() ? std::move(table) : nullptr;
}

Result<Layout> Table::Peek(const Storage& storage, const std::string& path) {
  const std::string text = LEVADA_TRY(ReadPropertiesText(storage, path));
  if (text.empty()) return NoTable(path);
  return ReadLayout(storage, path, ParseProperties(text)).While("opening {}", path);
}

Result<Timeline> Table::ReadTimeline(const Storage& storage, const std::string& path) {
  const std::string text = LEVADA_TRY(ReadPropertiesText(storage, path));
  if (text.empty()) return NoTable(path);
  return Timeline::Load(storage, path + "/.hoodie", ParseProperties(text));
}

Result<void> Table::CheckReadable() const {
  return RefuseIfAnyFile(*this, ".schema", "a schema-on-read history");
}

Result<void> Table::CheckWritable() const {
  LEVADA_TRY(CheckReadable());
  LEVADA_TRY(hudi::CheckWritable(properties_));
  LEVADA_TRY(RefuseIfAnyFile(*this, ".bucket_index", "buckets by consistent hashing or by partition"));
  if (foreign_schema) LEVADA_TRY(hudi::CheckWritable(*foreign_schema));
  for (const Event& event : timeline.events()) {
    if (event.action != Action::kRestore || event.completed()) continue;
    return Fail(ErrorKind::kConfig, "it has another writer's unfinished restore at {}", event.time)
        .Hint("have that writer finish it");
  }
  const std::vector<std::string> indexes = ChosenIndexes(properties_);
  if (indexes.empty() || terms_.drops_indexes) return {};
  return Fail(ErrorKind::kConfig, "levada must remove its metadata table, and {} would be lost with it",
              fmt::join(indexes, " and "))
      .Hint("allow that with the sink's option drop_indexes=true");
}

Result<void> Table::Load() {
  LEVADA_TRY(LoadGroups());
  LEVADA_TRY(LoadCommits().While("opening {}", path_));
  if (!is_locked() || !fields) return {};
  if (foreign_schema) LEVADA_TRY(hudi::CheckWritable(*foreign_schema).While("opening {}", path_));
  // A crash may have come between a commit that changed the layout and the properties.
  return SaveProperties();
}

Result<void> Table::SaveProperties() {
  if (layout != saved_layout_ && !layout.awaits_takeover()) {
    LEVADA_TRY(storage_->Replace(LayoutPath(path_), EncodeLayout(layout)));
    saved_layout_ = layout;
  }
  if (layout.is_foreign) return {};
  Properties wanted = properties_;
  Describe(layout, wanted);
  if (!wanted.contains("hoodie.table.create.schema"))
    wanted["hoodie.table.create.schema"] = ToAvro(*fields, layout.name, nullptr);
  return WriteProperties(std::move(wanted));
}

Result<void> Table::WriteProperties(Properties wanted) {
  if (wanted == properties_) return {};
  properties_text_ = PrintProperties(wanted, properties_text_);
  properties_ = std::move(wanted);
  return storage_->Replace(MetaPath("hoodie.properties"), properties_text_);
}

/// Readers trust it, and would miss the files that levada adds.
Result<void> Table::RemoveMetadataTable() {
  const bool has_chosen = !ChosenIndexes(properties_).empty();
  Properties wanted = properties_;
  DenyMetadataTable(wanted);
  LEVADA_TRY(WriteProperties(std::move(wanted)));
  if (has_chosen) LEVADA_TRY(storage_->RemoveTree(MetaPath(".index_defs")));
  if (LEVADA_TRY(storage_->List(MetaPath("metadata"))).empty()) return {};
  log::Warn("removing the metadata table of {} and its indexes; Spark builds it again when it writes", path_);
  return storage_->RemoveTree(MetaPath("metadata"));
}

Result<void> Table::MakeReady() {
  std::string text = LEVADA_TRY(ReadPropertiesText(*storage_, path_));
  const Properties stated = ParseProperties(text);
  const bool is_rewritten = text != properties_text_;
  const bool is_changed =
      is_rewritten && (layout.is_foreign || !ChosenIndexes(stated).empty() ||
                       Stated(stated, "table.version") != Stated(properties_, "table.version"));
  if (is_changed ||
      LEVADA_TRY(Timeline::Load(*storage_, MetaPath(""), stated)).events() != timeline.events()) {
    return Fail(ErrorKind::kTransient, "another writer has changed {}", path_);
  }
  if (layout.is_foreign || (!is_rewritten && !timeline.Commits().empty())) return {};

  properties_text_ = std::move(text);
  properties_ = stated;
  if (is_rewritten) LEVADA_TRY(RemoveMetadataTable());
  LEVADA_TRY(SaveProperties());
  timeline = LEVADA_TRY(Timeline::Load(*storage_, MetaPath(""), properties_));
  return layout.version > 6 ? storage_->MakeDirectory(ArchiveDirectory()) : Result<void>();
}

FieldsPtr Table::FileFields() const {
  if (!layout.drops_partition_columns) return fields;
  arrow::FieldVector kept = fields->fields();
  std::erase_if(kept, [&](const auto& field) { return layout.IsDropped(field->name()); });
  return arrow::schema(std::move(kept));
}

std::string Table::AvroSchema(bool with_meta_columns) const {
  const FieldsPtr held = FileFields();
  return ToAvro(*(with_meta_columns ? arrow::schema(WithMetaColumns(*held)) : held), layout.name,
                foreign_schema);
}

std::string Table::ArchiveDirectory() const {
  const std::string_view stated =
      Stated(properties_, layout.version == 6 ? "archivelog.folder" : "timeline.history.path");
  const std::string_view usual = layout.version == 6 ? "archived" : "history";
  return Join(timeline.directory(), stated.empty() ? usual : stated);
}

Result<CommitMetadata> Table::ReadCommit(const Event& commit) const {
  return DecodeCommit(LEVADA_TRY(timeline.Read(commit)))
      .While("reading {}", Join(timeline.directory(), commit.FileName()));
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
