#pragma once

#include <map>
#include <set>
#include <string_view>

#include "connectors/sql/sink/target.h"
#include "connectors/sql/sink/tenure.h"

namespace levada::sql {

/// Deletes tables' rows, as for a TRUNCATE or a new copy, and no rows that the source still has.
class Emptier {
 public:
  /// `tenure` must outlive this.
  explicit Emptier(Tenure& tenure) : tenure_(tenure) {}

  /// `scope` is the condition of a shard's rows, or empty. Fails if any of them stays.
  Result<void> Empty(const Target& target, std::string_view scope);

  /// Comes before each commit. Fails if a foreign key may have carried a deletion to another table, unless
  /// that was then emptied too, as by TRUNCATE ... CASCADE.
  [[nodiscard]] Result<void> CheckHarmless() const;

 private:
  Result<bool> HasAny(std::string_view rows);
  Result<std::set<TableName>> Reached(const Relatives& relatives);

  Tenure& tenure_;
  std::map<TableName, TableName> harmed_;  ///< Each with the table whose emptying reached it.
};

}  // namespace levada::sql
