#pragma once

#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "formats/avro/columns.h"
#include "model/table_schema.h"

namespace levada::decode {

/// Gives records of one type and table the same TableSchema, so that sinks keep their plans and files. Safe
/// to call from many threads.
class Shapes {
 public:
  SchemaPtr Of(const TableName& table, const avro::TypePtr& record) {
    const std::scoped_lock lock(mutex_);
    Shape& shape = latest_[table];
    if (shape.record == record) return shape.schema;
    shape.record = record;
    std::vector<Column> columns = avro::ColumnsOf(*record);
    if (!shape.schema || shape.schema->columns != columns) {
      shape.schema = TableSchema::Make(table, std::move(columns));
    }
    return shape.schema;
  }

  /// Has later records get a new TableSchema, for which steps plan anew.
  void Forget() {
    const std::scoped_lock lock(mutex_);
    latest_.clear();
  }

 private:
  struct Shape {
    avro::TypePtr record;
    SchemaPtr schema;
  };

  std::mutex mutex_;
  std::map<TableName, Shape> latest_;
};

}  // namespace levada::decode
