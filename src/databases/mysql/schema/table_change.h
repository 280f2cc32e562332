#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "databases/mysql/schema/table_def.h"

/// What CREATE TABLE and ALTER TABLE ask for, as written. Creating a table is changing an empty one.
namespace levada::mysql {

/// A column before its table has given it a character set, on which its type and labels may depend.
struct ColumnSpec {
  struct Label {
    std::string text;       ///< In UTF-8, unless `is_bytes`.
    bool is_bytes = false;  ///< It is in the column's character set, whichever that turns out to be.
  };

  ColumnDef column;  ///< With no labels, and with a character set only if it names one.
  std::vector<Label> labels;
  std::uint32_t text_length = 0;  ///< The n of TEXT(n) or BLOB(n).
};

/// ADD, CHANGE, MODIFY or RENAME COLUMN.
struct ColumnChange {
  std::string old_name;  ///< Empty if the column is added.
  ColumnSpec spec;
  bool only_renames = false;  ///< Of `spec`, only the name counts.
  bool conditional = false;   ///< IF EXISTS or IF NOT EXISTS.
  bool first = false;
  std::string after;
  bool has_default = false;  ///< Other than NULL.
  bool is_generated = false;
};

struct KeyPart {
  std::string column;               ///< Empty for an expression.
  std::uint32_t prefix_length = 0;  ///< In characters; 0 for the whole value.
};

struct KeySpec {
  enum class Kind : std::uint8_t { kPrimary, kUnique, kPlain };
  enum class Method : std::uint8_t { kDefault, kTree, kHash };

  Kind kind = Kind::kPlain;
  std::string name;  ///< Empty if the server is to choose.
  std::vector<KeyPart> parts;
  Method method = Method::kDefault;
  IndexDef::Origin origin = IndexDef::Origin::kDeclared;
  bool conditional = false;
};

struct ForeignKeySpec {
  ForeignKey key;          ///< Its name, its parent's database and its parent's columns may be empty.
  std::string index_name;  ///< From FOREIGN KEY name (...).
  bool conditional = false;
};

struct Removal {
  enum class Kind : std::uint8_t { kColumn, kIndex, kForeignKey, kConstraint };

  Kind kind = Kind::kColumn;
  std::string name;
  bool conditional = false;
};

struct IndexRename {
  std::string from;
  std::string to;
  bool conditional = false;
};

/// A character set that a statement names. DEFAULT stands for that of the database, or of the server.
struct CharsetChoice {
  bool is_default = false;
  std::string name;  ///< Empty if it names none.

  [[nodiscard]] bool chosen() const { return is_default || !name.empty(); }
};

/// Another table that a partition's rows move to or from.
struct PartitionPartner {
  enum class Role : std::uint8_t { kExchanged, kCreated, kAbsorbed };

  Role role = Role::kExchanged;
  TableName name;
};

struct TableChange {
  std::vector<ColumnChange> columns;
  std::vector<KeySpec> keys;  ///< Those that foreign keys imply too, in the statement's order.
  std::vector<ForeignKeySpec> foreign_keys;
  std::vector<Removal> removals;
  std::vector<IndexRename> renamed_indexes;
  CharsetChoice default_charset;
  CharsetChoice converted_charset;  ///< CONVERT TO CHARACTER SET.
  std::string engine;               ///< In lower case.
  std::optional<TableName> new_name;
  std::optional<PartitionPartner> partner;
  bool changes_rows = false;
  bool system_versioned = false;
  bool has_period = false;  ///< An application-time period of MariaDB, which changes columns and keys.
  bool is_sequence = false;

  // Only from CREATE TABLE.
  std::optional<TableName> like;
  bool has_query = false;  ///< A SELECT follows, which adds columns and rows.
};

}  // namespace levada::mysql
