#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "transforms/spark/value.h"

/// Spark's functions and operators, given arguments that are already translated.
namespace levada::transforms::spark {

struct Call {
  [[nodiscard]] const Value& operator[](std::size_t index) const { return arguments[index]; }
  [[nodiscard]] std::size_t size() const { return arguments.size(); }

  /// An argument as a function that wants `type` takes it.
  Result<Value> As(std::size_t index, const Type& type) const { return casts.Coerce(arguments[index], type); }

  /// An argument that is a number, or text that stands for a double.
  Result<Value> Number(std::size_t index) const;

  /// The text of an argument that must be a literal.
  Result<std::string> Literal(std::size_t index) const;

  /// Fails unless the argument is of that kind.
  Result<void> Require(std::size_t index, Kind kind) const;

  /// An argument that is an array, or that has no type yet.
  Result<Value> Array(std::size_t index) const;

  /// Translates another function.
  Result<Value> Other(std::string_view other, Values its_arguments) const;

  std::string_view name;
  Values arguments;
  const Casts& casts;
};

/// A function whose types depend on those of its arguments.
struct Function {
  static constexpr std::size_t kMany = SIZE_MAX;

  std::string_view names;  ///< With blanks between them.
  std::size_t least;
  std::size_t most;
  Result<Value> (*translate)(const Call& call);
};

std::span<const Function> Operators();
std::span<const Function> TimeFunctions();
std::span<const Function> NestedFunctions();

/// A function with fixed types. Nothing if none has that name and so many arguments.
Result<std::optional<Value>> TranslateFixed(const Call& call);
bool IsFixedFunction(std::string_view name);

/// Any function of one row.
Result<Value> Translate(const Call& call);

/// What surrounds the call of an aggregate or a window function.
struct Aggregation {
  bool distinct = false;
  bool ignores_nulls = false;
  std::string filter;  ///< A condition, if there is one.
  std::string window;  ///< From ` OVER` on, if there is one.
};

Result<Value> TranslateAggregate(const Call& call, Aggregation aggregation);

/// For explode and the like, an array for each column, whose name it has.
Result<Values> TranslateGenerator(const Call& call);
bool IsGenerator(std::string_view name);

/// Whether `name` is one of `names`, which have blanks between them.
bool IsAmong(std::string_view name, std::string_view names);

/// Arithmetic on decimals, rounded to `type`.
Value Calculate(std::string_view operation, const Value& a, const Value& b, const Type& type);

/// A date or timestamp plus an interval.
Result<Value> AddInterval(const Casts& casts, const Value& moment, const Value& interval);

}  // namespace levada::transforms::spark
