#pragma once

#include <memory>
#include <string>

#include "connectors/hudi/format/rows.h"
#include "connectors/hudi/table/table.h"
#include "formats/avro/schema.h"
#include "model/table_rows.h"

namespace levada::hudi {

/// From a table's rows to the model's. Immutable.
class RowShape {
 public:
  /// What Hudi's own columns say of all the rows of a file group.
  struct Place {
    std::string partition;
    std::string file_name;
  };

  /// The table must have fields. The key is what tells its rows apart, so it may include their partition.
  static Result<std::shared_ptr<const RowShape>> Of(const Table& table, TableName name,
                                                    bool with_meta_columns);

  /// With the meta columns, `rows` must have their stamps.
  [[nodiscard]] Result<TableRows> Convert(const Rows& rows, const Place& place) const;

  [[nodiscard]] const SchemaPtr& schema() const { return schema_; }

 private:
  avro::TypePtr type_;
  SchemaPtr schema_;
  bool with_meta_columns_ = false;
};

}  // namespace levada::hudi
