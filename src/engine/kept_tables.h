#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "engine/table_scan.h"
#include "model/key_names.h"

namespace levada {

/// What a sink holds of one table. Columns are called what the rows that feed it call them.
struct KeptTable {
  /// The columns that are fed, in the types that they are stored in. Null if there is no such table yet.
  SchemaPtr schema;
  TableScan scan;  ///< Gives rows of `schema`.

  std::vector<std::string> key;         ///< By which the sink finds a row. Empty if it does so by all values.
  std::vector<std::string> unfollowed;  ///< Columns that the sink does not keep equal to the source's.
  bool keeps_deleted = false;           ///< The sink leaves rows that the source deletes.
  bool is_verbatim = false;             ///< No value is respelled, as a database may JSON or CHAR.
};

/// The tables that a sink has committed, for the reconciler. Using it changes nothing, disturbs no owner, and
/// needs no Sink::Recover. Called from one thread at a time.
class KeptTables {
 public:
  virtual ~KeptTables() = default;

  /// Where the rows of `table` go, for messages and to tell which tables share a place.
  [[nodiscard]] virtual Result<std::string> PlaceOf(const TableName& table) const = 0;

  /// The table that rows of the shape `fed` go to.
  virtual Result<KeptTable> Open(const SchemaPtr& fed, const std::stop_token& stop) = 0;
};

}  // namespace levada
