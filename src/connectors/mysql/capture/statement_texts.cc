#include "connectors/mysql/capture/statement_texts.h"

#include <algorithm>

#include "connectors/mysql/capture/shadow_tables.h"
#include "databases/mysql/schema/written_tables.h"

namespace levada::mysql {
namespace {

Dialect DialectOf(unsigned collation, ServerVersion version, std::uint64_t sql_mode) {
  Dialect dialect{.version = version, .sql_mode = sql_mode};
  if (const Charset* charset = Charset::OfCollation(collation, version.mariadb)) dialect.charset = charset;
  dialect.literal_charset = dialect.charset;
  return dialect;
}

/// Whether it creates or drops a database that may have captured tables, or drops such a table. These are
/// logged even when they do nothing, and then have no effects to tell by.
bool CreatesOrDropsCaptured(TokenStream in, std::string_view database, const SchemaTracker& tracker) {
  const Catalog& catalog = tracker.catalog();
  if (in.Accept("DROP TABLE IF EXISTS")) {
    do {
      const Result<TableName> name = in.TakeTableName(database);
      if (name && tracker.IsCaptured(catalog.Fold(*name))) return true;
    } while (in.Accept(","));
    return false;
  }
  if (!in.AcceptAny({"CREATE OR REPLACE", "CREATE", "DROP"}) || !in.AcceptAny({"DATABASE", "SCHEMA"}))
    return false;
  in.AcceptAny({"IF NOT EXISTS", "IF EXISTS"});
  const Result<std::string> name = in.TakeName();
  return name && tracker.filter().Touches(catalog.Fold({.database = *name}).database);
}

bool MovesShadow(const TableEffect& effect, const TableFilter& filter) {
  return effect.kind == TableEffect::Kind::kRenamed &&
         (IsShadowOf(effect.old_name, effect.name) ||
          (IsShadowOf(effect.name, effect.old_name) && !filter.Names(effect.name)));
}

}  // namespace

std::optional<levada::Statement> DescribeDdl(const Statement& statement, const StatementEffects& effects,
                                             const SchemaTracker& tracker) {
  // CREATE TABLE ... SELECT may quote rows, if it was logged as a statement.
  if (!effects.written.empty() || effects.may_write_anything) return std::nullopt;
  levada::Statement described{effects.text, std::string(statement.database)};
  for (const TableEffect& effect : effects.tables) {
    if (MovesShadow(effect, tracker.filter())) return std::nullopt;
    described.tables.push_back(effect.name);
    if (effect.kind == TableEffect::Kind::kRenamed) described.tables.push_back(effect.old_name);
  }
  if (std::ranges::any_of(described.tables, [&](const TableName& name) { return tracker.IsCaptured(name); }))
    return described;

  const Dialect dialect = DialectOf(statement.client_collation, statement.version, statement.sql_mode);
  if (!CreatesOrDropsCaptured({statement.sql, dialect}, statement.database, tracker)) return std::nullopt;
  if (described.text.empty()) described.text = dialect.charset->ToUtf8(statement.sql);
  return described;
}

std::optional<levada::Statement> DescribeRowChange(const Record& record, ServerVersion version,
                                                   std::span<const TableName> mapped,
                                                   const SchemaTracker& tracker) {
  const Dialect dialect = DialectOf(record.flags, version, 0);
  TokenStream in(record.bytes, dialect);
  if (mapped.empty() || !AtRowChange(in)) return std::nullopt;
  const Result<std::vector<TableName>> written = WrittenTables(in, mapped.back().database, tracker.catalog());
  if (!written) return std::nullopt;

  levada::Statement described{.quotes_rows = true};
  for (const TableName& name : *written) {
    const std::size_t known = described.tables.size();
    for (const TableName& candidate : mapped) {
      if (candidate.table != name.table) continue;
      if (!tracker.IsCaptured(candidate)) return std::nullopt;
      described.tables.push_back(candidate);
    }
    if (described.tables.size() == known) return std::nullopt;  // It may be a view of any table.
  }
  described.text = dialect.charset->ToUtf8(record.bytes);
  return described;
}

}  // namespace levada::mysql
