// Arithmetic, comparisons, conditions and the other functions whose types follow from their arguments'.

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "transforms/spark/functions.h"
#include "transforms/spark/syntax.h"

namespace levada::transforms::spark {
namespace {

using enum Kind;

/// Past 38 digits, Spark gives up digits after the point, but keeps six.
Type Adjusted(int precision, int scale) {
  if (precision <= kMostDigits) return Type::Decimal(precision, scale);
  return Type::Decimal(kMostDigits, std::max(kMostDigits - (precision - scale), std::min(scale, 6)));
}

Value DecimalArithmetic(std::string_view operation, const Value& a, const Value& b) {
  const Type x = DecimalBeside(a);
  const Type y = DecimalBeside(b);
  const auto [fewer, more] = std::minmax({x.precision - x.scale, y.precision - y.scale});
  int scale = std::max(x.scale, y.scale);
  int precision = scale + (operation == "%" ? fewer : more + 1);
  if (operation == "*") {
    scale = x.scale + y.scale;
    precision = x.precision + y.precision + 1;
  } else if (operation == "/") {
    scale = std::max(6, x.scale + y.precision + 1);
    precision = x.precision - x.scale + y.scale + scale;
  }
  const Type type = Adjusted(precision, scale);
  if (precision > kMostDigits || operation == "/" || operation == "%")
    return Calculate(operation, a, b, type);
  return Typed(type, fmt::format("{}::DECIMAL({}, {}) {} {}::DECIMAL({}, {})", a.sql, precision, x.scale,
                                 operation, b.sql, precision, y.scale));
}

Result<Value> MomentArithmetic(const Call& call) {
  const bool swaps = call.name == "+" && (call[0].type.is_interval() || call[1].type.is_moment());
  const Value& moment = call[swaps ? 1 : 0];
  Value amount = call[swaps ? 0 : 1];
  if (call.name == "+" || call.name == "-") {
    if (call.name == "-") amount = Make(amount.type, "-{0}", {amount});
    if (amount.type.is_interval()) return AddInterval(call.casts, moment, amount);
    if (moment.type.kind == kDate && amount.type.is_integral())
      return call.Other("date_add", {moment, amount});
  }
  return Unsupported(fmt::format("{} {} {}", call[0].type, call.name, call[1].type));
}

Result<Value> Arithmetic(const Call& call) {
  const auto is_time = [](const Value& value) { return value.type.is_moment() || value.type.is_interval(); };
  if (std::ranges::any_of(call.arguments, is_time)) return MomentArithmetic(call);
  const std::string_view operation = call.name == "mod" ? "%" : call.name;
  Values sides;
  for (std::size_t i = 0; i < 2; ++i) {
    const Type& other = call[1 - i].type;
    sides.push_back(call[i].type.kind == kNull && other.is_number() ? Value::Null(other)
                                                                    : LEVADA_TRY(call.Number(i)));
  }
  Type type = *Wider(sides[0].type, sides[1].type);
  if (type.kind == kDecimal) return DecimalArithmetic(operation, sides[0], sides[1]);
  if (operation == "/") type = kDouble;
  for (Value& side : sides) side = LEVADA_TRY(call.casts.Cast(side, type.is_real() ? type : Type(kLong)));
  if (operation == "/") return Make(type, "{0} / nullif({1}, 0)", sides);
  if (operation == "%") return Make(type, "{0} % nullif({1}, 0)", sides);
  if (type.is_real()) return Typed(type, JoinSql(sides, fmt::format(" {} ", operation)));
  const std::string_view native = operation == "+" ? "add" : operation == "-" ? "subtract" : "multiply";
  return Wrapped(type, fmt::format("spark_{}({})", native, JoinSql(sides)));
}

Result<Value> PositiveRemainder(const Call& call) {
  const Value rest = LEVADA_TRY(call.Other("%", call.arguments));
  const Value raised = LEVADA_TRY(call.Other("%", {LEVADA_TRY(call.Other("+", {rest, call[1]})), call[1]}));
  return Make(rest.type, "CASE WHEN {0} < 0 THEN {1} ELSE {0} END", {rest, raised});
}

Result<Value> OfIntegers(const Call& call) {
  const Values sides = LEVADA_TRY(call.casts.Unify(call.arguments));
  const Type& type = sides[0].type;
  if (!type.is_integral()) return Unsupported(fmt::format("it on {}", type));
  if (call.name == "div") return Make(kLong, "{0}::BIGINT // nullif({1}, 0)", sides);
  if (call.name == "~") return Make(type, "~{0}", sides);
  return call.name == "^" ? Make(type, "xor({0}, {1})", sides)
                          : Typed(type, JoinSql(sides, fmt::format(" {} ", call.name)));
}

Result<Value> Signed(const Call& call) {
  const Value number = LEVADA_TRY(call.Number(0));
  if (call.name == "positive") return Typed(number.type, number.sql);
  if (!number.type.is_integral())
    return Make(number.type, call.name == "abs" ? "abs({0})" : "-{0}", {number});
  const std::string_view sql =
      call.name == "abs" ? "spark_multiply({0}, sign({0}))" : "spark_subtract(0, {0})";
  return Wrapped(number.type, Fill(sql, {&number, 1}));
}

Result<Value> RoundCall(const Call& call) {
  const Value number = LEVADA_TRY(call.Number(0));
  const auto scale = ParseNumber<std::int8_t>(call.size() == 1 ? "0" : LEVADA_TRY(call.Literal(1)));
  if (!scale) return Fail(ErrorKind::kConfig, "its scale must be a small whole number");
  Type type = number.type;
  if (type.is_real()) return Typed(type, fmt::format("spark_round({}::DOUBLE, {})", number.sql, *scale));
  if (type.kind == kDecimal) {
    const int kept = std::clamp<int>(*scale, 0, type.scale);
    type = Type::Decimal(std::max(type.precision - type.scale + 1 + kept, 1 - *scale), kept);
  }
  return Typed(type, fmt::format("round({}::DECIMAL(38, {}), {})", number.sql, number.type.scale, *scale));
}

Result<Value> Whole(const Call& call) {
  const Value number = LEVADA_TRY(call.Number(0));
  const Type& type = number.type;
  const std::string sql = fmt::format("{}({})", call.name == "floor" ? "floor" : "ceil", number.sql);
  if (type.is_integral()) return Typed(kLong, number.sql);
  if (type.is_real()) return Typed(kLong, fmt::format("spark_truncate({}::DOUBLE, 64)", sql));
  return Typed(type.scale == 0 ? type : Type::Decimal(type.precision - type.scale + 1, 0), sql);
}

Result<Value> Compare(const Call& call) {
  const std::string_view operation = call.name == "<=>" ? "IS NOT DISTINCT FROM" : call.name;
  const Values sides = LEVADA_TRY(call.casts.ForComparing(call[0], call[1]));
  // DuckDB puts the NULLs within these last, and Spark first.
  if (sides[0].type.is_nested() && IsAmong(call.name, "< <= > >="))
    return Unsupported(fmt::format("it on {}", sides[0].type));
  return Typed(kBoolean, JoinSql(sides, fmt::format(" {} ", operation)));
}

Result<Value> Between(const Call& call) {
  const Value above = LEVADA_TRY(call.Other(">=", {call[0], call[1]}));
  return call.Other("and", {above, LEVADA_TRY(call.Other("<=", {call[0], call[2]}))});
}

Result<Value> In(const Call& call) {
  const Values all = LEVADA_TRY(call.casts.Unify(call.arguments));
  return Typed(kBoolean, fmt::format("{} IN ({})", all[0].sql, JoinSql(std::span(all).subspan(1))));
}

Result<Value> Logic(const Call& call) {
  Values sides;
  for (std::size_t i = 0; i < call.size(); ++i) sides.push_back(LEVADA_TRY(call.As(i, kBoolean)));
  return Typed(kBoolean, JoinSql(sides, fmt::format(" {} ", call.name)));
}

/// Also `if`, which is a CASE with one condition.
Result<Value> Case(const Call& call) {
  const bool has_subject = call.size() % 2 == 0;
  Values conditions;
  Values results;
  for (std::size_t i = has_subject ? 1 : 0; i + 1 < call.size(); i += 2) {
    conditions.push_back(
        LEVADA_TRY(has_subject ? call.Other("=", {call[0], call[i]}) : call.As(i, kBoolean)));
    results.push_back(call[i + 1]);
  }
  results.push_back(call.arguments.back());
  results = LEVADA_TRY(call.casts.Unify(std::move(results)));
  std::string sql = "CASE";
  for (std::size_t i = 0; i < conditions.size(); ++i)
    sql += fmt::format(" WHEN {} THEN {}", conditions[i].sql, results[i].sql);
  return Typed(results[0].type, fmt::format("{} ELSE {} END", sql, results.back().sql));
}

Result<Value> NullTest(const Call& call) {
  return Make(kBoolean, call.name == "isnull" ? "{0} IS NULL" : "{0} IS NOT NULL", call.arguments);
}

Result<Value> NullIf(const Call& call) {
  return call.Other("if", {LEVADA_TRY(call.Other("=", call.arguments)), Value::Null(kNull), call[0]});
}

Result<Value> IfNotNull(const Call& call) {
  return call.Other("if", {LEVADA_TRY(call.Other("isnotnull", {call[0]})), call[1], call[2]});
}

Result<Value> OneOf(const Call& call) {
  const Values all = LEVADA_TRY(call.casts.Unify(call.arguments));
  const std::string_view function = call.name == "greatest" || call.name == "least" ? call.name : "coalesce";
  return Typed(all[0].type, fmt::format("{}({})", function, JoinSql(all)));
}

Result<Value> Length(const Call& call) {
  if (call[0].type.kind == kBinary) return Make(kInt, "octet_length({0})", call.arguments);
  return Make(kInt, call.name == "octet_length" ? "strlen({0})" : "length({0})",
              {LEVADA_TRY(call.As(0, kString))});
}

Result<Value> Hex(const Call& call) {
  const Type& type = call[0].type;
  const Kind taken = type.is_number() ? kLong : type.kind == kBinary ? kBinary : kString;
  return Make(kString, "hex({0})", {LEVADA_TRY(call.As(0, taken))});
}

/// Each argument's hash is the seed of the next.
Result<Value> Hash(const Call& call) {
  Value hash = Typed(kInt, "42");
  for (Value value : call.arguments) {
    const Kind kind = value.type.kind;
    std::string_view sql = kind == kLong || kind == kTimestamp
                               ? "spark_hash_number(coalesce({0}::BIGINT, 0), 8, {0} IS NULL, {1})"
                               : "spark_hash_number(coalesce({0}::BIGINT, 0), 4, {0} IS NULL, {1})";
    if (kind == kString || kind == kBinary) {
      value = LEVADA_TRY(call.casts.Cast(value, kBinary));
      sql = "spark_hash_bytes(coalesce({0}, ''::BLOB), {0} IS NULL, {1})";
    } else if (kind == kDate || kind == kTimestamp) {
      value = LEVADA_TRY(call.Other(kind == kDate ? "unix_date" : "unix_micros", {value}));
    } else if (kind > kLong) {
      return Unsupported(fmt::format("it on {}", value.type));
    }
    hash = Make(kInt, sql, {value, hash});
  }
  return hash;
}

Result<Value> NamedCast(const Call& call) {
  for (int kind = 0; kind <= static_cast<int>(kTimestamp); ++kind) {
    if (const Type type(static_cast<Kind>(kind)); format_as(type) == call.name)
      return call.casts.Cast(call[0], type);
  }
  return call.casts.Cast(call[0], Type::Decimal(10, 0));
}

Result<Value> NameOfType(const Call& call) {
  return Typed(kString, Value::Text(format_as(call[0].type)).sql);
}

constexpr auto kOperators = std::to_array<Function>({
    {"+ - * / % mod", 2, 2, Arithmetic},
    {"pmod", 2, 2, PositiveRemainder},
    {"div & | ^", 2, 2, OfIntegers},
    {"~", 1, 1, OfIntegers},
    {"negative positive abs", 1, 1, Signed},
    {"round", 1, 2, RoundCall},
    {"floor ceil ceiling", 1, 1, Whole},
    {"= == <> != < <= > >= <=>", 2, 2, Compare},
    {"between", 3, 3, Between},
    {"in", 2, Function::kMany, In},
    {"and or", 2, Function::kMany, Logic},
    {"case", 3, Function::kMany, Case},
    {"if", 3, 3, Case},
    {"isnull isnotnull", 1, 1, NullTest},
    {"nullif", 2, 2, NullIf},
    {"nvl2", 3, 3, IfNotNull},
    {"nvl ifnull", 2, 2, OneOf},
    {"coalesce greatest least", 1, Function::kMany, OneOf},
    {"length len char_length character_length octet_length", 1, 1, Length},
    {"hex", 1, 1, Hex},
    {"hash", 1, Function::kMany, Hash},
    {"boolean tinyint smallint int bigint float double decimal string binary date timestamp", 1, 1,
     NamedCast},
    {"typeof", 1, 1, NameOfType},
});

}  // namespace

std::span<const Function> Operators() { return kOperators; }

Value Calculate(std::string_view operation, const Value& a, const Value& b, const Type& type) {
  return {type, fmt::format("TRY_CAST(spark_calculate('{}', {}::VARCHAR, {}::VARCHAR, {}) AS {})", operation,
                            a.sql, b.sql, type.scale, type.Sql())};
}

}  // namespace levada::transforms::spark
