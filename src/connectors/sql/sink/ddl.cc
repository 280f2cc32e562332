#include "connectors/sql/sink/ddl.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/log.h"
#include "connectors/sql/sink/mapping.h"
#include "connectors/sql/sink/tenure.h"
#include "model/checkpoint.h"

namespace levada::sql {
namespace {

Result<void> Run(Session& session, const std::string& statement) {
  log::Debug("{}", statement);
  LEVADA_TRY(session.Execute(statement));
  return {};
}

/// Only a key is NOT NULL, so that no later change of the source's needs the table's rows to change.
std::string Definition(const Server& server, const DesignedColumn& column) {
  const std::string_view nullability = column.is_key ? " NOT NULL" : " NULL";
  return fmt::format("{} {}{}{}", server.Name(column.name), column.type.sql, column.attributes,
                     server.is_sqlite() ? "" : nullability);
}

/// The columns of an index, in brackets. MySQL indexes only a prefix of those that are too long.
std::string Parts(const Server& server, const Design& design, const Names& names, bool is_whole) {
  constexpr std::size_t kLongestPrefix = 191;
  const std::size_t prefix = std::min(kLongestPrefix, kMySqlIndexBytes / 4 / names.size());
  Names parts;
  for (const std::string& name : names) {
    const Type& type = design.Find(name)->type;
    const bool is_cut =
        server.is_mysql() && !is_whole && type.is_string() && (type.length == 0 || type.length > prefix);
    parts.push_back(server.Name(name) + (is_cut ? fmt::format("({})", prefix) : ""));
  }
  return fmt::format("({})", fmt::join(parts, ", "));
}

std::string KeyClause(const Server& server, const Design& design) {
  const std::string parts = Parts(server, design, design.key, design.is_key_unique);
  return design.is_key_unique ? "PRIMARY KEY " + parts : fmt::format("KEY {} {}", kKeyIndex, parts);
}

/// The time keeps it apart from one that a table or its columns had under their old names.
std::string NewIndexName(const TableName& table, const Names& columns) {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return std::string(kReferenceIndex) +
         Blob::Make(fmt::format("{} {} {}", table, columns, now))->hash.substr(0, 12);
}

std::string MySqlIndexClause(const Server& server, const TableName& table, const Design& design,
                             const Names& columns) {
  return fmt::format("KEY {} {}", NewIndexName(table, columns), Parts(server, design, columns, false));
}

Result<void> CreateIndexes(Session& session, const Server& server, const TableName& table,
                           const Design& design, const std::vector<Names>& indexes) {
  for (const Names& columns : indexes) {
    LEVADA_TRY(Run(session, fmt::format("CREATE INDEX {} ON {} {}", NewIndexName(table, columns),
                                        server.Name(table), Parts(server, design, columns, false))));
  }
  return {};
}

const DesignedColumn* Retyped(const Alteration& alteration, const std::string& name) {
  const auto found = std::ranges::find(alteration.retyped, name, &DesignedColumn::name);
  return found == alteration.retyped.end() ? nullptr : &*found;
}

const std::string& NameAfter(const Alteration& alteration, const std::string& name) {
  const auto renamed = std::ranges::find(alteration.renamed, name, &Renames::value_type::first);
  return renamed == alteration.renamed.end() ? name : renamed->second;
}

/// Where the type ends in MySQL's definition of a column, which begins with it.
std::size_t EndOfType(std::string_view definition) {
  bool is_quoted = false;
  std::size_t end = 0;
  for (; end < definition.size() && (is_quoted || definition[end] != ' '); ++end)
    is_quoted ^= definition[end] == '\'';
  for (const std::string_view word : {" unsigned", " zerofill"})
    end += definition.substr(end).starts_with(word) ? word.size() : 0;
  return end;
}

/// A column's definition, less its name, keeping what it can of the default, comment and all else in `table`.
Result<std::string> Redefinition(const Server& server, std::string_view table, const Target& target,
                                 std::size_t column, const Alteration& alteration) {
  const Column& actual = target.columns()[column];
  const std::string start = "\n  " + server.Name(actual.name) + " ";
  const std::size_t at = table.find(start);
  if (at == std::string_view::npos)
    return Fail(ErrorKind::kFailed, "SHOW CREATE TABLE lacks the column '{}'", actual.name);
  std::string definition(
      table.substr(at + start.size(), table.find('\n', at + start.size()) - at - start.size()));
  if (definition.ends_with(',')) definition.pop_back();

  const std::string& name = NameAfter(alteration, actual.name);
  if (const DesignedColumn* wanted = Retyped(alteration, name)) {
    const Type& type = target.types[column];
    const bool is_alike = !wanted->is_key || !wanted->type.is_string();
    const bool keeps_rest = is_alike && type.kind != Type::Kind::kDateTime &&
                            (type.name == wanted->type.name ||
                             (type.kind == Type::Kind::kInteger && wanted->type.kind == type.kind));
    const std::string nullability = actual.nullable && !wanted->is_key ? " NULL" : " NOT NULL";
    definition = wanted->type.sql +
                 (keeps_rest ? definition.substr(EndOfType(definition)) : wanted->attributes + nullability);
  }
  if (std::ranges::contains(alteration.relaxed, name)) {
    for (const auto& [from, to] :
         {std::pair<std::string_view, std::string_view>(" NOT NULL", " NULL"), {" AUTO_INCREMENT", ""}}) {
      if (const std::size_t place = definition.find(from, EndOfType(definition)); place != std::string::npos)
        definition.replace(place, from.size(), to);
    }
  }
  return definition;
}

Result<void> AlterMySql(Session& session, const Server& server, const Target& target, const Design& design,
                        const Alteration& alteration) {
  const TableName& table = target.relation.schema->name;
  const std::string definition = LEVADA_TRY(MySqlDefinition(session, table));
  const auto is_retyped = [&](std::size_t column) {
    return Retyped(alteration, NameAfter(alteration, target.columns()[column].name)) != nullptr;
  };
  Names clauses;
  for (const TargetIndex& index : target.indexes) {
    const bool is_key = index.is_primary || index.name == kKeyIndex;
    if (is_key ? alteration.rekeys
               : index.name.starts_with(kReferenceIndex) && std::ranges::any_of(index.columns, is_retyped))
      clauses.push_back("DROP INDEX " + server.Name(index.name));
  }
  for (std::size_t column = 0; column < target.columns().size(); ++column) {
    const std::string& old_name = target.columns()[column].name;
    const std::string& name = NameAfter(alteration, old_name);
    if (std::ranges::contains(alteration.dropped, old_name)) {
      clauses.push_back("DROP COLUMN " + server.Name(old_name));
    } else if (name != old_name || is_retyped(column) || std::ranges::contains(alteration.relaxed, name)) {
      const std::string rest = LEVADA_TRY(Redefinition(server, definition, target, column, alteration));
      clauses.push_back(
          fmt::format("CHANGE COLUMN {} {} {}", server.Name(old_name), server.Name(name), rest));
    }
  }
  for (const DesignedColumn& column : alteration.added)
    clauses.push_back("ADD COLUMN " + Definition(server, column));
  if (alteration.rekeys && !design.key.empty()) clauses.push_back("ADD " + KeyClause(server, design));
  for (const Names& columns : alteration.indexed)
    clauses.push_back("ADD " + MySqlIndexClause(server, table, design, columns));
  return Run(session, fmt::format("ALTER TABLE {} {}", server.Name(table), fmt::join(clauses, ", ")));
}

constexpr std::string_view kGone = "levada_gone_";

/// The clauses that drop, rename and add columns one at a time. Names may be swapped, so each takes two
/// steps. With `postpones_drops`, a dropped column is only given a name that begins with kGone.
Names ColumnClauses(const Server& server, const Alteration& alteration, bool postpones_drops) {
  Names clauses;
  for (const std::string& name : alteration.dropped) {
    clauses.push_back(postpones_drops
                          ? fmt::format("RENAME COLUMN {} TO {}{}", server.Name(name), kGone, clauses.size())
                          : "DROP COLUMN " + server.Name(name));
  }
  for (std::size_t i = 0; i < alteration.renamed.size(); ++i)
    clauses.push_back(
        fmt::format("RENAME COLUMN {} TO levada_renamed_{}", server.Name(alteration.renamed[i].first), i));
  for (std::size_t i = 0; i < alteration.renamed.size(); ++i)
    clauses.push_back(
        fmt::format("RENAME COLUMN levada_renamed_{} TO {}", i, server.Name(alteration.renamed[i].second)));
  for (const DesignedColumn& column : alteration.added)
    clauses.push_back("ADD COLUMN " + Definition(server, column));
  return clauses;
}

Names PostgresClauses(const Server& server, const Target& target, const Design& design,
                      const Alteration& alteration) {
  Names clauses;
  for (const TargetIndex& index : target.indexes) {
    if (index.is_primary && alteration.rekeys)
      clauses.push_back("DROP CONSTRAINT " + server.Name(index.name));
  }
  clauses.append_range(ColumnClauses(server, alteration, /*postpones_drops=*/false));
  for (const DesignedColumn& column : alteration.retyped) {
    clauses.push_back(fmt::format("ALTER COLUMN {} TYPE {}{}", server.Name(column.name), column.type.sql,
                                  alteration.has_no_rows ? " USING NULL" : ""));
  }
  for (const std::string& name : alteration.relaxed)
    clauses.push_back(fmt::format("ALTER COLUMN {} DROP NOT NULL", server.Name(name)));
  if (alteration.rekeys && !design.key.empty()) clauses.push_back("ADD " + KeyClause(server, design));
  return clauses;
}

/// SQLite changes a type or a key only by making the table anew. Its indexes and triggers are made again.
Result<void> Rebuild(Session& session, const Server& server, const TableName& name, const Design& design,
                     const Alteration& alteration) {
  const std::string text = LEVADA_TRY(QuoteText(server.engine, name.table));
  Names names;
  Names definitions;
  for (const TextRow& column : LEVADA_TRY(
           session.Query(fmt::format("SELECT name, type, dflt_value FROM pragma_table_info({})", text)))) {
    if (column[0]->starts_with(kGone)) continue;
    const DesignedColumn* wanted = Retyped(alteration, *column[0]);
    names.push_back(server.Name(*column[0]));
    definitions.push_back(fmt::format("{} {}{}", names.back(),
                                      wanted ? wanted->type.sql : column[1].value_or(""),
                                      column[2] ? " DEFAULT (" + *column[2] + ")" : ""));
  }
  if (!design.key.empty()) definitions.push_back(KeyClause(server, design));
  const std::vector<TextRow> dependents =
      LEVADA_TRY(session.Query(fmt::format("SELECT sql FROM sqlite_master WHERE tbl_name = {} COLLATE NOCASE "
                                           "AND type != 'table' AND instr(sql, '{}') = 0",
                                           text, kGone)));

  const std::string table = server.Name(name);
  Names statements{fmt::format("CREATE TABLE levada_rebuilt ({})", fmt::join(definitions, ", ")),
                   fmt::format("INSERT INTO levada_rebuilt SELECT {} FROM {}", fmt::join(names, ", "), table),
                   "DROP TABLE " + table,
                   "PRAGMA legacy_alter_table = ON",  // Or a view of the table would stop the renaming.
                   "ALTER TABLE levada_rebuilt RENAME TO " + table,
                   "PRAGMA legacy_alter_table = OFF"};
  for (const TextRow& dependent : dependents) statements.push_back(*dependent[0]);
  for (const std::string& statement : statements) LEVADA_TRY(Run(session, statement));
  return {};
}

Result<void> CheckName(const Server& server, const TableName& name) {
  if (!server.is_postgres() || std::max(name.database.size(), name.table.size()) <= kLongestPostgresName)
    return {};
  return Fail(ErrorKind::kConfig, "PostgreSQL would cut the name {}", name)
      .Hint("route the table to one of at most {} bytes", kLongestPostgresName);
}

}  // namespace

Result<void> CreateTable(Session& session, const Server& server, const TableName& name,
                         const Design& design) {
  LEVADA_TRY(CheckName(server, name));
  Names clauses;
  for (const DesignedColumn& column : design.columns) {
    if (!column.is_untyped) clauses.push_back(Definition(server, column));
  }
  if (clauses.empty()) clauses.push_back(Definition(server, design.columns.front()));
  if (!design.key.empty()) clauses.push_back(KeyClause(server, design));
  if (!server.is_mysql()) {
    LEVADA_TRY(
        Run(session, fmt::format("CREATE TABLE {} ({})", server.Name(name), fmt::join(clauses, ", "))));
    return CreateIndexes(session, server, name, design, design.references);
  }
  for (const Names& columns : design.references)
    clauses.push_back(MySqlIndexClause(server, name, design, columns));
  return Run(
      session,
      fmt::format("CREATE TABLE IF NOT EXISTS {} ({}) ENGINE = InnoDB CHARACTER SET utf8mb4 COMMENT '{}'",
                  server.Name(name), fmt::join(clauses, ", "), kMySqlMark));
}

Result<void> AlterTable(Session& session, const Server& server, const Target& target, const Design& design,
                        const Alteration& alteration, bool is_made) {
  if (server.is_mysql()) return AlterMySql(session, server, target, design, alteration);
  const TableName& name = target.relation.schema->name;
  const bool rebuilds = server.is_sqlite() && is_made &&
                        (alteration.rekeys || !alteration.retyped.empty() || !alteration.dropped.empty());
  for (const std::string& clause : server.is_sqlite() ? ColumnClauses(server, alteration, rebuilds)
                                                      : PostgresClauses(server, target, design, alteration)) {
    LEVADA_TRY(Run(session, fmt::format("ALTER TABLE {} {}", server.Name(name), clause)));
  }
  if (rebuilds) LEVADA_TRY(Rebuild(session, server, name, design, alteration));
  return CreateIndexes(session, server, name, design, alteration.indexed);
}

Result<void> MoveTable(Session& session, const Server& server, const TableName& from, const TableName& to) {
  LEVADA_TRY(CheckName(server, to));
  LEVADA_TRY(MakeDatabase(session, to.database));
  if (server.is_mysql())
    return Run(session, fmt::format("RENAME TABLE {} TO {}", server.Name(from), server.Name(to)));
  const auto rename = [&](const TableName& table, std::string_view name) {
    return Run(session, fmt::format("ALTER TABLE {} RENAME TO {}", server.Name(table), server.Name(name)));
  };
  if (server.is_sqlite() || from.database == to.database) return rename(from, to.table);
  const TableName moving{from.database, "levada_moving"};
  LEVADA_TRY(rename(from, moving.table));
  LEVADA_TRY(Run(session,
                 fmt::format("ALTER TABLE {} SET SCHEMA {}", server.Name(moving), server.Name(to.database))));
  return rename({to.database, moving.table}, to.table);
}

}  // namespace levada::sql
