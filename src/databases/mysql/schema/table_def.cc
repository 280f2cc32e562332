#include "databases/mysql/schema/table_def.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/strings.h"
#include "databases/mysql/text/names.h"

namespace levada::mysql {
namespace {

struct TypeFacts {
  std::string_view name;
  ValueType value;
  /// The type's other reading: unsigned for an integer, binary for a string.
  ValueType other_value = value;
  std::string_view binary_name;
};

/// In the order of SqlType.
constexpr auto kTypes = std::to_array<TypeFacts>({
    {"tinyint", ValueType::kInt8, ValueType::kUInt8},
    {"smallint", ValueType::kInt16, ValueType::kUInt16},
    {"mediumint", ValueType::kInt32, ValueType::kUInt32},
    {"int", ValueType::kInt32, ValueType::kUInt32},
    {"bigint", ValueType::kInt64, ValueType::kUInt64},
    {"float", ValueType::kFloat},
    {"double", ValueType::kDouble},
    {"decimal", ValueType::kDecimal},
    {"bit", ValueType::kBit},
    {"year", ValueType::kYear},
    {"date", ValueType::kDate},
    {"time", ValueType::kTime},
    {"datetime", ValueType::kDateTime},
    {"timestamp", ValueType::kTimestamp},
    {"char", ValueType::kText, ValueType::kBytes, "binary"},
    {"varchar", ValueType::kText, ValueType::kBytes, "varbinary"},
    {"tinytext", ValueType::kText, ValueType::kBytes, "tinyblob"},
    {"text", ValueType::kText, ValueType::kBytes, "blob"},
    {"mediumtext", ValueType::kText, ValueType::kBytes, "mediumblob"},
    {"longtext", ValueType::kText, ValueType::kBytes, "longblob"},
    {"enum", ValueType::kEnum},
    {"set", ValueType::kSet},
    {"json", ValueType::kJson},
    {"geometry", ValueType::kGeometry},
    {"vector", ValueType::kVector},
    {"uuid", ValueType::kText},
    {"inet4", ValueType::kText},
    {"inet6", ValueType::kText},
});
static_assert(kTypes.size() == std::to_underlying(SqlType::kInet6) + 1);

const TypeFacts& FactsOf(SqlType type) { return kTypes.at(std::to_underlying(type)); }

/// What stands in brackets after the type's name, if anything does.
std::string TypeArguments(const ColumnDef& column) {
  switch (column.type) {
    case SqlType::kDecimal:
      return fmt::format("{},{}", column.length, column.scale.value_or(0));
    case SqlType::kChar:
    case SqlType::kVarChar:
    case SqlType::kBit:
    case SqlType::kVector:
      return fmt::to_string(column.length);
    case SqlType::kTime:
    case SqlType::kDateTime:
    case SqlType::kTimestamp:
      return column.scale.value_or(0) == 0 ? "" : fmt::to_string(column.scale.value_or(0));
    case SqlType::kEnum:
    case SqlType::kSet:
      return QuotedLabels(column.labels);
    default:
      if (column.display_width == 0) return "";
      return column.scale ? fmt::format("{},{}", column.display_width, *column.scale)
                          : fmt::to_string(column.display_width);
  }
}

Column MakeColumn(const ColumnDef& column) {
  const TypeFacts& facts = FactsOf(column.type);
  const bool binary = column.charset == kBinaryCharset && !facts.binary_name.empty();

  std::string source_type(binary ? facts.binary_name : facts.name);
  if (!column.spatial_type.empty()) source_type = column.spatial_type;
  if (const std::string arguments = TypeArguments(column); !arguments.empty()) {
    source_type += "(" + arguments + ")";
  }
  if (column.is_unsigned) source_type += " unsigned";
  if (column.zerofill) source_type += " zerofill";

  const bool has_precision = column.type == SqlType::kDecimal || column.type == SqlType::kBit;
  return {.name = column.name,
          .type = binary || column.is_unsigned ? facts.other_value : facts.value,
          .nullable = column.nullable,
          .precision = has_precision ? static_cast<int>(column.length) : 0,
          .scale = column.scale,
          .labels = column.labels,
          .source_type = std::move(source_type)};
}

}  // namespace

bool HasCharset(SqlType type) { return type >= SqlType::kChar && type <= SqlType::kSet; }

bool IsTextOrBlob(SqlType type) { return type >= SqlType::kTinyText && type <= SqlType::kLongText; }

std::string_view SqlTypeName(SqlType type) { return FactsOf(type).name; }

std::optional<SqlType> SqlTypeNamed(std::string_view name) {
  const auto* facts = std::ranges::find(kTypes, name, &TypeFacts::name);
  if (facts == kTypes.end()) return std::nullopt;
  return static_cast<SqlType>(facts - kTypes.begin());
}

const KeyDef* TableDef::RowKey() const {
  const auto is_required = [this](const std::string& column) {
    const auto index = ColumnIndex(column);
    return index && !columns[*index].nullable;
  };
  auto key = std::ranges::find(unique_keys, kPrimaryKeyName, &KeyDef::name);
  if (key == unique_keys.end()) {
    key = std::ranges::find_if(
        unique_keys, [&](const KeyDef& unique) { return std::ranges::all_of(unique.columns, is_required); });
  }
  return key == unique_keys.end() ? nullptr : &*key;
}

std::optional<std::size_t> TableDef::ColumnIndex(std::string_view column) const {
  const auto found =
      std::ranges::find_if(columns, [&](const ColumnDef& c) { return SameName(c.name, column); });
  if (found == columns.end()) return std::nullopt;
  return found - columns.begin();
}

bool TableDef::operator==(const TableDef& other) const {
  const auto same_key = [](const KeyDef& a, const KeyDef& b) {
    return a.name == b.name && a.columns == b.columns;
  };
  // Some servers spell a parent's columns as the foreign key's statement did.
  const auto same_foreign_key = [](ForeignKey a, const ForeignKey& b) {
    if (std::ranges::equal(a.parent_columns, b.parent_columns, SameName)) a.parent_columns = b.parent_columns;
    return a == b;
  };
  return name == other.name && columns == other.columns && charset == other.charset &&
         std::ranges::equal(foreign_keys, other.foreign_keys, same_foreign_key) &&
         std::ranges::is_permutation(unique_keys, other.unique_keys, same_key);
}

SchemaPtr MakeSchema(const TableDef& table) {
  std::vector<Column> columns;
  columns.reserve(table.columns.size());
  for (const ColumnDef& column : table.columns) columns.push_back(MakeColumn(column));

  std::vector<std::size_t> key;
  if (const KeyDef* row_key = table.RowKey()) {
    for (const std::string& column : row_key->columns) key.push_back(table.ColumnIndex(column).value());
  }
  return TableSchema::Make(table.name, std::move(columns), std::move(key), table.foreign_keys);
}

}  // namespace levada::mysql
