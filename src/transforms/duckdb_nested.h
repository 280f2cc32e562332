#pragma once

#include <span>

#include "formats/avro/schema.h"
#include "model/column_view.h"
#include "model/rows_builder.h"
#include "transforms/duckdb_api.h"
#include "transforms/images.h"

/// Between the documents of nested columns and DuckDB's structs, lists and maps.
namespace levada::transforms::duckdb {

/// As avro::TypeOf gives it. Null unless the column is nested and some part of it has a type.
avro::TypePtr NestedTypeOf(const Column& column);

/// The caller destroys it. Times are as in Typing::kPlain.
LogicalType* NewNestedType(const avro::Type& nullable);

Result<void> FillNested(const avro::Type& type, const ColumnView& documents,
                        std::span<const LiveImage> images, Vector* vector);

/// Sets `count` images of `column`, from `first_image` on.
void AppendDocuments(const avro::Type& type, Vector* vector, std::size_t count, std::size_t first_image,
                     ColumnBuilder& column);

}  // namespace levada::transforms::duckdb
