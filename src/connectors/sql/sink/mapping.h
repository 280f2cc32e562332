#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/sql/sink/settings.h"
#include "databases/session.h"

namespace levada::sql {

/// Where the rows of one source lie in a table of the target. docs/databases.md says what types the sink
/// chooses, but a table that its user made may have any that hold the values.
struct Mapping {
  /// Fails only for a fault of the settings. It changes nothing, so the target may lack some columns.
  static Result<Mapping> Of(const SinkSettings& settings, const TableSchema& source, const Relation& target);

  /// By column of the source, that of the target. Nothing if it is left out, or the target lacks it.
  std::vector<std::optional<std::size_t>> columns;
  /// By column of the source, whether only an insert writes it.
  std::vector<bool> is_kept_on_update;
  /// Columns of the source. Empty if its rows have no identity.
  std::vector<std::size_t> key;
  /// The condition that this pipeline's rows meet. Empty if all are its own.
  std::string scope;
};

/// The column of that name, or else the one whose name differs only in case.
std::optional<std::size_t> ColumnNamed(const TableSchema& table, std::string_view name);

/// Mapping::scope, for a table that has the shard's column.
Result<std::string> ScopeOf(const SinkSettings& settings, const Relation& target);

/// Whether `table` is one of those in which a sink keeps its own state, and which are never copied.
bool IsLedgerTable(std::string_view table);

}  // namespace levada::sql
