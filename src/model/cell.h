#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <variant>

#include "model/table_rows.h"

/// Access to single values whatever their type, for code that handles few rows or must treat them alike.
namespace levada {

/// A value's bytes as Arrow stores them, or the reason that there are none.
using Cell = std::variant<Note, std::string_view>;

/// Valid for as long as `rows.images` lives.
Cell CellAt(const TableRows& rows, std::size_t image, std::size_t column);

/// Images made of `cells`, which holds one image after another.
TableRows RowsFromCells(SchemaPtr schema, std::span<const Cell> cells);

/// Some columns of `rows` under another schema, whose columns have the same types. Copies no value.
TableRows SelectColumns(const TableRows& rows, std::span<const std::size_t> columns, SchemaPtr schema);

}  // namespace levada
