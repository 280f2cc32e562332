#pragma once

#include <string_view>

#include "model/rows_builder.h"
#include "transforms/duckdb_api.h"

namespace levada::transforms::duckdb {

/// A decimal must have at least so many digits to be stored as Arrow stores it.
inline constexpr int kMostDigitsIn64Bits = 18;

/// Starts the message of a fault in one of our own functions, which quotes no value.
inline constexpr std::string_view kOwnFault = "levada: ";

/// Appends a chunk's rows. Its columns from `first_column` on are those of `schema`, each with the bytes that
/// Arrow stores, or if nested, with the NewNestedType of its source type.
Result<void> AppendChunk(Chunk* chunk, Index first_column, const TableSchema& schema, RowsBuilder& rows);

/// Keeps the kind of DuckDB's error, such as "Conversion Error". The rest may quote a value.
Error WithoutValues(const Error& error);

}  // namespace levada::transforms::duckdb
