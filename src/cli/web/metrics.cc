#include "cli/web/metrics.h"

#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <utility>

#include "base/file.h"
#include "base/strings.h"
#include "cli/web/status_json.h"

namespace levada::cli {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;
using Report = ProgressReport;

/// Gathers samples by family. A name that ends in `_total` is a counter's, and any other a gauge's.
class Families {
 public:
  template <typename Number>
  void Add(std::string_view name, Number value, std::string_view help, Labels labels = {}) {
    auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
    if (family == families_.end()) {
      using enum prometheus::MetricType;
      family = families_.insert(
          family, {std::string(name), std::string(help), name.ends_with("_total") ? Counter : Gauge});
    }
    prometheus::ClientMetric& sample = family->metric.emplace_back();
    sample.label = common;
    sample.label.append_range(std::move(labels));
    sample.counter.value = sample.gauge.value = static_cast<double>(value);
  }

  [[nodiscard]] std::string Text() const { return prometheus::TextSerializer().Serialize(families_); }

  Labels common;  ///< Given to each sample that is added.

 private:
  std::vector<prometheus::MetricFamily> families_;
};

void AddProcess(Families& out, Report::Time began) {
  out.Add("levada_build_info", 1, "The version of levada.", {{"version", LEVADA_VERSION}});
  out.Add("process_start_time_seconds", Seconds(began.time_since_epoch()), "When the process began.");
  out.Add("process_cpu_seconds_total", static_cast<double>(std::clock()) / CLOCKS_PER_SEC,
          "Processor time used.");
  if (const Result<std::string> sizes = ReadFile("/proc/self/statm", 1024)) {
    const std::int64_t pages = ParseNumber<std::int64_t>(SplitList(*sizes, ' ').at(1)).value_or(0);
    out.Add("process_resident_memory_bytes", pages * ::sysconf(_SC_PAGESIZE), "Memory in use.");
  }
  std::error_code error;
  const auto descriptors = std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd", error));
  if (!error) out.Add("process_open_fds", descriptors, "Open file descriptors.");
}

void AddHealth(Families& out, const Watched& pipeline, const Report& report) {
  out.Add("levada_pipeline_info", 1, "The pipeline's endpoints.",
          {{"source", AsUtf8(pipeline.source)}, {"sink", AsUtf8(pipeline.sink)}});
  out.Add("levada_pipeline_ready", report.ready(), "Whether it is copying or streaming.");
  for (std::uint8_t number = 0; number <= std::to_underlying(Report::Phase::kFailed); ++number) {
    const Report::Phase phase{number};
    out.Add("levada_pipeline_phase", report.phase == phase, "1 for the phase that it is in.",
            {{"phase", std::string(NameOf(phase))}});
  }
  out.Add("levada_pipeline_runs", report.runs, "Its Canal clients or shares of a group; otherwise 1.");
  out.Add("levada_pipeline_retries_total", report.retries, "Passing faults that it tried again after.");
  out.Add("levada_pipeline_failed_runs_total", report.failed_runs,
          "Canal clients whose runs failed for good.");
  out.Add("levada_source_connected", report.source_connected, "Whether the source is connected.");
  out.Add("levada_sink_connected", report.sink_connected, "Whether the sink is connected.");
}

void AddRows(Families& out, const Report& report) {
  for (std::uint8_t operation = 0; operation < Report::kOperations; ++operation) {
    out.Add("levada_source_events_total", report.read_by_operation[operation], "Rows read.",
            {{"operation", std::string(NameOf(Report::Operation{operation}))}});
  }
  out.Add("levada_added_events_total", report.added, "Rows that transforms added.");
  out.Add("levada_filtered_events_total", report.filtered, "Rows that transforms left out.");
  out.Add("levada_rejected_events_total", report.rejected, "Rows that became dead letters.");
  out.Add("levada_sink_events_total", report.delivered, "Rows delivered to the sink.");
  out.Add("levada_replayed_events_total", report.replayed,
          "Rows delivered but not committed before a fault.");
  out.Add("levada_schema_changes_total", report.schema_changes, "Schema changes read.");
  out.Add("levada_copy_tables_total", report.copy_totals.tables_copied, "Tables copied.");
  out.Add("levada_copy_tables_left", report.copy_totals.tables_left, "Tables still to copy.");
  out.Add("levada_copy_rows_total", report.copy_totals.rows, "Rows copied.");
  out.Add("levada_copy_rows_left", report.copy_totals.rows_left, "About how many rows are still to copy.");
}

void AddPace(Families& out, const Report& report) {
  if (report.lag)
    out.Add("levada_source_lag_seconds", Seconds(*report.lag), "The age of the oldest change that waits.");
  if (report.backlog) {
    out.Add(fmt::format("levada_source_backlog_{}", NameOf(report.backlog->unit)), report.backlog->amount,
            "What the source holds beyond what was read.");
  }
  out.Add("levada_source_last_event_age_seconds",
          Seconds(std::chrono::system_clock::now() - report.last_event.value_or(report.began)),
          "The time since a row last passed, or since the start.");
  out.Add("levada_queue_bytes", report.queue_bytes, "About the memory of the batches on their way.");
  out.Add("levada_sink_commits_total", report.commits, "Commits.");
  if (report.last_commit) {
    out.Add("levada_sink_last_commit_timestamp_seconds", Seconds(report.last_commit->time_since_epoch()),
            "When the last commit ended.");
  }
}

}  // namespace

std::string MetricsText(std::span<const Sighting> sightings, Report::Time process_began) {
  Families families;
  AddProcess(families, process_began);
  for (const auto& [pipeline, report] : sightings) {
    families.common = {{"pipeline", AsUtf8(pipeline.name)}};
    AddHealth(families, pipeline, report);
    AddRows(families, report);
    AddPace(families, report);
  }
  return families.Text();
}

}  // namespace levada::cli
