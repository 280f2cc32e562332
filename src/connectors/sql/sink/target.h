#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "connectors/sql/sink/relatives.h"
#include "connectors/sql/sink/type.h"

namespace levada::sql {

struct TargetIndex {
  std::string name;
  std::vector<std::size_t> columns;  ///< Less any expressions.
  bool is_unique = false;
  bool is_whole = true;  ///< It has every row and whole values, and is checked at once.
  bool is_primary = false;
};

/// A table of the target, as it is.
struct Target {
  /// Nothing if there is no such table. Fails if it would not keep just what is committed.
  static Result<std::optional<Target>> Inspect(Session& session, const Server& server, const TableName& name);

  [[nodiscard]] const std::vector<Column>& columns() const { return relation.schema->columns; }

  /// Whether two different texts may be equal in this column.
  [[nodiscard]] bool IsLoose(std::size_t column) const;

  Relation relation;
  std::vector<Type> types;
  std::vector<TargetIndex> indexes;
  std::vector<bool> has_loose_collation;
  Relatives relatives;     ///< Only PostgreSQL makes the sink's session obey any.
  bool is_marked = false;  ///< It has kMySqlMark.
};

/// The comment of a table that a sink made in MySQL, where that is not part of a transaction.
inline constexpr std::string_view kMySqlMark = "made by levada";

/// What MySQL's SHOW CREATE TABLE says.
Result<std::string> MySqlDefinition(Session& session, const TableName& name);

}  // namespace levada::sql
