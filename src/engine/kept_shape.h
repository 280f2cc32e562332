#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "config/schema_change_policy.h"
#include "model/table_rows.h"

/// How the shape that a sink is given follows, or stays behind, the shape that a table has.
namespace levada {

/// Old name, new name.
using Renames = std::span<const std::pair<std::string, std::string>>;

/// One way in which a table changed.
struct Difference {
  ChangeKind kind;
  std::string column;  ///< Its name before the change, unless it is new. Empty for the table as a whole.
  std::string detail;  ///< The new name, or the new type.
};

/// For messages, as in "add_column note". Lets fmt print a Difference.
std::string format_as(const Difference& difference);

/// The order of columns makes none.
std::vector<Difference> Differences(const TableSchema& before, const TableSchema& after, Renames renames);

/// The shape `kept` after those `differences` that `policy` follows, when the table has the shape `source`.
/// That is `kept` or `source` itself where it can be. Fails if the table's rows cannot take that shape
/// exactly.
Result<SchemaPtr> Evolve(const SchemaPtr& kept, const SchemaPtr& source,
                         std::span<const Difference> differences, const SchemaChangePolicy& policy);

/// `rows` in the shape that Evolve gave for theirs, with NULL for the columns they lack. Copies no value.
Result<TableRows> Conform(const TableRows& rows, const SchemaPtr& kept);

}  // namespace levada
