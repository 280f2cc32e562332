#pragma once

#include <string_view>

#include "base/result.h"
#include "connectors/mysql/client/server_version.h"
#include "connectors/mysql/schema/table_def.h"

namespace levada::mysql {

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
};

}  // namespace levada::mysql
