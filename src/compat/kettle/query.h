#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compat/kettle/connection.h"

namespace levada::compat::kettle {

struct Token {
  enum class Kind : std::uint8_t { kWord, kQuotedName, kText, kNumber, kSign };

  /// Whether it is that keyword or sign, which must be given in lower case.
  [[nodiscard]] bool Is(std::string_view word) const;
  [[nodiscard]] bool is_name() const { return kind == Kind::kWord || kind == Kind::kQuotedName; }
  [[nodiscard]] bool is_literal() const { return kind == Kind::kText || kind == Kind::kNumber; }

  Kind kind = Kind::kSign;
  std::string text;  ///< Less its quotes.
  std::size_t begin = 0, end = 0;
  int depth = 0;  ///< Of the brackets round it.
};

/// A column of a query's result, or a field of a stream.
struct Field {
  enum class Kind : std::uint8_t {
    kColumn,
    kConstant,
    kExpression,
    kParameter,  ///< A `?`.
    kNow,        ///< The time or date of the run.
    kLastRun,    ///< The start of the range of dates that Kettle keeps in its log table.
    kFlag,       ///< What Merge rows adds.
  };

  std::string name;
  Kind kind = Kind::kColumn;
  std::string output;  ///< Its name in the query's result, if it is there.
  std::string value;   ///< The table's column, or the constant.
  bool is_number = false;
};

/// One of the conditions that AND joins in a WHERE.
struct Condition {
  std::string sql;
  std::string column;    ///< Empty unless it is `COLUMN SIGN …` or `COLUMN IN (…)`.
  std::string spelling;  ///< That column as it is written, with its table.
  std::string relation;  ///< Such as ">=" or "in".
  std::vector<Token> operand;
  std::size_t parameters = 0;
};

/// The SELECT of a Table input, understood as far as the usual patterns need.
struct Query {
  static Result<Query> Parse(const std::string& sql, const Connection& connection);

  /// The query with other conditions, and perhaps one more column. Only for one that `is_plain`.
  [[nodiscard]] std::string Rewrite(std::span<const Condition> kept, std::string_view extra_column) const;

  std::string text;   ///< With no semicolon or comment at its end, and no order that chooses no rows.
  std::string order;  ///< That ORDER BY, if it had one.
  std::size_t parameters = 0;
  std::vector<std::string> names;  ///< Every word and quoted name in it, so those of its tables too.

  /// Each row of the result is one of the FROM: there is no grouping, limit or union. What follows is known
  /// only if so.
  bool is_plain = false;
  std::vector<Field> fields;  ///< Those that have names.
  bool has_others = false;    ///< A star, or an expression with no name.
  bool has_star = false;
  std::optional<Table> table;  ///< If it reads just one.
  std::vector<Condition> conditions;
  std::string select_sql, from_sql;

  /// The column in MAX(), if the query asks for nothing else of `table`.
  std::string greatest_of;
};

}  // namespace levada::compat::kettle
