#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "transforms/spark/types.h"

/// Spark SQL as written.
namespace levada::transforms::spark {

/// The table that stands for a step's input.
inline constexpr std::string_view kInputTable = "<SRC>";

struct Query;
struct Window;
using QueryPtr = std::shared_ptr<const Query>;

struct Expression {
  enum class Form : std::uint8_t {
    kLiteral,   ///< Of `type`, with its value as `text`. An interval's is its count.
    kName,      ///< `text`.
    kField,     ///< The one argument, a dot and `text`. It may turn out to be a table's column.
    kStar,      ///< After its one argument, if it has one.
    kCall,      ///< A function or operator, whose `text` is in lower case.
    kCast,      ///< To `type`. `text` is `cast` or `try_cast`.
    kLambda,    ///< The names of its parameters, and then its body.
    kSubquery,  ///< `text` is `exists`, `in` with one argument, or empty.
  };

  [[nodiscard]] bool Calls(std::string_view name) const { return form == Form::kCall && text == name; }

  Form form = Form::kLiteral;
  std::string text;
  std::vector<Expression> arguments;
  Type type;
  std::string alias;  ///< Of an argument of struct().
  QueryPtr query;
  int depth = 1;

  // Of a call.
  bool distinct = false;
  bool ignores_nulls = false;
  std::vector<Expression> filter;  ///< At most one condition.
  std::shared_ptr<const Window> window;
};

struct Ordering {
  Expression by;
  bool descending = false;
  bool nulls_first = true;
};

struct Window {
  std::vector<Expression> partition;
  std::vector<Ordering> order;
  std::string frame;  ///< Standard SQL, made of keywords and digits.
};

struct Item {
  Expression value;
  std::vector<std::string> aliases;  ///< Several only for a generator.
};

/// A LATERAL VIEW.
struct Lateral {
  Item generator;
  std::string table;
  bool outer = false;
};

struct Relation {
  enum class Form : std::uint8_t { kNone, kInput, kFiles, kQuery, kValues, kJoin, kLateral };

  Form form = Form::kNone;
  std::string text;  ///< The format of files, or the kind of join as DuckDB spells it.
  std::string path;
  QueryPtr query;  ///< A view or a WITH query stands here in place of its name.
  std::vector<std::vector<Expression>> rows;
  std::vector<Relation> inputs;  ///< Two of a join, and one of a lateral view.
  std::optional<Expression> on;
  std::vector<std::string> shared_columns;  ///< USING.
  std::optional<Lateral> lateral;
  std::string alias;
  std::vector<std::string> column_aliases;
};

/// A SELECT, or if it has `sides`, a set operation.
struct Query {
  std::string operation;  ///< Such as UNION ALL.
  std::vector<QueryPtr> sides;

  bool distinct = false;
  std::vector<Item> items;
  Relation from;
  std::optional<Expression> where;
  std::vector<Expression> groups;
  std::optional<Expression> having;

  std::vector<Ordering> order;
  std::string limit;  ///< LIMIT and OFFSET, as standard SQL.
};

struct Script {
  /// Takes a query, perhaps after statements that make temporary views.
  static Result<Script> Parse(std::string_view text);

  QueryPtr result;
  bool treats_rows_alone = true;  ///< Each row of the result depends on one row of the input.
  bool reads_input = false;
  std::vector<std::pair<std::string, std::string>> files;  ///< The format and path of each that is named.
};

bool IsAggregate(std::string_view function);

/// The error for a function or form that Spark has and we do not.
Error Unsupported(std::string_view what);

}  // namespace levada::transforms::spark
