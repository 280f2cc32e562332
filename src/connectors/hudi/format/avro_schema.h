#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "connectors/hudi/store/arrow_calls.h"
#include "formats/avro/schema.h"

/// A table's Avro schema, which each commit and each block of a log holds.
namespace levada::hudi {

/// The columns of a record, less Hudi's own. A timestamp keeps its unit and its zone.
FieldsPtr FieldsOf(const avro::Type& record);

/// The schema of `fields`. What the `former` schema has too keeps its names, symbols and defaults, and stays
/// required if it is. The rest allows null, and has the names that Spark would give it. `former` may be null.
std::string ToAvro(const arrow::Schema& fields, std::string_view table, const avro::TypePtr& former);

/// `record`, made to allow the nulls and the symbols that `rows` hold.
Result<avro::TypePtr> Admitting(const avro::TypePtr& record, const arrow::RecordBatch& rows);

/// What allows all that either does, of two schemas that Admitting has made from the same one.
avro::TypePtr AdmittingBoth(const avro::TypePtr& a, const avro::TypePtr& b);

/// Fails, naming the column, if levada's files could not keep one of the record's types.
Result<void> CheckWritable(const avro::Type& record);

/// Fails if each row says what happened to it, as Flink's do with `changelog.enabled`.
Result<void> CheckNoChangelog(const avro::Type& record);

}  // namespace levada::hudi
