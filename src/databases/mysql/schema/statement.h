#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "databases/mysql/client/server_version.h"
#include "databases/mysql/schema/catalog.h"

namespace levada::mysql {

/// A statement from the binlog, with the session settings that give it its meaning.
struct Statement {
  std::string_view sql;       ///< As the client sent it.
  std::string_view database;  ///< The session's default; may be empty.
  ServerVersion version;
  std::uint64_t sql_mode = 0;
  unsigned client_collation = 0;  ///< Gives the character set of `sql`; 0 means UTF-8.
  unsigned server_collation = 0;  ///< Gives the default of a new database; 0 if not logged.
  std::optional<bool> explicit_defaults_for_timestamp;
  bool has_xid = false;  ///< MySQL 8 logged it with a DDL transaction id.
  bool foreign_key_checks = true;
  bool failed = false;  ///< It was logged with an error code, having done only part of its work.
  unsigned connection_collation = 0;  ///< Strings pass through its character set; 0 means the client's.
  std::uint32_t session = 0;          ///< The event's thread id, which temporary tables belong to.
};

/// What a statement did to one table.
struct TableEffect {
  enum class Kind : std::uint8_t {
    kCreated,  ///< It is certainly new, and empty unless rows follow in the log.
    kAltered,  ///< Also for a statement that changed nothing, or that may or may not have created it.
    kRenamed,  ///< From `old_name`. A RENAME of several tables gives each table's net move, all at once.
    kTruncated,
    kDropped,
  };

  Kind kind = Kind::kAltered;
  TableName name;
  TableName old_name;
  TableDefPtr before;  ///< Null if absent or uncertain.
  TableDefPtr after;   ///< Likewise.
  /// Whether its definition may differ from before. Told from the statement alone, so it is meaningful for an
  /// uncertain table too: false for a plain index, a comment, partitioning.
  bool reshapes = false;
  /// Rows came or went with no row events: partitions dropped, truncated or exchanged, a tablespace imported,
  /// ALTER IGNORE.
  bool changes_rows = false;
  bool changes_values = false;  ///< Existing rows may have been given values, as by a new column's default.
  std::vector<std::pair<std::string, std::string>> renamed_columns;  ///< Old name, new name.
};

struct StatementEffects {
  /// The statement in UTF-8, if it has any effect below. Never one that holds a password: those among a
  /// table's options are masked, and a statement that writes rows is cut at its first literal.
  std::string text;
  std::vector<TableEffect> tables;  ///< Includes, as altered, children whose foreign keys followed a parent.
  std::vector<std::string> altered_databases;  ///< Created, or given another default character set.
  std::vector<std::string> dropped_databases;  ///< Their known tables are in `tables` too.

  /// Tables or views whose rows it changed, having been logged as a statement and not as rows.
  std::vector<TableName> written;
  /// It is logged as a statement and may have written any table, as a call of a stored function may.
  bool may_write_anything = false;
};

/// Applies any logged statement to `catalog`. Never fails: a statement that concerns no table is passed over,
/// and one that is not understood makes the tables that it names uncertain.
StatementEffects ApplyStatement(const Statement& statement, Catalog& catalog);

/// The statements of a script such as mysqldump writes, applied in order; USE is followed. It is taken as the
/// truth, so IF NOT EXISTS creates. A table definition that is not understood is an error with its line.
Result<void> ApplyScript(std::string_view script, ServerVersion version, Catalog& catalog);

}  // namespace levada::mysql
