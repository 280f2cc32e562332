#include "databases/privileges.h"

#include <fmt/ranges.h>

#include <array>
#include <utility>

namespace levada::sql {
namespace {

struct Spelling {
  std::string_view name;
  fmt::string_view mysql_use;  ///< A statement that needs it.
};

constexpr auto kSpellings = std::to_array<Spelling>({{"SELECT", "SELECT 1 FROM {}"},
                                                     {"INSERT", "INSERT INTO {} () VALUES ()"},
                                                     {"UPDATE", "UPDATE {} SET levada_probe = 1"},
                                                     {"DELETE", "DELETE FROM {}"},
                                                     {"CREATE", "CREATE TABLE {} (levada_probe INT)"},
                                                     {"TRIGGER", "DO 0"}});

const Spelling& SpellingOf(Privilege privilege) { return kSpellings.at(std::to_underlying(privilege)); }

/// The server checks a statement as it prepares it, with all roles and wildcards, and before it looks for the
/// table.
Result<bool> HoldsInMySql(Session& session, const TableName& table, Privilege privilege) {
  const std::string name = QuoteName(Engine::kMySql, table);
  const std::string use = fmt::vformat(SpellingOf(privilege).mysql_use, fmt::make_format_args(name));
  LEVADA_TRY(session.Execute("SET @levada_probe = " + LEVADA_TRY(QuoteText(Engine::kMySql, use))));
  Result<std::uint64_t> prepared = session.Execute("PREPARE levada_probe FROM @levada_probe");
  if (!prepared && prepared.error().kind() == ErrorKind::kTransient) return std::move(prepared).error();
  return prepared || prepared.error().kind() != ErrorKind::kConfig;
}

/// Whoever makes a table holds all privileges on it.
Result<bool> HoldsInPostgres(Session& session, const TableName& table, Privilege privilege) {
  const auto literal = [](const std::string& name) { return QuoteText(Engine::kPostgres, name); };
  const std::string question =
      privilege == Privilege::kCreate
          ? fmt::format(
                "coalesce(has_schema_privilege(to_regnamespace({}), 'CREATE'),"
                " has_database_privilege(current_database(), 'CREATE'))",
                LEVADA_TRY(literal(QuoteName(Engine::kPostgres, table.database))))
          : fmt::format("has_table_privilege(to_regclass({}), '{}')",
                        LEVADA_TRY(literal(QuoteName(Engine::kPostgres, table))), SpellingOf(privilege).name);
  return LEVADA_TRY(session.Query(fmt::format("SELECT 1 WHERE NOT {}", question))).empty();
}

}  // namespace

Result<void> CheckPrivileges(Session& session, const TableName& table,
                             std::initializer_list<Privilege> privileges) {
  const Engine engine = session.engine();
  if (engine == Engine::kSqlite) return {};
  const auto holds = engine == Engine::kMySql ? HoldsInMySql : HoldsInPostgres;
  std::vector<std::string_view> missing;
  std::string object = QuoteName(engine, table);
  for (const Privilege privilege : privileges) {
    if (LEVADA_TRY(holds(session, table, privilege))) continue;
    missing.push_back(SpellingOf(privilege).name);
    if (privilege != Privilege::kCreate) continue;
    const std::string database = QuoteName(engine, table.database);
    object = engine == Engine::kMySql ? database + ".*" : "SCHEMA " + database;
  }
  if (missing.empty()) return {};
  return Fail(ErrorKind::kConfig, "the account lacks {} on {}", fmt::join(missing, ", "), object)
      .Hint("GRANT {} ON {} TO {}", fmt::join(missing, ", "), object, LEVADA_TRY(QuoteAccount(session)));
}

Result<std::string> QuoteAccount(Session& session) {
  const Engine engine = session.engine();
  const std::string user = LEVADA_TRY(session.Query("SELECT CURRENT_USER")).at(0).at(0).value_or("");
  const std::size_t at = engine == Engine::kMySql ? user.rfind('@') : std::string::npos;
  const std::string host = at == std::string::npos ? "" : "@" + QuoteName(engine, user.substr(at + 1));
  return QuoteName(engine, user.substr(0, at)) + host;
}

}  // namespace levada::sql
