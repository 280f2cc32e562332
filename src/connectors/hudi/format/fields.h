#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "connectors/hudi/store/arrow_calls.h"

/// The types that a table's columns may have: those that every reader of Hudi takes. All allow null.
namespace levada::hudi {

/// Hudi's own columns, which lead every row of a file.
enum MetaColumn : std::uint8_t { kCommitTime, kSequenceNumber, kRecordKey, kPartitionPath, kFileName };
inline const std::array<std::string, 5> kMetaColumns = {"_hoodie_commit_time", "_hoodie_commit_seqno",
                                                        "_hoodie_record_key", "_hoodie_partition_path",
                                                        "_hoodie_file_name"};

/// One more, in which some tables of Flink's say what happened to a row.
inline const std::string kOperationColumn = "_hoodie_operation";

TypePtr ListOf(TypePtr element);
TypePtr MapOf(TypePtr value);
const TypePtr& MapValues(const arrow::DataType& map);

/// `name` as Avro allows it: any other character becomes `_x` and its code point, as in `unit_x20price`.
std::string StoredName(std::string_view name);

/// The place of the field of that name, in any case, since Spark and Hive ignore it. -1 if there is none.
int FindField(const arrow::FieldVector& fields, std::string_view name);

// A path names a column, or a field within a struct, as in `driver.id`. Both give null if there is none.
TypePtr TypeAt(const arrow::FieldVector& fields, std::string_view path);
ArrayPtr ColumnAt(const arrow::RecordBatch& rows, std::string_view path);

/// The columns that the paths lead through.
FieldsPtr ColumnsHolding(const arrow::FieldVector& fields, std::span<const std::string> paths);

/// The type of a table's column that holds every value of `type`.
TypePtr StoredType(const TypePtr& type);

/// The least stored type that holds the values of two others. Null if there is none.
TypePtr Wider(const TypePtr& a, const TypePtr& b);

/// `values` in a stored type. Fails rather than lose any part of one.
Result<ArrayPtr> Conform(const ArrayPtr& values, const TypePtr& type);

/// The columns of `fields`, by name. One that `rows` lacks is null.
Result<BatchPtr> Conform(const BatchPtr& rows, const FieldsPtr& fields);

/// Hudi's own columns, then `fields`.
arrow::FieldVector WithMetaColumns(const arrow::Schema& fields);

}  // namespace levada::hudi
