#pragma once

#include <string_view>

#include "connectors/sql/sink/target.h"
#include "connectors/sql/sink/tenure.h"

namespace levada::sql {

/// Deletes a table's rows, as for a TRUNCATE or a new copy. `scope` is the condition of a shard's, or empty.
/// Fails if that could change another table, whose rows the source has not touched, or if any row stays.
Result<void> DeleteAll(Tenure& tenure, const Target& target, std::string_view scope);

}  // namespace levada::sql
