#pragma once

#include <map>
#include <string_view>

#include "connectors/sql/sink/target.h"
#include "connectors/sql/sink/tenure.h"

namespace levada::sql {

/// Deletes all the rows of a table, as for a TRUNCATE or a new copy. In PostgreSQL that sets off the target's
/// own cascades, on rows that the source still has, so it must not be committed unless those tables are
/// emptied too.
class Emptier {
 public:
  explicit Emptier(Tenure& tenure) : tenure_(tenure) {}

  /// `scope` is the condition of a shard's rows, or empty.
  Result<void> Empty(const Target& target, std::string_view scope);

  /// Call it before each commit.
  [[nodiscard]] Result<void> CheckNoneHarmed() const;

 private:
  Tenure& tenure_;
  std::map<TableName, TableName> harmed_;  ///< Each with the table whose emptying reached it.
};

}  // namespace levada::sql
