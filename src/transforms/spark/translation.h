#pragma once

#include <functional>
#include <string>
#include <vector>

#include "transforms/spark/syntax.h"
#include "transforms/spark/value.h"

namespace levada::transforms::spark {

/// Rows of one shape that DuckDB can read.
struct Shape {
  /// For what gives the columns of `schema` as duckdb::Typing::kPlain has them.
  static Result<Shape> Of(const TableSchema& schema, std::string from);

  std::string from;  ///< What follows FROM.
  Values columns;    ///< Each has its name.
};

/// The rows of the input or of some files. Shapes are joined by the names of their columns.
using Catalog = std::function<Result<std::vector<Shape>>(const Relation&)>;

struct Translation {
  /// With `numbers_rows`, the query treats rows alone and passes on the column `__row__` of its input.
  static Result<Translation> Of(const Query& query, const Casts& casts, const Catalog& catalog,
                                bool numbers_rows);

  std::string sql;  ///< A SELECT in DuckDB's dialect.
  Values columns;   ///< Each has its name, and as its SQL the name that `sql` gives it.
};

}  // namespace levada::transforms::spark
