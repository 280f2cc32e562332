#include <chrono>
#include <cmath>

#include "base/calendar_text.h"
#include "transforms/spark/native.h"
#include "transforms/spark/time_pattern.h"

namespace levada::transforms::spark {
namespace {

namespace chrono = std::chrono;
using std::int64_t;
using std::string_view;
using MaybeMoment = Result<std::optional<Moment>>;

/// The zone in which to work on `moment`.
Result<const TimeZone*> ZoneFor(Moment moment, string_view name) {
  constexpr int64_t kFarthest = 11'000'000 * kMicrosPerDay;  // As far as the standard library's years go.
  if (moment.micros > kFarthest || moment.micros < -kFarthest) {
    return Fail(ErrorKind::kBadData, "a time is not in the calendar, or is more than 30,000 years away");
  }
  const Result<TimeZone>& zone = Remembered<ParseZone>(name);
  if (!zone) return Fail(ErrorKind::kBadData, "a time zone is not known");
  return &*zone;
}

Result<Moment> ToLocal(Moment instant, string_view zone) {
  return Moment{LEVADA_TRY(ZoneFor(instant, zone))->ToLocal(instant.micros)};
}

Result<Moment> ToInstant(Moment local, string_view zone) {
  return Moment{LEVADA_TRY(ZoneFor(local, zone))->ToInstant(local.micros)};
}

/// With no `zone`, the reading of the clock.
MaybeMoment MomentOf(const TimeFields& fields, string_view zone) {
  const std::optional<int64_t> local = fields.Local();
  if (!local || (!fields.zone.empty() && !Remembered<ParseZone>(fields.zone))) return std::nullopt;
  if (zone.empty()) return Moment{*local};
  return LEVADA_TRY(ToInstant({*local}, fields.zone.empty() ? zone : fields.zone));
}

/// Takes yyyy[-M[-d]], which is whole if nothing is left.
Result<bool> TakeDate(TimeReader& in, TimeFields& fields) {
  if (!in.TakeNumber(4, 7, fields.year)) return false;
  if (fields.year > 9999 && (in.rest.empty() || in.rest.starts_with('-'))) {
    return Fail(ErrorKind::kBadData, "a text that is cast to a time has a year after 9999");
  }
  for (int* field : {&fields.month, &fields.day}) {
    if (in.rest.empty()) return true;
    if (!in.Take("-") || !in.TakeNumber(1, 2, *field)) return false;
  }
  return in.rest.empty() || in.Take(" ") || in.Take("T");
}

MaybeMoment CastToDate(string_view text) {
  TimeReader in(TrimControls(text));
  TimeFields fields;
  if (!LEVADA_TRY(TakeDate(in, fields))) return std::nullopt;
  return MomentOf(fields, "");
}

MaybeMoment CastToTimestamp(string_view text, string_view zone) {
  text = TrimControls(text);
  TimeReader in(text);
  TimeFields fields;
  if (!LEVADA_TRY(TakeDate(in, fields))) {
    TimeReader clock(text.substr(text.starts_with('T') ? 1 : 0));
    if (zone.empty() || !clock.TakeNumber(1, 2, fields.hour) || !clock.Take(":")) return std::nullopt;
    return Fail(ErrorKind::kBadData, "a text that is cast to a timestamp has no date");
  }
  if (text.ends_with('T') && in.rest.empty()) return std::nullopt;
  for (int* field : {&fields.hour, &fields.minute, &fields.second}) {
    if (in.rest.empty()) break;
    if ((field != &fields.hour && !in.Take(":")) || !in.TakeNumber(1, 2, *field)) return std::nullopt;
  }
  if (in.Take(".")) in.TakeFraction(0, text.size(), fields.micros);
  fields.zone = TrimControls(in.rest);
  return MomentOf(fields, zone);
}

// The translation has checked each pattern.

Result<std::string> Format(Moment instant, string_view pattern, string_view zone) {
  return Remembered<TimePattern::ForPrinting>(pattern)->Print(instant.micros,
                                                              *LEVADA_TRY(ZoneFor(instant, zone)));
}

MaybeMoment Parse(string_view text, string_view pattern, string_view zone) {
  const std::optional<TimeFields> fields =
      LEVADA_TRY(Remembered<TimePattern::ForReading>(pattern)->Read(text));
  return fields ? MomentOf(*fields, zone) : std::nullopt;
}

/// Adds whole days by the zone's calendar, and the rest by the clock.
Result<Moment> AddTime(Moment instant, int64_t micros, string_view zone) {
  const int64_t days = micros - (micros % kMicrosPerDay);
  if (days != 0) instant = LEVADA_TRY(ToInstant({LEVADA_TRY(ToLocal(instant, zone)).micros + days}, zone));
  LEVADA_TRY(ZoneFor(instant, zone));
  return Moment{instant.micros + (micros - days)};
}

/// Where an instant lies in a zone's calendar.
struct MonthPlace {
  MonthPlace(Moment instant, const TimeZone& zone) {
    const auto days = chrono::floor<chrono::days>(chrono::microseconds(zone.ToLocal(instant.micros)));
    const chrono::year_month_day date{chrono::sys_days(days)};
    month = (static_cast<int>(date.year()) * 12) + static_cast<int>(static_cast<unsigned>(date.month()));
    day = static_cast<int>(static_cast<unsigned>(date.day()));
    second = (instant.micros - zone.ToInstant(days.count() * kMicrosPerDay)) / kMicrosPerSecond;
    is_last = date.day() == (date.year() / date.month() / chrono::last).day();
  }

  int month = 0;
  int day = 0;
  int64_t second = 0;
  bool is_last = false;
};

Result<double> MonthsBetween(Moment later, Moment earlier, bool rounds, string_view zone) {
  const MonthPlace a(later, *LEVADA_TRY(ZoneFor(later, zone)));
  const MonthPlace b(earlier, *LEVADA_TRY(ZoneFor(earlier, zone)));
  if (a.day == b.day || (a.is_last && b.is_last)) return a.month - b.month;
  constexpr int64_t kDay = 86'400;
  const double months =
      a.month - b.month + (static_cast<double>(((a.day - b.day) * kDay) + a.second - b.second) / (31 * kDay));
  return rounds ? std::floor((months * 1e8) + 0.5) / 1e8 : months;
}

}  // namespace

void native::RegisterTimes(duckdb::Connection* connection) {
  Add<ToLocal>(connection, "local");
  Add<ToInstant>(connection, "instant");
  Add<CastToDate>(connection, "to_date");
  Add<CastToTimestamp>(connection, "to_timestamp");
  Add<Format>(connection, "format_time");
  Add<Parse>(connection, "parse_time");
  Add<AddTime>(connection, "add_time");
  Add<MonthsBetween>(connection, "months_between");
}

}  // namespace levada::transforms::spark
