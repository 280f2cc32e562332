#pragma once

#include <cstddef>
#include <vector>

#include "formats/plan_cache.h"
#include "model/rows_builder.h"

namespace levada::decode {

/// Columns that say where records were found, and that follow the records' own. Safe to use from many
/// threads.
class AddedColumns {
 public:
  /// Which stays if the records have a column of the same name.
  enum class Clash : std::uint8_t { kOwnStays, kAddedStays };

  AddedColumns(std::vector<Column> columns, Clash clash)
      : schema_(TableSchema::Make({}, std::move(columns))), clash_(clash) {}

  [[nodiscard]] const SchemaPtr& schema() const { return schema_; }

  /// `added` is of schema(), and has as many images as `rows`. Copies no value.
  [[nodiscard]] TableRows Join(const TableRows& rows, const TableRows& added) const;

 private:
  struct Plan {
    Plan(const TableSchema& own, const TableSchema& added, Clash clash);

    SchemaPtr joined;
    std::vector<std::size_t> sources;  ///< Among the records' columns, and then the added ones.
  };

  const SchemaPtr schema_;
  const Clash clash_;
  mutable PlanCache<Plan> plans_;
};

}  // namespace levada::decode
