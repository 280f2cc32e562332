#include "cli/validate_command.h"

#include <algorithm>
#include <set>
#include <utility>

#include "cli/answers.h"
#include "engine/service.h"

namespace levada::cli {
namespace {

/// Gives the findings, as text at once or as JSON at the end, and knows what they come to.
class Checklist {
 public:
  explicit Checklist(bool as_json) : as_json_(as_json) {}

  /// The findings that follow are of this pipeline.
  Result<void> Begin(const std::string& pipeline) {
    pipeline_ = pipeline;
    given_.clear();
    return as_json_ ? Result<void>() : Say(pipeline);
  }

  /// The parts of a pipeline find much the same, which is given once.
  Result<void> Add(std::string_view area, const Finding& finding) {
    const Result<std::string>& outcome = finding.outcome;
    const std::string_view verdict = !outcome ? "failed" : finding.warns ? "warning" : "ok";
    const std::string& message = outcome ? *outcome : outcome.error().message();
    const std::string line = fmt::format("  {:<8} {} {}: {}", verdict, area, finding.subject, message);
    if (!given_.insert(line).second) return {};
    if (!outcome) {
      const bool is_futile = outcome.error().kind() == ErrorKind::kConfig;
      status_ = std::max(status_, is_futile ? ExitStatus::kBadConfig : ExitStatus::kFailed);
    }

    Json check{{"pipeline", pipeline_}, {"area", area}, {"subject", finding.subject}, {"result", verdict}};
    check.update(outcome ? Json{{"message", message}} : ToJson(outcome.error()));
    checks_.push_back(std::move(check));
    if (as_json_) return {};
    LEVADA_TRY(Say(line));
    if (outcome || outcome.error().hint().empty()) return {};
    return Say(fmt::format("  {:<8} hint: {}", "", outcome.error().hint()));
  }

  Result<void> Add(std::string_view area, std::span<const Finding> findings) {
    for (const Finding& finding : findings) LEVADA_TRY(Add(area, finding));
    return {};
  }

  Result<ExitStatus> End() {
    const auto failed =
        std::ranges::count(checks_, "failed", [](const Json& check) { return check["result"]; });
    if (as_json_) {
      LEVADA_TRY(SayJson({{"ok", failed == 0}, {"checks", checks_}}));
    } else if (failed > 0) {
      log::Report(Fail(ErrorKind::kFailed, "{} of {} checks failed", failed, checks_.size()));
    }
    return status_;
  }

 private:
  const bool as_json_;
  std::string pipeline_;
  std::set<std::string> given_;
  std::vector<Json> checks_;
  ExitStatus status_ = ExitStatus::kDone;
};

/// `sink_failed` says that a position which cannot be read is no news.
Result<void> CheckPart(const Pipeline& part, bool names_part, bool sink_failed, Checklist& list) {
  const std::string whose = names_part ? " of " + part.label : "";
  Result<std::optional<Checkpoint>> saved = PeekPosition(part);
  if (saved) {
    LEVADA_TRY(list.Add("sink", {"position" + whose, *saved ? "one is saved" : "none is saved"}));
  } else if (!sink_failed) {
    LEVADA_TRY(list.Add("sink", {"position" + whose, saved.error()}));
  }
  const std::unique_ptr<SourceInspector> source = part.source->Inspect();
  if (!source) return list.Add("source", {"settings", "there is nothing to reach"});
  for (Finding& finding : source->Check(saved.value_or(std::nullopt))) {
    if (finding.subject == "position") finding.subject += whose;
    LEVADA_TRY(list.Add("source", finding));
  }
  return {};
}

std::vector<Finding> CheckSink(const Job& job) {
  if (job.service) return job.service->Inspect()->Check();
  const std::unique_ptr<SinkInspector> sink = job.pipeline->sink->Inspect();
  return sink ? sink->Check() : std::vector<Finding>();
}

Result<void> CheckEndpoints(const Job& job, Checklist& list) {
  const std::vector<Finding> findings = CheckSink(job);
  LEVADA_TRY(list.Add("sink", findings));
  const bool sink_failed = std::ranges::any_of(findings, [](const Finding& one) { return !one.outcome; });

  auto parts = job.parts();
  if (!parts) LEVADA_TRY(list.Add("pipeline", {"parts", parts.error()}));
  if (!parts || parts->empty())
    parts = job.pipeline ? std::vector{job.pipeline} : decltype(parts)::value_type();
  for (const std::shared_ptr<Pipeline>& part : *parts)
    LEVADA_TRY(CheckPart(*part, part != job.pipeline, sink_failed, list));
  if (parts->empty()) return {};

  // Most pipelines never write there.
  const Result<std::string> letters = CheckWritableDirectory(parts->front()->dead_letters.directory);
  if (letters) return {};
  return list.Add("pipeline", {"dead letters", letters.error().message(), true});
}

}  // namespace

Result<ExitStatus> Validate(std::span<const Job> jobs, const RunCommand& command) {
  Hush(command, log::Level::kError);
  Checklist list(command.json);
  for (const Job& job : jobs) {
    LEVADA_TRY(list.Begin(job.watched.name));
    LEVADA_TRY(list.Add("pipeline",
                        {"configuration", fmt::format("{} to {}", job.watched.source, job.watched.sink)}));
    if (!command.offline) LEVADA_TRY(CheckEndpoints(job, list));
  }
  return list.End();
}

Result<ExitStatus> ListProblemsAsJson(std::span<const Error> problems) {
  Checklist list(true);
  for (const Error& problem : problems) LEVADA_TRY(list.Add("pipeline", {"configuration", problem}));
  return list.End();
}

}  // namespace levada::cli
