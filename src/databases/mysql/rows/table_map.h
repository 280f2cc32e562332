#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "databases/mysql/client/server_version.h"
#include "databases/mysql/rows/wire_type.h"
#include "databases/mysql/schema/table_def.h"

namespace levada::mysql {

/// What a TABLE_MAP event says of one column.
struct MappedColumn {
  WireType type = WireType::kLong;  ///< kEnum and kSet are told apart from kString.
  bool nullable = false;
  /// The most bytes of a CHAR or VARCHAR; the bytes of an ENUM or SET, or of the length before a blob; the
  /// bits of a BIT; the digits of a DECIMAL.
  std::uint32_t length = 0;
  std::uint8_t scale = 0;  ///< Of a decimal, or a time in today's format.

  // Logged only under some settings of binlog_row_metadata.
  std::optional<bool> is_unsigned;
  std::optional<unsigned> collation;
  std::optional<std::uint32_t> dimensions;  ///< Of a vector.
  std::optional<std::string> name;
  std::optional<std::vector<std::string>> labels;  ///< In the column's character set.
};

/// A TABLE_MAP event: how the rows events that follow it store one table's columns.
struct TableMap {
  /// `body` is the event after its table id and flags, less the checksum.
  static Result<TableMap> Parse(std::string_view body, ServerVersion version);

  /// Reads only the table's name, which works whatever its columns are.
  static Result<TableName> ParseName(std::string_view body);

  /// Checks `table` against all that the event says, and returns it with any unknown character set filled in
  /// from the event. The kBadData error names the first difference, or a character set that neither knows.
  [[nodiscard]] Result<TableDefPtr> Confirm(const TableDefPtr& table) const;

  /// The table's definition from the event alone; null unless binlog_row_metadata was FULL and says enough.
  [[nodiscard]] TableDefPtr Describe() const;

  TableName name;
  ServerVersion version;
  std::vector<MappedColumn> columns;  ///< Hidden ones too, which come last.
  std::vector<std::size_t>
      primary_key;  ///< Indexes into `columns`; empty if there is none or it is not logged.
  bool key_has_prefix = false;
};

}  // namespace levada::mysql
