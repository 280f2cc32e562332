// The parts of TableMap that relate it to a table's definition.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/strings.h"
#include "databases/mysql/rows/mariadb_values.h"
#include "databases/mysql/rows/padded_bytes.h"
#include "databases/mysql/rows/table_map.h"
#include "databases/mysql/text/charset.h"
#include "databases/mysql/text/names.h"

namespace levada::mysql {
namespace {

/// The type that a column has, as far as its storage tells.
SqlType StoredType(const MappedColumn& column) {
  switch (column.type) {
    case WireType::kTiny:
      return SqlType::kTinyInt;
    case WireType::kShort:
      return SqlType::kSmallInt;
    case WireType::kInt24:
      return SqlType::kMediumInt;
    case WireType::kLong:
      return SqlType::kInt;
    case WireType::kLongLong:
      return SqlType::kBigInt;
    case WireType::kFloat:
      return SqlType::kFloat;
    case WireType::kDouble:
      return SqlType::kDouble;
    case WireType::kDecimal:
      return SqlType::kDecimal;
    case WireType::kBit:
      return SqlType::kBit;
    case WireType::kYear:
      return SqlType::kYear;
    case WireType::kDate:
      return SqlType::kDate;
    case WireType::kTime:
    case WireType::kTime2:
      return SqlType::kTime;
    case WireType::kDateTime:
    case WireType::kDateTime2:
      return SqlType::kDateTime;
    case WireType::kTimestamp:
    case WireType::kTimestamp2:
      return SqlType::kTimestamp;
    case WireType::kVarChar:
    case WireType::kCompressedVarChar:
      return SqlType::kVarChar;
    case WireType::kBlob:
    case WireType::kCompressedBlob:
      return std::array{SqlType::kTinyText, SqlType::kText, SqlType::kMediumText, SqlType::kLongText}.at(
          column.length - 1);
    case WireType::kEnum:
      return SqlType::kEnum;
    case WireType::kSet:
      return SqlType::kSet;
    case WireType::kJson:
      return SqlType::kJson;
    case WireType::kGeometry:
      return SqlType::kGeometry;
    case WireType::kVector:
      return SqlType::kVector;
    default:
      return SqlType::kChar;
  }
}

bool IsInteger(SqlType type) { return type <= SqlType::kBigInt; }
bool IsNumber(SqlType type) { return type <= SqlType::kDecimal; }
bool IsTime(SqlType type) { return type >= SqlType::kTime && type <= SqlType::kTimestamp; }
bool HasLabels(SqlType type) { return type == SqlType::kEnum || type == SqlType::kSet; }

bool HasOldTimeFormat(const MappedColumn& column) {
  return column.type == WireType::kTime || column.type == WireType::kDateTime ||
         column.type == WireType::kTimestamp;
}

/// The most bytes of a CHAR or VARCHAR, less the header of a compressed one.
std::uint32_t Capacity(const MappedColumn& column) {
  return column.length - (column.type == WireType::kCompressedVarChar ? 1 : 0);
}

/// Null if it is not logged, or not known.
const Charset* LoggedCharset(const MappedColumn& column, ServerVersion version) {
  return column.collation ? Charset::OfCollation(*column.collation, version.mariadb) : nullptr;
}

/// Whether it looks like the hash that MariaDB adds, unseen, for a long unique key.
bool MayBeKeyHash(const MappedColumn& column, ServerVersion version) {
  return version.mariadb && column.type == WireType::kLongLong && column.is_unsigned != false &&
         (!column.name || column.name->starts_with("DB_ROW_HASH_"));
}

/// MariaDB logs the types of its plugins as binary strings.
bool IsPluginType(const ColumnDef& defined, const MappedColumn& logged) {
  const auto is = [&](WireType type, std::size_t length) {
    return logged.type == type && logged.length == length;
  };
  switch (defined.type) {
    case SqlType::kUuid:
      return is(WireType::kString, kUuidBytes);
    case SqlType::kInet4:
      return is(WireType::kString, kInet4Bytes);
    case SqlType::kInet6:
      return is(WireType::kString, kInet6Bytes);
    case SqlType::kVector:
      return is(WireType::kVarChar, defined.length * sizeof(float));
    default:
      return false;
  }
}

/// Whether a binary string could as well be a type of a plugin.
bool MayBePluginType(const MappedColumn& column, ServerVersion version) {
  if (!version.mariadb) return false;
  if (column.type == WireType::kString) return column.length == kUuidBytes || column.length == kInet4Bytes;
  return column.type == WireType::kVarChar && column.length % sizeof(float) == 0 && version.number >= 110700;
}

template <typename T>
Result<void> ExpectSame(std::string_view what, const T& logged, const T& defined) {
  if (logged == defined) return {};
  return Fail(ErrorKind::kBadData, "its {} is {} in the binlog, and {} in its definition", what, logged,
              defined);
}

Result<void> ExpectSize(std::string_view what, std::size_t logged, std::size_t defined) {
  return ExpectSame(what, logged, defined);
}

Result<void> ConfirmLabels(const ColumnDef& defined, const MappedColumn& logged, const Charset* charset) {
  const std::size_t count = defined.labels.size();
  const std::size_t enum_bytes = count < 256 ? 1 : 2;
  const std::size_t set_bytes = count > 32 ? 8 : BitmapBytes(count);
  LEVADA_TRY(ExpectSize("size", logged.length, defined.type == SqlType::kEnum ? enum_bytes : set_bytes));
  if (!logged.labels) return {};
  LEVADA_TRY(ExpectSize("number of labels", logged.labels->size(), count));
  if (charset == nullptr) return {};
  for (std::size_t i = 0; i < count; ++i) {
    LEVADA_TRY(ExpectSame("label", charset->ToUtf8((*logged.labels)[i]), defined.labels[i]));
  }
  return {};
}

/// Also fills in the character set, if only the event knows it.
Result<void> ConfirmText(ColumnDef& defined, const MappedColumn& logged, ServerVersion version) {
  if (const Charset* logged_charset = LoggedCharset(logged, version)) {
    if (defined.charset.empty()) defined.charset = logged_charset->name();
    LEVADA_TRY(ExpectSame<std::string_view>("character set", logged_charset->name(), defined.charset));
  }
  const Charset* charset = Charset::Named(defined.charset);
  if (HasLabels(defined.type)) return ConfirmLabels(defined, logged, charset);
  if (charset == nullptr) return Fail(ErrorKind::kBadData, "its character set is not known");
  if (defined.type != SqlType::kChar && defined.type != SqlType::kVarChar) return {};
  return ExpectSize("length in bytes", Capacity(logged),
                    std::size_t{defined.length} * charset->max_bytes_per_character());
}

Result<void> ConfirmColumn(ColumnDef& defined, const MappedColumn& logged, ServerVersion version) {
  if (logged.name && !SameName(*logged.name, defined.name))
    return ExpectSame("name", *logged.name, defined.name);
  if (version.mariadb && IsPluginType(defined, logged)) return {};
  const SqlType type = defined.type;
  LEVADA_TRY(ExpectSame("type", SqlTypeName(StoredType(logged)), SqlTypeName(type)));

  if (IsInteger(type) && logged.is_unsigned) {
    const auto sign = [](bool is_unsigned) { return std::string_view(is_unsigned ? "unsigned" : "signed"); };
    LEVADA_TRY(ExpectSame("sign", sign(*logged.is_unsigned), sign(defined.is_unsigned)));
  }
  if (type == SqlType::kDecimal || type == SqlType::kBit)
    LEVADA_TRY(ExpectSame("precision", logged.length, defined.length));
  // MariaDB's old formats have fractions, but the event does not say how many digits.
  if (type == SqlType::kDecimal || (IsTime(type) && !(version.mariadb && HasOldTimeFormat(logged)))) {
    LEVADA_TRY(ExpectSame<int>("scale", logged.scale, defined.scale.value_or(0)));
  }
  if (logged.dimensions) LEVADA_TRY(ExpectSame("length", *logged.dimensions, defined.length));
  if (HasCharset(type)) return ConfirmText(defined, logged, version);
  return {};
}

std::optional<ColumnDef> DescribeColumn(const MappedColumn& logged, ServerVersion version) {
  if (!logged.name || (version.mariadb && HasOldTimeFormat(logged))) return std::nullopt;
  ColumnDef column{.name = *logged.name, .type = StoredType(logged), .nullable = logged.nullable};
  const SqlType type = column.type;
  if (IsNumber(type)) {
    if (!logged.is_unsigned) return std::nullopt;
    column.is_unsigned = *logged.is_unsigned;
  }
  if (type == SqlType::kDecimal || type == SqlType::kBit) column.length = logged.length;
  if (type == SqlType::kDecimal || IsTime(type)) column.scale = logged.scale;
  if (type == SqlType::kVector) column.length = logged.dimensions.value_or(0);
  if (!HasCharset(type)) return column;

  const Charset* charset = LoggedCharset(logged, version);
  if (charset == nullptr || (charset->name() == kBinaryCharset && MayBePluginType(logged, version)))
    return std::nullopt;
  column.charset = charset->name();
  if (type == SqlType::kChar || type == SqlType::kVarChar) {
    column.length = Capacity(logged) / charset->max_bytes_per_character();
  } else if (HasLabels(type)) {
    if (!logged.labels) return std::nullopt;
    for (const std::string& label : *logged.labels) column.labels.push_back(charset->ToUtf8(label));
  }
  return column;
}

}  // namespace

Result<TableDefPtr> TableMap::Confirm(const TableDefPtr& table) const {
  // A hash that the event names needs no key to vouch for it.
  auto hashed_keys = std::ranges::count_if(table->unique_keys, &KeyDef::is_prefix);
  std::size_t visible = columns.size();
  while (visible > table->columns.size() && MayBeKeyHash(columns[visible - 1], version) &&
         (columns[visible - 1].name || hashed_keys-- > 0)) {
    --visible;
  }
  if (visible != table->columns.size()) {
    return Fail(ErrorKind::kBadData, "{} has {} columns in the binlog, and {} in its definition", name,
                visible, table->columns.size());
  }

  TableDef confirmed = *table;
  for (std::size_t i = 0; i < visible; ++i) {
    ColumnDef& column = confirmed.columns[i];
    LEVADA_TRY(
        ConfirmColumn(column, columns[i], version).While("checking column '{}' of {}", column.name, name));
  }
  if (confirmed.columns == table->columns) return table;
  return std::make_shared<const TableDef>(std::move(confirmed));
}

TableDefPtr TableMap::Describe() const {
  std::size_t visible = columns.size();
  while (visible > 1 && columns[visible - 1].name && MayBeKeyHash(columns[visible - 1], version)) --visible;

  TableDef table{.name = name};
  for (std::size_t i = 0; i < visible; ++i) {
    std::optional<ColumnDef> column = DescribeColumn(columns[i], version);
    if (!column) return nullptr;
    table.columns.push_back(std::move(*column));
  }
  if (!primary_key.empty()) {
    KeyDef key{.name = std::string(kPrimaryKeyName), .is_prefix = key_has_prefix};
    for (const std::size_t column : primary_key) {
      if (column >= visible) return nullptr;
      key.columns.push_back(table.columns[column].name);
    }
    table.unique_keys.push_back(std::move(key));
  }
  return std::make_shared<const TableDef>(std::move(table));
}

}  // namespace levada::mysql
