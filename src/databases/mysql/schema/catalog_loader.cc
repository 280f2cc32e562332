#include "databases/mysql/schema/catalog_loader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "databases/mysql/client/client_errors.h"
#include "databases/mysql/client/sql_text.h"
#include "databases/mysql/schema/table_survey.h"
#include "databases/mysql/text/charset.h"

namespace levada::mysql {
namespace {

constexpr auto kSystemDatabases =
    std::to_array<std::string_view>({"information_schema", "mysql", "performance_schema", "sys"});

/// Readies the session to describe tables, and returns an empty catalog for the server.
Result<Catalog> Begin(Connection& connection) {
  const bool can_hide_keys = connection.version().IsMySqlAtLeast(80030);
  const auto settings = LEVADA_TRY(connection.QueryRow(
      fmt::format("SELECT @@lower_case_table_names, {}",
                  can_hide_keys ? "@@SESSION.show_gipk_in_create_table_and_information_schema" : "1")));
  if (settings[1] == "0") {
    LEVADA_TRY(connection.Execute("SET SESSION show_gipk_in_create_table_and_information_schema = ON"));
  }
  return Catalog(settings[0] != "0");
}

/// Whether the account may read every table of `database`, and so sees them all. A server says that a table
/// does not exist only to an account that could read it, whichever grant or role allows that.
Result<bool> SeesAllOf(Connection& connection, std::string_view database) {
  auto probe = connection.Query("SELECT 1 FROM " + QuoteName(database, "levada expects no such table"));
  if (probe) return true;
  if (probe.error().kind() == ErrorKind::kTransient || probe.error().kind() == ErrorKind::kStopped) {
    return std::move(probe).error();
  }
  return connection.error_code() == kNoSuchDatabase || connection.error_code() == kNoSuchTable;
}

/// Whether MySQL's partial_revokes keeps some database from an account that may read all the others.
Result<bool> HasRevokedSelect(Connection& connection) {
  if (!connection.version().IsMySqlAtLeast(80016)) return false;
  return std::ranges::any_of(LEVADA_TRY(connection.Query("SHOW GRANTS")), [](const Connection::Row& row) {
    return row.at(0).starts_with("REVOKE SELECT");
  });
}

Result<void> LoadDatabases(Connection& connection, Catalog& catalog) {
  const bool sees_everything = LEVADA_TRY(SeesAllOf(connection, "levada expects no such database")) &&
                               !LEVADA_TRY(HasRevokedSelect(connection));
  if (sees_everything) catalog.SetComplete();
  for (const std::string_view database : kSystemDatabases) {
    catalog.DoubtDatabase(std::string(database), "it belongs to the server");
  }

  for (const Connection::Row& row : LEVADA_TRY(connection.Query(
           "SELECT schema_name, default_character_set_name FROM information_schema.schemata"))) {
    if (IsSystemDatabase(row[0])) continue;
    const std::string database = catalog.Fold({.database = row[0]}).database;
    catalog.AddDatabase(database, sees_everything || LEVADA_TRY(SeesAllOf(connection, row[0])));
    if (const Charset* charset = Charset::Named(row[1])) {
      catalog.SetDatabaseCharset(database, std::string(charset->name()));
    }
  }
  return {};
}

}  // namespace

Result<Catalog> LoadCatalog(Connection& connection) {
  Catalog catalog = LEVADA_TRY(Begin(connection));
  LEVADA_TRY(LoadDatabases(connection, catalog).While("listing the databases"));

  LEVADA_TRY(
      SurveyTables(connection, kSystemDatabases, catalog).While("reading the definitions of the tables"));
  return catalog;
}

Result<Catalog::Entry> LoadTable(Connection& connection, const TableName& table) {
  Catalog catalog = LEVADA_TRY(Begin(connection));
  const TableName name = catalog.Fold(table);
  LEVADA_TRY(SurveyTable(connection, name, catalog));
  return catalog.Lookup(name);
}

bool IsSystemDatabase(std::string_view database) {
  return std::ranges::contains(kSystemDatabases, database) ||
         EqualsIgnoringCase(database, "information_schema");
}

}  // namespace levada::mysql
