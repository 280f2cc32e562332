#include "connectors/sql/kept/kept_tables.h"

#include <algorithm>

#include "connectors/sql/diff/table_scan.h"
#include "connectors/sql/sink/mapping.h"

namespace levada::sql {
namespace {

/// The foreign keys of `target` that hold after each of the sink's statements, with their parents and with
/// the columns that feed them. Only PostgreSQL has any.
Result<std::vector<ForeignKey>> CheckedKeys(Session& session, const TableSchema& target,
                                            const TableSchema& fed, const Mapping& mapping) {
  std::vector<ForeignKey> keys;
  if (session.engine() != Engine::kPostgres) return keys;
  const std::string query = fmt::format(
      "SELECT k.oid, n.nspname, p.relname, a.attname FROM pg_constraint k "
      "JOIN pg_class p ON p.oid = k.confrelid JOIN pg_namespace n ON n.oid = p.relnamespace "
      "JOIN pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = ANY (k.conkey) "
      "WHERE k.conrelid = {}::regclass AND NOT (k.condeferrable AND k.confdeltype = 'a') ORDER BY 1",
      LEVADA_TRY(QuoteText(Engine::kPostgres, QuoteName(Engine::kPostgres, target.name))));
  for (const TextRow& row : LEVADA_TRY(session.Query(query))) {
    if (keys.empty() || keys.back().name != row[0])
      keys.push_back({.name = *row[0], .parent = {*row[1], *row[2]}});
    const auto place = std::ranges::find(mapping.columns, ColumnNamed(target, *row[3]));
    if (place != mapping.columns.end())
      keys.back().columns.push_back(fed.columns[place - mapping.columns.begin()].name);
  }
  return keys;
}

class TargetTables final : public KeptTables {
 public:
  TargetTables(std::shared_ptr<const Database> database, SinkSettings settings)
      : database_(std::move(database)), settings_(std::move(settings)) {}

  [[nodiscard]] Result<std::string> PlaceOf(const TableName& table) const override {
    return format_as(settings_.TargetOf(table));
  }

  Result<KeptTable> Open(const SchemaPtr& fed, const std::stop_token& stop) override {
    KeptTable table{.keeps_deleted = settings_.on_delete == OnDelete::kIgnore};
    for (const std::size_t column : LEVADA_TRY(settings_.KeyOf(*fed)))
      table.key.push_back(fed->columns[column].name);
    const std::shared_ptr<Session> session = LEVADA_TRY(database_->Connect(stop));
    const std::optional<Relation> target = LEVADA_TRY(session->Describe(settings_.TargetOf(fed->name)));
    if (!target) return table;

    const Mapping mapping = LEVADA_TRY(Mapping::Of(settings_, *fed, *target));
    std::vector<std::size_t> read;
    std::vector<Column> columns;
    for (std::size_t index = 0; index < fed->columns.size(); ++index) {
      const std::string& name = fed->columns[index].name;
      const std::optional<std::size_t> place = mapping.columns[index];
      if (mapping.is_kept_on_update[index] || settings_.TargetColumn(name).empty() ||
          (place && target->facts[*place].is_generated)) {
        table.unfollowed.push_back(name);
      }
      if (!place) continue;
      read.push_back(*place);
      columns.emplace_back(target->schema->columns[*place]).name = name;
    }
    if (read.empty()) {
      return Fail(ErrorKind::kConfig, "it has none of the columns of {}", fed->name)
          .Hint("say in `columns` what it calls them");
    }
    table.schema = TableSchema::Make(target->schema->name, std::move(columns), {},
                                     LEVADA_TRY(CheckedKeys(*session, *target->schema, *fed, mapping)));
    table.scan = [schema = table.schema,
                  scan = ScanOf(session, LEVADA_TRY(session->Narrow(*target, read)), mapping.scope)](
                     std::size_t bytes, const RowsTaker& take) {
      return scan(bytes, [&](TableRows rows) {
        rows.schema = schema;  // The same columns by the source's names. Arrow's own names are never read.
        return take(std::move(rows));
      });
    };
    return table;
  }

 private:
  std::shared_ptr<const Database> database_;
  SinkSettings settings_;
};

}  // namespace

std::unique_ptr<KeptTables> MakeKeptTables(std::shared_ptr<const Database> database,
                                           const SinkSettings& settings) {
  return std::make_unique<TargetTables>(std::move(database), settings);
}

}  // namespace levada::sql
