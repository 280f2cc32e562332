#include <algorithm>
#include <array>

#include "base/strings.h"
#include "transforms/spark/syntax.h"
#include "transforms/spark/value.h"

namespace levada::transforms::spark {
namespace {

using enum Kind;

/// A double holds every number of so many digits.
constexpr int kDigitsOfDouble = 15;

/// NULL where it does not fit.
Value Fitted(const Type& to, std::string_view pattern, const Value& value) {
  return {to, fmt::format("TRY_CAST({} AS {})", Fill(pattern, {&value, 1}), to.Sql())};
}

/// From a number or a boolean.
std::optional<Value> FromNumber(const Value& value, const Type& to) {
  const Type& from = value.type;
  if (to.kind == kBoolean) return Make(to, "{0} <> 0", {value});
  if (to.kind == kDecimal)
    return Fitted(to, from.is_real() ? "spark_numeral({0}::DOUBLE::VARCHAR)" : "{0}", value);
  if (to.is_real()) {
    const bool is_long = from.kind == kDecimal && (to.kind == kFloat || from.precision > kDigitsOfDouble);
    if (is_long)
      return Make(to, to.kind == kFloat ? "spark_to_float({0}::VARCHAR)" : "spark_to_double({0}::VARCHAR)",
                  {value});
    // DuckDB fails on a double that no float holds.
    if (from.kind == kDouble)
      return Make(to, "coalesce(TRY_CAST({0} AS FLOAT), {0} * 'inf'::DOUBLE)", {value});
    return Typed(to, value.sql);
  }
  if (to.is_integral()) {
    if (from.is_real()) return Typed(to, fmt::format("spark_truncate({}::DOUBLE, {})", value.sql, to.bits()));
    if (from.kind != kDecimal)
      return from.kind < to.kind ? Typed(to, value.sql) : Wrapped(to, value.sql + "::BIGINT");
    return Wrapped(to, Fill("(((trunc({0})::HUGEINT + 9223372036854775808) & 18446744073709551615) - "
                            "9223372036854775808)::BIGINT",
                            {&value, 1}));
  }
  if (to.kind != kTimestamp || from.kind == kBoolean) return std::nullopt;
  if (!from.is_real())
    return Make(to, "make_timestamp(trunc({0}::DECIMAL(38, 18) * 1000000)::BIGINT)", {value});
  return Make(to, "CASE WHEN isfinite({0}) THEN make_timestamp(spark_truncate({0}::DOUBLE * 1e6, 64)) END",
              {value});
}

}  // namespace

Value Casts::ToLocal(const Value& instant) const {
  return Make(kLocalTimestamp, zone_ == "UTC" ? "{0}" : "spark_local({0}, {1})", {instant, zone()});
}

Value Casts::ToInstant(const Value& local) const {
  return Make(kTimestamp, zone_ == "UTC" ? "{0}" : "spark_instant({0}::TIMESTAMP, {1})", {local, zone()});
}

std::optional<Value> Casts::FromString(const Value& value, const Type& to) const {
  if (to.is_integral()) return Typed(to, fmt::format("spark_to_integer({}, {}, true)", value.sql, to.bits()));
  // Spark reads the clock for these.
  if (to.is_moment() && value.literal &&
      std::ranges::contains(std::array{"now", "today", "tomorrow", "yesterday", "epoch"},
                            AsciiLower(*value.literal))) {
    return std::nullopt;
  }
  switch (to.kind) {
    case kBoolean:
      return Make(to,
                  "CASE WHEN lower(spark_trim_controls({0})) IN ('t', 'true', 'y', 'yes', '1') THEN true "
                  "WHEN lower(spark_trim_controls({0})) IN ('f', 'false', 'n', 'no', '0') THEN false END",
                  {value});
    case kFloat:
      return Make(to, "spark_to_float({0})", {value});
    case kDouble:
      return Make(to, "spark_to_double({0})", {value});
    case kDecimal:
      return Fitted(to, "spark_numeral({0})", value);
    case kBinary:
      return Make(to, "encode({0})", {value});
    case kDate:
      return Make(to, "spark_to_date({0})", {value});
    case kLocalTimestamp:
      return Make(to, "spark_to_timestamp({0}, '')", {value});
    case kTimestamp:
      return Make(to, "spark_to_timestamp({0}, {1})", {value, zone()});
    default:
      return std::nullopt;
  }
}

std::optional<Value> Casts::ToString(const Value& value) const {
  switch (value.type.kind) {
    case kFloat:
      return Make(kString, "spark_float_text({0})", {value});
    case kDouble:
      return Make(kString, "spark_double_text({0})", {value});
    case kDecimal:
      return Make(kString, "spark_decimal_text({0}::VARCHAR)", {value});
    case kBinary:
      return Make(kString, "decode({0})", {value});
    case kTimestamp:
      return Typed(kString, ToLocal(value).sql);
    default:
      return value.type.kind < kTimestamp ? std::optional(Typed(kString, value.sql)) : std::nullopt;
  }
}

std::optional<Value> Casts::FromMoment(const Value& value, const Type& to) const {
  const Kind from = value.type.kind;
  if (to.kind == kTimestamp) return ToInstant(value);
  if (to.is_moment()) return Typed(to, from == kTimestamp ? ToLocal(value).sql : value.sql);
  if (!to.is_number() || from == kLocalTimestamp) return std::nullopt;
  if (from == kDate) return Value::Null(to);
  if (to.is_integral()) return Fitted(to, "epoch_us(date_trunc('second', {0})) // 1000000", value);
  const Value seconds = Make(kDouble, "epoch_us({0}) / 1e6", {value});
  return to.kind == kDouble ? seconds : FromNumber(seconds, to);
}

Result<Value> Casts::CastParts(const Value& value, const Type& to) const {
  if (to.kind == kArray) return MapItems(value, LEVADA_TRY(Cast(ItemOf(value), to.parts[0])));
  if (to.kind == kMap) {
    const Value keys = LEVADA_TRY(Cast(KeysOf(value), Type::Array(to.parts[0])));
    return Make(to, "map({0}, {1})", {keys, LEVADA_TRY(Cast(ValuesOf(value), Type::Array(to.parts[1])))});
  }
  Values fields;
  for (std::size_t i = 0; i < to.parts.size(); ++i)
    fields.push_back(LEVADA_TRY(Cast(FieldOf(value, i), to.parts[i])));
  return Make(to, "CASE WHEN {0} IS NOT NULL THEN {1} END", {value, StructOf(to.names, fields)});
}

Result<Value> Casts::Cast(const Value& value, const Type& to) const {
  const Type& from = value.type;
  if (from == to) return value;
  if (from.kind == kNull) return Value::Null(to);
  if (from.is_nested() && from.kind == to.kind && from.parts.size() == to.parts.size())
    return CastParts(value, to);
  std::optional<Value> cast;
  if (to.kind == kString) {
    cast = ToString(value);
  } else if (from.kind == kString) {
    cast = FromString(value, to);
  } else if (from.is_moment()) {
    cast = FromMoment(value, to);
  } else if (from.is_number() || from.kind == kBoolean) {
    cast = FromNumber(value, to);
  }
  if (cast) return *std::move(cast);
  return Unsupported(
      fmt::format("a cast of {} to {}", value.literal ? "'" + *value.literal + "'" : format_as(from), to));
}

Result<Value> Casts::TryCast(const Value& value, const Type& to) const {
  const Type& from = value.type;
  if (from.kind == kString && to.is_integral()) {
    return Typed(to, fmt::format("spark_to_integer({}, {}, false)", value.sql, to.bits()));
  }
  if (from.is_number() && to.is_integral()) return Fitted(to, "trunc({0})", value);
  if (from.is_nested() && from != to) return Unsupported(fmt::format("try_cast of {}", from));
  return Cast(value, to);
}

Result<Value> Casts::Coerce(const Value& value, const Type& to) const {
  const Type& from = value.type;
  const bool is_allowed = from == to || from.kind == kNull || (from.is_number() && to.is_number()) ||
                          (from.is_moment() && to.is_moment()) ||
                          (to.kind == kString && from.kind <= kTimestamp) ||
                          (from.kind == kString && to.kind > kBoolean && to.kind <= kTimestamp);
  if (is_allowed) return Cast(value, to);
  return Fail(ErrorKind::kConfig, "it needs {}, not {}", to, from);
}

Result<Values> Casts::Unify(Values values) const {
  // Strings go first, since a string can join two types that nothing else does.
  std::vector<Type> types;
  for (const Value& value : values)
    types.insert(value.type.kind == kString ? types.begin() : types.end(), value.type);
  Type common;
  for (const Type& type : types) {
    std::optional<Type> wider = Wider(common, type);
    if (!wider) return Fail(ErrorKind::kConfig, "{} and {} have no type in common", common, type);
    common = *std::move(wider);
  }
  for (Value& value : values) value = LEVADA_TRY(Cast(value, common));
  return values;
}

Result<Values> Casts::ForComparing(const Value& a, const Value& b) const {
  const bool is_in_order = a.type.kind == kString || a.type.kind == kBoolean ? b.type.kind != kString : false;
  const Type& low = is_in_order ? a.type : b.type;
  const Type& other = is_in_order ? b.type : a.type;
  std::optional<Type> common;
  if (low.kind == kString && other.kind != kNull) common = other.kind == kDecimal ? Type(kDouble) : other;
  if (low.kind == kBoolean && other.is_number()) common = other;
  if (!common) return Unify({a, b});
  Value left = LEVADA_TRY(Cast(a, *common));
  return Values{std::move(left), LEVADA_TRY(Cast(b, *common))};
}

}  // namespace levada::transforms::spark
