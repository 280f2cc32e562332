#include <array>

#include "base/strings.h"
#include "transforms/spark/functions.h"
#include "transforms/spark/syntax.h"
#include "transforms/spark/time_pattern.h"

namespace levada::transforms::spark {
namespace {

using enum Kind;

Result<Value> LocalArgument(const Call& call, std::size_t index) {
  if (call[index].type.kind == kLocalTimestamp) return call[index];
  return call.casts.ToLocal(LEVADA_TRY(call.As(index, kTimestamp)));
}

Result<Value> ClockField(const Call& call) {
  return Typed(kInt, fmt::format("{}({})", call.name, LEVADA_TRY(LocalArgument(call, 0)).sql));
}

/// The first argument as a timestamp. Text is read by the second argument, or else by `otherwise`.
Result<Value> Read(const Call& call, const std::string& otherwise) {
  const Type& type = call[0].type;
  if (type.is_moment() || (call.size() == 1 && otherwise.empty()))
    return call.casts.Cast(call[0], kTimestamp);
  const std::string pattern = call.size() == 1 ? otherwise : LEVADA_TRY(call.Literal(1));
  LEVADA_TRY(TimePattern::ForReading(pattern));
  return Make(kTimestamp, "spark_parse_time({0}, {1}, {2})",
              {LEVADA_TRY(call.As(0, kString)), Value::Text(pattern), call.casts.zone()});
}

Result<Value> ToTimestamp(const Call& call) { return Read(call, ""); }

Result<Value> ToDate(const Call& call) {
  return call.size() == 1 ? call.As(0, kDate) : call.casts.Cast(LEVADA_TRY(Read(call, "")), kDate);
}

Result<Value> UnixTimestamp(const Call& call) {
  return Make(kLong, "epoch_us({0}) // 1000000", {LEVADA_TRY(Read(call, "yyyy-MM-dd HH:mm:ss"))});
}

Result<Value> FromSeconds(const Call& call) {
  return call.casts.Cast(LEVADA_TRY(call.Number(0)), kTimestamp);
}

Result<Value> Truncate(const Call& call) {
  const bool of_date = call.name == "trunc";
  std::string unit = AsciiLower(LEVADA_TRY(call.Literal(of_date ? 1 : 0)));
  if (IsAmong(unit, "yyyy yy")) unit = "year";
  if (IsAmong(unit, "mm mon")) unit = "month";
  if (unit == "dd") unit = "day";
  if (!IsAmong(unit, "year quarter month week") &&
      (of_date || !IsAmong(unit, "day hour minute second millisecond microsecond"))) {
    return Value::Null(of_date ? kDate : kTimestamp);
  }
  const Value value = LEVADA_TRY(of_date ? call.As(0, kDate) : call.As(1, kTimestamp));
  if (of_date) return Make(kDate, "date_trunc({1}, {0})", {value, Value::Text(unit)});
  const Value local = call.casts.ToLocal(value);
  const Value cut = Make(kLocalTimestamp, "date_trunc({1}, {0})", {local, Value::Text(unit)});
  if (IsAmong(unit, "year quarter month week day")) return call.casts.ToInstant(cut);
  // Within an hour that comes twice, the offset stays.
  return Make(kTimestamp, "{0} - ({1} - {2})", {value, local, cut});
}

Result<Value> Extract(const Call& call) {
  const std::string unit = AsciiLower(LEVADA_TRY(call.Literal(0)));
  if (IsAmong(unit, "year quarter month day hour minute dayofweek")) return call.Other(unit, {call[1]});
  if (unit == "week") return call.Other("weekofyear", {call[1]});
  if (unit == "dow" || unit == "doy") return call.Other(unit == "dow" ? "dayofweek" : "dayofyear", {call[1]});
  if (unit != "second") return Unsupported("the field " + unit);
  return Make(Type::Decimal(8, 6), "microsecond({0}) * 0.000001", {LEVADA_TRY(LocalArgument(call, 1))});
}

constexpr auto kTimeFunctions = std::to_array<Function>({
    {"hour minute second", 1, 1, ClockField},
    {"to_timestamp", 1, 2, ToTimestamp},
    {"to_date", 1, 2, ToDate},
    {"unix_timestamp to_unix_timestamp", 1, 2, UnixTimestamp},
    {"timestamp_seconds", 1, 1, FromSeconds},
    {"trunc date_trunc", 2, 2, Truncate},
    {"extract date_part datepart", 2, 2, Extract},
});

}  // namespace

std::span<const Function> TimeFunctions() { return kTimeFunctions; }

Result<Value> AddInterval(const Casts& casts, const Value& moment, const Value& interval) {
  const Kind kind = moment.type.kind;
  if (!moment.type.is_moment()) return Unsupported(fmt::format("adding an interval to {}", moment.type));
  if (interval.type.kind == kMonths) {
    const Value local = kind == kTimestamp ? casts.ToLocal(moment) : moment;
    const Value moved = Make(local.type, "{0} + to_months({1}::INTEGER)", {local, interval});
    return kind == kTimestamp ? casts.ToInstant(moved) : moved;
  }
  if (kind == kLocalTimestamp || (kind == kDate && interval.type.kind == kDays)) {
    return Make(kind, "{0} + to_microseconds({1})", {moment, interval});
  }
  return Make(kTimestamp, "spark_add_time({0}, {1}, {2})",
              {LEVADA_TRY(casts.Cast(moment, kTimestamp)), interval, casts.zone()});
}

}  // namespace levada::transforms::spark
