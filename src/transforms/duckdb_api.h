#pragma once

#include <array>
#include <cstdint>

#include "base/result.h"

/// The part of DuckDB's stable C interface that we call. The library is large and slow to load, so it is
/// opened on first use and not linked; its package has no header.
namespace levada::transforms::duckdb {

struct Config;
struct Database;
struct Connection;
struct Statement;
struct LogicalType;
struct Chunk;
struct Vector;
struct TableFunction;
struct ScalarFunction;
struct CallInfo;

using Index = std::uint64_t;

enum class State : std::int32_t { kSuccess, kError };  // NOLINT(performance-enum-size): a C enum.

enum class TypeId : std::int32_t {  // NOLINT(performance-enum-size): a C enum.
  kBoolean = 1,
  kTinyInt,
  kSmallInt,
  kInteger,
  kBigInt,
  kUTinyInt,
  kUSmallInt,
  kUInteger,
  kUBigInt,
  kFloat,
  kDouble,
  kTimestamp,
  kDate,
  kTime,
  kInterval,
  kHugeInt,
  kVarchar,
  kBlob,
  kDecimal,
  kTimestampSeconds,
  kTimestampMillis,
  kTimestampNanos,
  kList = 24,
  kStruct,
  kMap,
  kTimestampTz = 31,
  kUHugeInt,
  kArray,
};

struct QueryResult {
  std::array<std::uint64_t, 6> opaque{};
};

struct Interval {
  std::int32_t months = 0;
  std::int32_t days = 0;
  std::int64_t micros = 0;
};

/// Text of up to 12 bytes follows its length in place. Longer text is behind a pointer in the last 8.
struct String {
  std::uint32_t length;
  std::array<char, 12> rest;
};

/// Where the items of one list or map lie in the vector of all items.
struct ListEntry {
  Index offset = 0;
  Index length = 0;
};

inline constexpr int kMostDigits = 38;

// Each is duckdb_NAME, with its result and parameters.
#define LEVADA_DUCKDB_FUNCTIONS(F)                                                             \
  F(free, void, void*)                                                                         \
  F(create_config, State, Config**)                                                            \
  F(set_config, State, Config*, const char*, const char*)                                      \
  F(destroy_config, void, Config**)                                                            \
  F(open_ext, State, const char*, Database**, Config*, char**)                                 \
  F(close, void, Database**)                                                                   \
  F(connect, State, Database*, Connection**)                                                   \
  F(disconnect, void, Connection**)                                                            \
  F(prepare, State, Connection*, const char*, Statement**)                                     \
  F(prepare_error, const char*, Statement*)                                                    \
  F(destroy_prepare, void, Statement**)                                                        \
  F(prepared_statement_column_count, Index, Statement*)                                        \
  F(prepared_statement_column_name, char*, Statement*, Index)                                  \
  F(prepared_statement_column_logical_type, LogicalType*, Statement*, Index)                   \
  F(execute_prepared, State, Statement*, QueryResult*)                                         \
  F(execute_prepared_streaming, State, Statement*, QueryResult*)                               \
  F(result_error, const char*, QueryResult*)                                                   \
  F(destroy_result, void, QueryResult*)                                                        \
  F(fetch_chunk, Chunk*, QueryResult)                                                          \
  F(destroy_data_chunk, void, Chunk**)                                                         \
  F(data_chunk_get_size, Index, Chunk*)                                                        \
  F(data_chunk_set_size, void, Chunk*, Index)                                                  \
  F(data_chunk_get_vector, Vector*, Chunk*, Index)                                             \
  F(vector_size, Index, void)                                                                  \
  F(vector_get_data, void*, Vector*)                                                           \
  F(vector_get_validity, std::uint64_t*, Vector*)                                              \
  F(vector_ensure_validity_writable, void, Vector*)                                            \
  F(vector_assign_string_element_len, void, Vector*, Index, const char*, Index)                \
  F(struct_vector_get_child, Vector*, Vector*, Index)                                          \
  F(list_vector_get_child, Vector*, Vector*)                                                   \
  F(list_vector_get_size, Index, Vector*)                                                      \
  F(list_vector_set_size, State, Vector*, Index)                                               \
  F(list_vector_reserve, State, Vector*, Index)                                                \
  F(create_list_type, LogicalType*, LogicalType*)                                              \
  F(create_map_type, LogicalType*, LogicalType*, LogicalType*)                                 \
  F(create_struct_type, LogicalType*, LogicalType**, const char**, Index)                      \
  F(create_logical_type, LogicalType*, TypeId)                                                 \
  F(create_decimal_type, LogicalType*, std::uint8_t, std::uint8_t)                             \
  F(destroy_logical_type, void, LogicalType**)                                                 \
  F(get_type_id, TypeId, LogicalType*)                                                         \
  F(decimal_width, std::uint8_t, LogicalType*)                                                 \
  F(decimal_scale, std::uint8_t, LogicalType*)                                                 \
  F(logical_type_get_alias, char*, LogicalType*)                                               \
  F(logical_type_set_alias, void, LogicalType*, const char*)                                   \
  F(create_table_function, TableFunction*, void)                                               \
  F(destroy_table_function, void, TableFunction**)                                             \
  F(table_function_set_name, void, TableFunction*, const char*)                                \
  F(table_function_set_bind, void, TableFunction*, void (*)(CallInfo*))                        \
  F(table_function_set_init, void, TableFunction*, void (*)(CallInfo*))                        \
  F(table_function_set_function, void, TableFunction*, void (*)(CallInfo*, Chunk*))            \
  F(table_function_supports_projection_pushdown, void, TableFunction*, bool)                   \
  F(register_table_function, State, Connection*, TableFunction*)                               \
  F(bind_add_result_column, void, CallInfo*, const char*, LogicalType*)                        \
  F(init_get_column_count, Index, CallInfo*)                                                   \
  F(init_get_column_index, Index, CallInfo*, Index)                                            \
  F(create_scalar_function, ScalarFunction*, void)                                             \
  F(destroy_scalar_function, void, ScalarFunction**)                                           \
  F(scalar_function_set_name, void, ScalarFunction*, const char*)                              \
  F(scalar_function_add_parameter, void, ScalarFunction*, LogicalType*)                        \
  F(scalar_function_set_return_type, void, ScalarFunction*, LogicalType*)                      \
  F(scalar_function_set_function, void, ScalarFunction*, void (*)(CallInfo*, Chunk*, Vector*)) \
  F(scalar_function_set_error, void, CallInfo*, const char*)                                   \
  F(register_scalar_function, State, Connection*, ScalarFunction*)                             \
  F(function_set_error, void, CallInfo*, const char*)

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): these are a name and types.
#define LEVADA_DECLARE(name, result, ...) result (*name)(__VA_ARGS__) = nullptr;
  LEVADA_DUCKDB_FUNCTIONS(LEVADA_DECLARE)
#undef LEVADA_DECLARE
};

/// Loads the library the first time. Safe to call from many threads.
Result<void> Load();

/// Only once Load has succeeded.
const Api& Call();

}  // namespace levada::transforms::duckdb
