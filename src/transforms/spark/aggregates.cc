#include "transforms/spark/functions.h"
#include "transforms/spark/syntax.h"

namespace levada::transforms::spark {
namespace {

using enum Kind;

constexpr std::string_view kRankings = "row_number rank dense_rank";
constexpr std::string_view kOfOneValue =
    "min max first first_value last last_value any_value collect_list array_agg collect_set";
constexpr std::string_view kOfOneNumber =
    "sum avg mean stddev stddev_samp stddev_pop variance var_samp var_pop";
constexpr std::string_view kOfOneTruth = "count_if bool_and bool_or every any some";

class Aggregator {
 public:
  Aggregator(const Call& call, Aggregation aggregation) : call_(call), how_(std::move(aggregation)) {}

  Result<Value> Translate() {
    const std::string_view name = call_.name;
    const std::size_t count = call_.size();
    if (name == "count") return Count();
    if (count == 1 && IsAmong(name, kOfOneNumber)) return OfNumber(LEVADA_TRY(call_.Number(0)));
    if (count == 1 && IsAmong(name, kOfOneTruth)) {
      const Value truth = LEVADA_TRY(call_.As(0, kBoolean));
      if (name == "count_if") return Apply(kLong, "count", "nullif(" + truth.sql + ", false)");
      return Apply(kBoolean, IsAmong(name, "bool_and every") ? "bool_and" : "bool_or", truth.sql);
    }
    if ((count == 1 || count == 2) && IsAmong(name, "first first_value last last_value any_value"))
      return End();
    if (count == 1 && IsAmong(name, kOfOneValue)) return OfValue();
    if (count == 2 && IsAmong(name, "max_by min_by")) {
      return Apply(call_[0].type, name == "max_by" ? "arg_max_null" : "arg_min_null",
                   JoinSql(call_.arguments));
    }
    if (count == 0 && IsAmong(name, kRankings)) return Apply(kInt, name, "");
    if (count == 0 && IsAmong(name, "percent_rank cume_dist")) return Apply(kDouble, name, "");
    if (count == 1 && name == "ntile") return Apply(kInt, name, call_[0].sql);
    if (count >= 1 && count <= 3 && IsAmong(name, "lag lead")) {
      Values arguments = call_.arguments;
      if (count == 3) arguments[2] = LEVADA_TRY(call_.As(2, call_[0].type));
      return Apply(call_[0].type, name, JoinSql(arguments) + (how_.ignores_nulls ? " IGNORE NULLS" : ""));
    }
    return Unsupported(fmt::format("it over many rows, with {} arguments,", count));
  }

 private:
  [[nodiscard]] Value Apply(const Type& type, std::string_view function, std::string_view arguments) const {
    const std::string filter = how_.filter.empty() ? "" : fmt::format(" FILTER (WHERE {})", how_.filter);
    return Typed(type, fmt::format("{}({}{}){}{}", function, how_.distinct ? "DISTINCT " : "", arguments,
                                   filter, how_.window));
  }

  void SkipNulls(const Value& value) {
    how_.filter += (how_.filter.empty() ? "" : " AND ") + value.sql + " IS NOT NULL";
  }

  Value Count() {
    if (call_.size() <= 1) return Apply(kLong, "count", call_.size() == 0 ? "*" : call_[0].sql);
    for (const Value& value : call_.arguments) SkipNulls(value);
    return Apply(kLong, "count", fmt::format("row({})", JoinSql(call_.arguments)));
  }

  [[nodiscard]] Value OfNumber(const Value& number) const {
    const Type& type = number.type;
    const bool is_sum = call_.name == "sum";
    if (type.kind == kDecimal && IsAmong(call_.name, "sum avg mean")) {
      Value sum = Apply(Type::Decimal(type.precision + 10, type.scale), "sum", number.sql);
      if (is_sum) return sum;
      return Calculate("/", sum, Apply(kLong, "count", number.sql),
                       Type::Decimal(type.precision + 4, type.scale + 4));
    }
    if (is_sum && type.is_integral()) return Apply(kLong, "sum", number.sql);
    return Apply(kDouble, call_.name, number.sql + "::DOUBLE");
  }

  Result<Value> End() {
    const bool skips = how_.ignores_nulls || (call_.size() == 2 && LEVADA_TRY(call_.Literal(1)) == "true");
    const std::string function = call_.name.starts_with("last") ? "last" : "first";
    if (!how_.window.empty())
      return Apply(call_[0].type, function + "_value", call_[0].sql + (skips ? " IGNORE NULLS" : ""));
    if (skips) SkipNulls(call_[0]);
    return Apply(call_[0].type, function, call_[0].sql);
  }

  Value OfValue() {
    if (IsAmong(call_.name, "min max")) return Apply(call_[0].type, call_.name, call_[0].sql);
    SkipNulls(call_[0]);
    how_.distinct = how_.distinct || call_.name == "collect_set";
    const Value list = Apply(Type::Array(call_[0].type), "list", call_[0].sql);
    return Make(list.type, "coalesce({0}, [])", {list});
  }

  const Call& call_;
  Aggregation how_;
};

}  // namespace

bool IsAggregate(std::string_view function) {
  return IsAmong(function, kOfOneValue) || IsAmong(function, kOfOneNumber) ||
         IsAmong(function, kOfOneTruth) || IsAmong(function, "count max_by min_by");
}

Result<Value> TranslateAggregate(const Call& call, Aggregation aggregation) {
  return Aggregator(call, std::move(aggregation)).Translate().While("{}", call.name);
}

}  // namespace levada::transforms::spark
