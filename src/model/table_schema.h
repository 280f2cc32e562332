#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace arrow {
class Schema;
struct ArrayData;
}  // namespace arrow

namespace levada {

struct TableName {
  std::string database;
  std::string table;

  auto operator<=>(const TableName&) const = default;
};

/// "database.table", for messages. Lets fmt print a TableName.
inline std::string format_as(const TableName& name) { return name.database + "." + name.table; }

/// What a column's values mean. The comments give the Arrow type where the name does not.
enum class ValueType : std::uint8_t {
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat,
  kDouble,
  kDecimal,    ///< decimal64 up to 18 digits, decimal128 up to 38, else decimal256.
  kBit,        ///< uint64.
  kYear,       ///< int16.
  kDate,       ///< date32.
  kTime,       ///< duration in microseconds, since it may be negative or longer than a day.
  kDateTime,   ///< timestamp in microseconds, with no zone: a reading of a wall clock.
  kTimestamp,  ///< timestamp in microseconds, UTC: an instant.
  kEnum,       ///< dictionary<uint16, utf8>. The index is the ordinal; 0 is the invalid value, "".
  kSet,        ///< utf8: the labels, joined by commas.
  kText,       ///< utf8.
  kJson,       ///< utf8: one valid JSON document on one line.
  kBytes,      ///< binary.
  kGeometry,   ///< binary: a 4-byte SRID, then WKB.
  kVector,     ///< binary: little-endian floats.
};

struct Column {
  std::string name;
  ValueType type = ValueType::kText;
  bool nullable = true;
  int precision = 0;         ///< Digits of a decimal; bits of a kBit.
  std::optional<int> scale;  ///< Digits after the point of a decimal or time, and of a float that fixes them.
  std::vector<std::string> labels;  ///< Of a kEnum or kSet.
  std::string source_type;          ///< As the source spells it, such as "varchar(40)".
  bool is_body = false;             ///< It holds a record's own bytes: see model/records.h.

  bool operator==(const Column&) const = default;
};

/// What a database does to child rows when their parent is deleted or its key changes.
enum class ReferentialAction : std::uint8_t { kNone, kCascade, kSetNull };

struct ForeignKey {
  std::string name;
  std::vector<std::string> columns;
  TableName parent;
  std::vector<std::string> parent_columns;
  ReferentialAction on_delete = ReferentialAction::kNone;
  ReferentialAction on_update = ReferentialAction::kNone;

  bool operator==(const ForeignKey&) const = default;
};

/// The shape of a table's rows. Immutable and shared, so its address may key a cache of plans.
struct TableSchema {
  static std::shared_ptr<const TableSchema> Make(TableName name, std::vector<Column> columns,
                                                 std::vector<std::size_t> key = {},
                                                 std::vector<ForeignKey> foreign_keys = {});

  TableName name;
  std::vector<Column> columns;
  std::vector<std::size_t> key;  ///< Indexes into `columns`; empty if rows have no identity.
  std::vector<ForeignKey> foreign_keys;
  std::shared_ptr<arrow::Schema> arrow_schema;  ///< Every field is nullable: see TableRows::notes.
  /// By column, the dictionary that all arrays of a kEnum share; null for other types.
  std::vector<std::shared_ptr<arrow::ArrayData>> dictionaries;
};

using SchemaPtr = std::shared_ptr<const TableSchema>;

inline bool SameButForName(const TableSchema& a, const TableSchema& b) {
  return a.columns == b.columns && a.key == b.key && a.foreign_keys == b.foreign_keys;
}

inline bool SameShape(const TableSchema& a, const TableSchema& b) {
  return a.name == b.name && SameButForName(a, b);
}

/// Bytes that one value of `column` takes in its Arrow array; 0 if that varies.
std::size_t FixedWidth(const Column& column);

}  // namespace levada
