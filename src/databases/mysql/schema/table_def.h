#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/table_schema.h"

namespace levada::mysql {

inline constexpr std::string_view kPrimaryKeyName = "PRIMARY";
inline constexpr std::string_view kBinaryCharset = "binary";
inline constexpr std::string_view kDefaultEngine = "innodb";
inline constexpr std::string_view kMemoryEngine = "memory";

/// A column's type as information_schema names it, with synonyms resolved. The string types are binary
/// (BINARY, VARBINARY, BLOB) when the column's character set is "binary".
enum class SqlType : std::uint8_t {
  kTinyInt,
  kSmallInt,
  kMediumInt,
  kInt,
  kBigInt,
  kFloat,
  kDouble,
  kDecimal,
  kBit,
  kYear,
  kDate,
  kTime,
  kDateTime,
  kTimestamp,
  kChar,
  kVarChar,
  kTinyText,
  kText,
  kMediumText,
  kLongText,
  kEnum,
  kSet,
  kJson,  ///< MySQL only. MariaDB's JSON is kLongText.
  kGeometry,
  kVector,
  kUuid,
  kInet4,
  kInet6,
};

struct ColumnDef {
  std::string name;
  SqlType type = SqlType::kInt;
  bool is_unsigned = false;
  bool nullable = true;
  /// Characters of a kChar or kVarChar, digits of a kDecimal, bits of a kBit, elements of a kVector.
  std::uint32_t length = 0;
  /// Digits after the point: always for decimals and times, and for floats declared with (M,D).
  std::optional<int> scale;
  /// For string types, kEnum and kSet, as Charset::name() spells it. Empty if it could not be known.
  std::string charset;
  std::vector<std::string> labels;  ///< In UTF-8.

  // These change no value, but consumers go by them. They are as SHOW CREATE TABLE has them, where known.
  std::uint32_t display_width = 0;  ///< Of an integer, a year or a float with a scale; 0 if none is shown.
  bool zerofill = false;
  std::string spatial_type;  ///< Such as "point"; empty for any geometry.

  bool operator==(const ColumnDef&) const = default;
};

/// A primary or unique key over columns.
struct KeyDef {
  std::string name;  ///< "PRIMARY" for the primary key.
  std::vector<std::string> columns;
  bool is_prefix = false;  ///< Indexes only the start of some column, or a hash, so gives no order.
  /// For each column, the characters of it that are indexed, or 0 for all. May be empty if all are 0.
  std::vector<std::uint32_t> prefix_lengths;

  bool operator==(const KeyDef&) const = default;
};

/// An index that gives rows no identity: one that is not unique, or that has an expression among its parts.
/// It is kept because it takes a name, which the server then does not give to an unnamed unique key.
struct IndexDef {
  /// The server drops an index that it made for a foreign key as soon as another one can serve that key.
  enum class Origin : std::uint8_t {
    kDeclared,
    kImplied,         ///< Made for a foreign key.
    kPerhapsImplied,  ///< It fits a foreign key, and information_schema does not say who made it.
    kPerhapsGone,     ///< It was kPerhapsImplied, and another index can serve.
  };

  std::string name;
  std::vector<std::string> columns;  ///< An expression is an empty name.
  Origin origin = Origin::kDeclared;
  std::vector<std::uint32_t> prefix_lengths;  ///< As in KeyDef.

  bool operator==(const IndexDef&) const = default;
};

/// What shapes a table's rows. `columns` holds all that a SELECT can name, invisible ones included.
struct TableDef {
  TableName name;
  std::vector<ColumnDef> columns;
  std::vector<KeyDef> unique_keys;       ///< The one that the server knows rows by comes first.
  std::vector<ForeignKey> foreign_keys;  ///< In order of name.
  std::string charset;                   ///< The default for new columns; empty if it could not be known.
  std::vector<IndexDef> other_indexes;
  /// In lower case. The log does not hold a session's default engine, so that is taken to be InnoDB.
  std::string engine{kDefaultEngine};

  /// The primary key, else a unique key with no nullable column, else null.
  [[nodiscard]] const KeyDef* RowKey() const;

  /// Finds a column as the server does, ignoring case.
  [[nodiscard]] std::optional<std::size_t> ColumnIndex(std::string_view column) const;

  /// Ignores what does not shape rows: `other_indexes`, `engine`, the order of keys and how they are stored.
  bool operator==(const TableDef& other) const;
};

/// Whether columns of this type have a character set.
bool HasCharset(SqlType type);

/// Whether it is one of the four sizes of TEXT or BLOB.
bool IsTextOrBlob(SqlType type);

/// The type's name in SQL, such as "varchar", for a column that is not binary; and the reverse.
std::string_view SqlTypeName(SqlType type);
std::optional<SqlType> SqlTypeNamed(std::string_view name);

using TableDefPtr = std::shared_ptr<const TableDef>;

/// The table as the rest of levada sees it: the same columns in the same order, keyed by RowKey.
SchemaPtr MakeSchema(const TableDef& table);

}  // namespace levada::mysql
