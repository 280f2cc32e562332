#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "transforms/spark/types.h"

namespace levada::transforms::spark {

/// A translated expression.
struct Value {
  /// NULL of that type.
  static Value Null(const Type& type);
  static Value Text(const std::string& text);

  Type type;
  std::string sql;                     ///< DuckDB's, of the type `type.Sql()`, and fit to be an operand.
  std::optional<std::string> literal;  ///< Its text, if it was written as one.
  std::optional<std::string> name;     ///< What Spark calls it, where we know.
  std::optional<std::size_t> carried;  ///< The column of the input that it is, untouched.
};

using Values = std::vector<Value>;

/// `pattern` with the SQL of each of `values` in place of {0}, {1} and so on.
std::string Fill(std::string_view pattern, std::span<const Value> values);

/// The SQL of `values`, with `separator` between them.
std::string JoinSql(std::span<const Value> values, std::string_view separator = ", ");

/// A value of `type` whose SQL, which may have some other type in DuckDB, is Fill(pattern, values).
Value Make(const Type& type, std::string_view pattern, const Values& values = {});

/// The same, for SQL that is complete.
Value Typed(const Type& type, std::string_view sql);

Value FieldOf(const Value& record, std::size_t index);
Value StructOf(std::vector<std::string> names, const Values& fields);

/// What a lambda over the items of `list` calls each.
Value ItemOf(const Value& list);

/// The array of `body` for each ItemOf `list`.
Value MapItems(const Value& list, const Value& body);

Value KeysOf(const Value& map);
Value ValuesOf(const Value& map);

/// Spark's rules for turning one type into another, some of which depend on the session's time zone.
class Casts {
 public:
  explicit Casts(std::string zone) : zone_(std::move(zone)) {}

  /// CAST.
  Result<Value> Cast(const Value& value, const Type& to) const;
  Result<Value> TryCast(const Value& value, const Type& to) const;

  /// As an argument is cast to what its function takes.
  Result<Value> Coerce(const Value& value, const Type& to) const;

  /// Each as the Wider type of all.
  Result<Values> Unify(Values values) const;

  /// Both as the type in which Spark compares them.
  Result<Values> ForComparing(const Value& a, const Value& b) const;

  /// The reading of the session's clock at a timestamp, and the reverse.
  [[nodiscard]] Value ToLocal(const Value& instant) const;
  [[nodiscard]] Value ToInstant(const Value& local) const;

  [[nodiscard]] Value zone() const { return Value::Text(zone_); }

 private:
  std::optional<Value> FromString(const Value& value, const Type& to) const;
  std::optional<Value> FromMoment(const Value& value, const Type& to) const;
  std::optional<Value> ToString(const Value& value) const;
  Result<Value> CastParts(const Value& value, const Type& to) const;

  std::string zone_;
};

/// An integral or decimal value as the decimal that Spark takes it for beside another decimal.
Type DecimalBeside(const Value& value);

/// An integral type's value of `wide`, a BIGINT, which wraps round.
Value Wrapped(const Type& type, std::string_view wide);

}  // namespace levada::transforms::spark
