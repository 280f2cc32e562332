#include "cli/web/status_json.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace levada::cli {
namespace {

using Json = nlohmann::ordered_json;
using Report = ProgressReport;

constexpr int kVersion = 1;

std::string Dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json Milliseconds(std::optional<Report::Time> time) {
  return time ? Json(time->time_since_epoch() / std::chrono::milliseconds(1)) : Json();
}

Json LagSeconds(std::optional<std::chrono::milliseconds> lag) { return lag ? Json(Seconds(*lag)) : Json(); }

template <typename Items, typename Describe>
Json ArrayOf(const Items& items, const Describe& describe) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(describe(item));
  return array;
}

std::string_view AccessName(Access access) {
  return std::array{"granted", "needs_token", "wrong_token", "not_local"}.at(std::to_underlying(access));
}

Json RowsOf(const Report& report) {
  Json operations;
  for (std::uint8_t operation = 0; operation < Report::kOperations; ++operation)
    operations[NameOf(Report::Operation{operation})] = report.read_by_operation[operation];
  return {{"read", report.read},         {"added", report.added},       {"delivered", report.delivered},
          {"filtered", report.filtered}, {"rejected", report.rejected}, {"replayed", report.replayed},
          {"operations", operations}};
}

Json CopyOf(const Report& report) {
  const Report::CopyTotals& totals = report.copy_totals;
  return {{"tables_copied", totals.tables_copied},
          {"tables_left", totals.tables_left},
          {"rows", totals.rows},
          {"rows_left", totals.rows_left},
          {"tables", ArrayOf(report.copies, [](const Report::TableCopy& copy) -> Json {
             return {{"table", copy.table},
                     {"rows", copy.rows},
                     {"expected", copy.expected ? Json(*copy.expected) : Json()},
                     {"began", Milliseconds(copy.began)},
                     {"ended", Milliseconds(copy.ended)}};
           })}};
}

/// The members that hold text from the source. All that could quote a row passes through `quoting`.
Json TextsOf(const Report& report, Access access) {
  const auto quoting = [&](const std::string& text) { return access == Access::kRows ? Json(text) : Json(); };
  const auto split = [&](const Report::Split& one) -> Json {
    return {{"run", one.run}, {"split", one.name}, {"position", quoting(one.position)}};
  };
  const auto change = [&](const Report::SchemaEvent& one) -> Json {
    return {{"time", Milliseconds(one.time)},
            {"table", one.table},
            {"summary", one.summary},
            {"statement", quoting(one.statement)}};
  };
  const auto letter = [&](const Report::Letter& one) -> Json {
    return {{"time", Milliseconds(one.time)}, {"reason", quoting(one.reason)},
            {"origin", one.origin},           {"offset", one.offset},
            {"masked", !one.record},          {"record", one.record ? quoting(*one.record) : Json()}};
  };
  const auto error = [&](const Error& one) -> Json {
    return {{"time", Milliseconds(report.last_error_time)},
            {"message", quoting(one.message())},
            {"hint", quoting(one.hint())}};
  };
  return {{"position", ArrayOf(report.position, split)},
          {"last_error", report.last_error ? error(*report.last_error) : Json()},
          {"recent_schema_changes", ArrayOf(report.recent_schema_changes, change)},
          {"recent_dead_letters", ArrayOf(report.recent_letters, letter)}};
}

Json FiguresOf(const Watched& pipeline, const Report& report) {
  const std::optional<Backlog>& backlog = report.backlog;
  return {{"name", pipeline.name},
          {"source", pipeline.source},
          {"transforms", pipeline.transforms},
          {"sink", pipeline.sink},
          {"phase", NameOf(report.phase)},
          {"ready", report.ready()},
          {"source_connected", report.source_connected},
          {"sink_connected", report.sink_connected},
          {"began", Milliseconds(report.began)},
          {"runs", report.runs},
          {"rows", RowsOf(report)},
          {"lag_seconds", LagSeconds(report.lag)},
          {"backlog", backlog ? Json{{"amount", backlog->amount}, {"unit", NameOf(backlog->unit)}} : Json()},
          {"last_event", Milliseconds(report.last_event)},
          {"queue_bytes", report.queue_bytes},
          {"commits", report.commits},
          {"last_commit", Milliseconds(report.last_commit)},
          {"splits", report.splits},
          {"retries", report.retries},
          {"schema_changes", report.schema_changes},
          {"copy", CopyOf(report)}};
}

}  // namespace

std::string StatusJson(std::span<const Sighting> sightings, Access access, const History& history,
                       History::Time since) {
  const auto sample = [](const History::Sample& one) {
    return Json::array(
        {Milliseconds(one.time), std::round(one.rows_per_second * 10) / 10, LagSeconds(one.lag)});
  };
  const auto pipeline = [&](const Sighting& one) {
    Json json = FiguresOf(one.pipeline, one.report);
    json.update(TextsOf(one.report, access));
    json["history"] = ArrayOf(history.After(one.pipeline.name, since), sample);
    return json;
  };
  return Dump({{"version", kVersion},
               {"levada", LEVADA_VERSION},
               {"now", Milliseconds(std::chrono::system_clock::now())},
               {"row_access", AccessName(access)},
               {"pipelines", ArrayOf(sightings, pipeline)}}) +
         "\n";
}

std::string AsUtf8(std::string_view text) { return Json::parse(Dump(text)); }

}  // namespace levada::cli
