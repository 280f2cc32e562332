#include "connectors/sql/trigger/mysql_catalog.h"

#include <algorithm>
#include <bit>
#include <cctype>

#include "connectors/sql/trigger/phrases.h"
#include "databases/mysql/describer.h"
#include "model/cascade.h"

namespace levada::sql::trigger {
namespace {

std::string Literal(std::string_view name) { return NameLiteral(Engine::kMySql, name); }

Result<std::vector<ForeignKey>> ReadActiveKeys(Session& session, const TableName& table) {
  const std::vector<TextRow> rules = LEVADA_TRY(session.Query(fmt::format(
      "SELECT constraint_name, delete_rule, update_rule FROM information_schema.referential_constraints"
      " WHERE constraint_schema = {} AND table_name = {} ORDER BY 1",
      Literal(table.database), Literal(table.table))));
  std::vector<ForeignKey> keys;
  for (const TextRow& rule : rules) {
    ForeignKey key{.name = rule[0].value_or(""),
                   .on_delete = ActionOfRule(rule[1].value_or("")),
                   .on_update = ActionOfRule(rule[2].value_or(""))};
    if (key.on_delete != ReferentialAction::kNone || key.on_update != ReferentialAction::kNone) {
      keys.push_back(std::move(key));
    }
  }
  if (keys.empty()) return keys;

  const std::vector<TextRow> parts = LEVADA_TRY(session.Query(
      fmt::format("SELECT constraint_name, column_name, referenced_table_schema, referenced_table_name,"
                  " referenced_column_name FROM information_schema.key_column_usage WHERE table_schema = {}"
                  " AND table_name = {} AND referenced_table_name IS NOT NULL ORDER BY ordinal_position",
                  Literal(table.database), Literal(table.table))));
  for (const TextRow& part : parts) {
    const auto key = std::ranges::find(keys, part[0].value_or(""), &ForeignKey::name);
    if (key == keys.end()) continue;
    key->columns.push_back(part[1].value_or(""));
    key->parent = {part[2].value_or(""), part[3].value_or("")};
    key->parent_columns.push_back(part[4].value_or(""));
  }
  std::erase_if(keys, [](const ForeignKey& key) { return key.columns.empty(); });
  return keys;
}

/// A name as it is spelled in those of files, unless it has a letter that has case and is not ASCII.
std::string AsFileName(std::string_view name) {
  std::string spelled;
  for (std::size_t i = 0; i < name.size();) {
    const auto lead = static_cast<unsigned char>(name[i++]);
    const int length = std::countl_one(lead);
    unsigned code = lead & (0x7FU >> length);
    for (int more = 1; more < length && i < name.size(); ++more) code = (code << 6) | (name[i++] & 0x3FU);
    spelled += std::isalnum(lead) != 0 || lead == '_' ? std::string(1, static_cast<char>(lead))
                                                      : fmt::format("@{:04x}", code);
  }
  return spelled;
}

/// Queries for the numbers of a table, of which the first that finds any is right.
Result<std::vector<std::string>> StorageQueries(Session& session, const TableName& table) {
  constexpr std::string_view kIsNamed =
      "CAST(SUBSTRING_INDEX(REPLACE(name, '#P#', '#p#'), '#p#', 1) AS BINARY) =";
  if (session.is_mariadb()) {
    return std::vector{fmt::format(
        "SELECT table_id FROM information_schema.innodb_sys_tables WHERE {} CONCAT("
        "CAST(CONVERT({} USING filename) AS BINARY), '/', CAST(CONVERT({} USING filename) AS BINARY))",
        kIsNamed, Literal(table.database), Literal(table.table))};
  }
  // MySQL does not offer that character set, but from version 8 a table's own tablespace has its plain name.
  const std::string file = Literal(AsFileName(table.database) + "/" + AsFileName(table.table));
  if (LEVADA_TRY(session.Execute("SELECT 1 FROM DUAL WHERE VERSION() LIKE '5.%'")) > 0) {
    return std::vector{
        fmt::format("SELECT table_id FROM information_schema.innodb_sys_tables WHERE {} {}", kIsNamed, file)};
  }
  constexpr std::string_view kSelect =
      "SELECT CONCAT(table_id /*!80029 , ' ', total_row_versions */) FROM information_schema.innodb_tables "
      "WHERE";
  return std::vector{
      fmt::format("{} {} {}", kSelect, kIsNamed, file),
      fmt::format("{} space IN (SELECT space FROM information_schema.innodb_tablespaces WHERE {} {})",
                  kSelect, kIsNamed, Literal(table.database + "/" + table.table))};
}

}  // namespace

Result<Lineage> ReadLineage(Session& session, const TableName& table) {
  Lineage lineage;
  for (std::vector<TableName> unread{table}; !unread.empty();) {
    const TableName child = unread.back();
    unread.pop_back();
    if (lineage.contains(child)) continue;
    lineage[child] = LEVADA_TRY(ReadActiveKeys(session, child));
    for (const ForeignKey& key : lineage[child]) unread.push_back(key.parent);
  }
  return lineage;
}

Result<std::vector<InstalledTrigger>> ReadTriggers(Session& session, const std::string& prefix,
                                                   const std::set<std::string>& databases) {
  std::vector<InstalledTrigger> triggers;
  // An old server opens every table unless it is asked for one database.
  for (const std::string& database : databases.empty() ? std::set<std::string>{""} : databases) {
    const std::vector<TextRow> rows = LEVADA_TRY(session.Query(fmt::format(
        "SELECT event_object_schema, event_object_table, trigger_name, created FROM "
        "information_schema.triggers"
        " WHERE LOCATE({}, trigger_name) = 1{}",
        Literal(prefix), database.empty() ? "" : " AND event_object_schema = " + Literal(database))));
    for (const TextRow& row : rows) {
      triggers.push_back(
          {{row[0].value_or(""), row[1].value_or("")}, row[2].value_or(""), row[3].value_or("")});
    }
  }
  return triggers;
}

Result<std::vector<std::string>> ReadStorageIds(Session& session, const TableName& table) {
  constexpr std::string_view kHint = "GRANT PROCESS ON *.*, without which a TRUNCATE cannot be noticed";
  for (const std::string& query : LEVADA_TRY(StorageQueries(session, table))) {
    Result<std::vector<TextRow>> rows = session.Query(query);
    if (!rows && rows.error().kind() == ErrorKind::kConfig) return std::move(rows).error().Hint(kHint);
    if (!rows) return std::move(rows).error();
    std::vector<std::string> ids;
    for (const TextRow& row : *rows) ids.push_back(row[0].value_or(""));
    if (!ids.empty()) return ids;
  }
  const std::vector<TextRow> other = LEVADA_TRY(session.Query(
      fmt::format("SELECT engine FROM information_schema.tables WHERE table_schema = {} AND table_name = {}",
                  Literal(table.database), Literal(table.table))));
  if (!other.empty() && other[0][0] != "InnoDB") {
    return Fail(ErrorKind::kConfig,
                "it is not an InnoDB table, so a rollback would undo its log and leave its rows")
        .Hint("convert it, `exclude` it, or use capture=diff");
  }
  // MariaDB shows an account that lacks the privilege no row.
  return Fail(ErrorKind::kConfig, "InnoDB does not list it").Hint(kHint);
}

Relation AsLogged(Relation table) {
  mysql::TableDef definition = static_cast<const mysql::TablePlan&>(*table.plan).table;
  for (mysql::ColumnDef& column : definition.columns) {
    if (column.type == mysql::SqlType::kTimestamp) column.type = mysql::SqlType::kDateTime;
  }
  table.plan = std::make_shared<const mysql::TablePlan>(std::move(definition));
  return table;
}

}  // namespace levada::sql::trigger
