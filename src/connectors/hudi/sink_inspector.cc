#include "connectors/hudi/sink_inspector.h"

#include <arrow/type.h>

#include "connectors/hudi/catalog/registrar.h"
#include "connectors/hudi/table/lake.h"
#include "connectors/hudi/write/streamer_position.h"
#include "connectors/hudi/write/takeover.h"
#include "connectors/hudi/write/wanted_layout.h"

namespace levada::hudi {
namespace {

constexpr std::chrono::seconds kMetastorePatience{10};

class HudiSinkInspector final : public SinkInspector {
 public:
  HudiSinkInspector(const Storage& storage, const Location& location, const Settings& settings,
                    const CatalogOptions& catalog)
      : storage_(storage), location_(location), settings_(settings), catalog_(catalog) {}

  std::vector<Finding> Check() override {
    std::vector<Finding> findings{{"store", CheckStore()}};
    std::vector<std::unique_ptr<Table>> tables;
    if (findings.back().outcome) {
      Result<std::string> found = CheckTables(tables);
      const bool takes_over = std::ranges::any_of(
          tables, [](const std::unique_ptr<Table>& table) { return table->layout.awaits_takeover(); });
      findings.push_back({location_.is_one_table() ? "table" : "tables", std::move(found), takes_over});
    }
    if (catalog_.address) findings.push_back({"metastore", CheckMetastore(tables)});
    return findings;
  }

  Result<std::optional<Checkpoint>> Peek() override {
    Result<Journal> opened = Journal::OpenToRead(storage_, location_.journal());
    // The intent also says which commits stand, so no reset can do without it.
    if (!opened && opened.error().kind() == ErrorKind::kBadData)
      return std::move(opened).error().As(ErrorKind::kFailed);
    const Journal journal = LEVADA_TRY(std::move(opened));
    std::optional<Checkpoint> own = LEVADA_TRY(Lake::Peek(storage_, journal));
    if (!location_.is_one_table()) return own;
    const std::unique_ptr<Table> table = LEVADA_TRY(Table::Glance(storage_, location_.PathOf({})));
    // A commit that is decided and not yet published has the newest mark, which agrees with the journal.
    const Event* newest = table->timeline.WriteAt(journal.intent().time);
    if (newest != nullptr && !newest->completed()) table->mark.reset();
    return StartOf(*table, std::move(own), settings_);
  }

 private:
  [[nodiscard]] Result<std::string> CheckStore() const {
    if (IsLocal(location_.root())) return CheckWritableDirectory(location_.root());
    LEVADA_TRY(storage_.List(location_.journal()));
    return location_.root() + " can be read; writing is not tried";
  }

  /// Adds those that exist to `tables`.
  Result<std::string> CheckTables(std::vector<std::unique_ptr<Table>>& tables) const {
    if (location_.is_one_table()) {
      std::unique_ptr<Table> table = LEVADA_TRY(CheckTable(location_.PathOf({})));
      if (!table->exists()) return "it will be made";
      const Layout& layout = tables.emplace_back(std::move(table))->layout;
      return fmt::format(
          "{}, version {}{}", layout.type == TableType::kCopyOnWrite ? "copy-on-write" : "merge-on-read",
          layout.version, layout.awaits_takeover() ? "; it is another writer's, and will be taken over" : "");
    }
    const Journal journal = LEVADA_TRY(Journal::OpenToRead(storage_, location_.journal()));
    for (const auto& [key, time] : journal.intent().tables) {
      std::unique_ptr<Table> table = LEVADA_TRY(CheckTable(ResolvePath(journal.directory(), key)));
      if (table->exists()) tables.push_back(std::move(table));
    }
    return tables.empty() ? "they will be made" : fmt::format("{} so far", tables.size());
  }

  [[nodiscard]] Result<std::unique_ptr<Table>> CheckTable(const std::string& path) const {
    if (std::unique_ptr<Table> foreign = LEVADA_TRY(Table::Vet(storage_, path, settings_.terms))) {
      LEVADA_TRY(LayoutForTakeover(*foreign, settings_).While("taking over {}", path));
      return foreign;
    }
    std::unique_ptr<Table> table = LEVADA_TRY(Table::Glance(storage_, path));
    if (!table->fields) return table;
    FollowChoices(*table, settings_);
    LEVADA_TRY(CheckAgreement(table->layout, Respelled(settings_, table->fields->field_names()))
                   .While("opening {}", path));
    return table;
  }

  [[nodiscard]] Result<std::string> CheckMetastore(const std::vector<std::unique_ptr<Table>>& tables) const {
    hive::Metastore metastore = LEVADA_TRY(hive::Metastore::Connect(*catalog_.address, kMetastorePatience));
    for (const std::unique_ptr<Table>& table : tables) {
      if (!table->fields) continue;
      const CatalogEntry entry =
          LEVADA_TRY(CatalogEntry::Of(*table, catalog_).While("registering {}", table->path()));
      LEVADA_TRY(CheckEntry(metastore, entry, catalog_.creates_database));
    }
    return "it answers";
  }

  const Storage& storage_;
  const Location& location_;
  const Settings& settings_;
  const CatalogOptions& catalog_;
};

}  // namespace

std::unique_ptr<SinkInspector> InspectSink(const Storage& storage, const Location& location,
                                           const Settings& settings, const CatalogOptions& catalog) {
  return std::make_unique<HudiSinkInspector>(storage, location, settings, catalog);
}

}  // namespace levada::hudi
