#include "cli/status_command.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <utility>

#include "cli/answers.h"

namespace levada::cli {
namespace {

/// All that is shown of one run that has a position of its own.
struct PartStatus {
  std::string label;  ///< Empty if it is the whole pipeline.
  std::optional<Standing> standing;
  std::optional<Error> error;  ///< Why there is no standing, unless no position is saved.
  std::string letters_path;
  std::uint64_t letters = 0;

  [[nodiscard]] const std::optional<Error>& fault() const { return standing ? standing->fault : error; }

  /// A source that does not answer may do so later, and the position is known all the same.
  [[nodiscard]] bool fails() const { return error || (fault() && fault()->kind() != ErrorKind::kTransient); }
};

Result<std::uint64_t> CountLines(const std::string& path) {
  constexpr std::size_t kBlockBytes = 256 << 10;
  if (::access(path.c_str(), F_OK) != 0) return 0;
  const File file = LEVADA_TRY(File::Open(path, O_RDONLY));
  std::string block(kBlockBytes, '\0');
  std::uint64_t lines = 0;
  for (std::uint64_t offset = 0;;) {
    const std::size_t count = LEVADA_TRY(file.ReadAt(offset, block));
    if (count == 0) return lines;
    lines += static_cast<std::uint64_t>(std::ranges::count(std::span(block).first(count), '\n'));
    offset += count;
  }
}

/// Each seat of a group has a file of its own, called NAME.SEAT.jsonl.
Result<std::uint64_t> CountLetters(const Pipeline& part) {
  const DeadLetterPolicy& policy = part.dead_letters;
  if (part.source->group() == nullptr) return CountLines(DeadLetters(policy).path());
  std::uint64_t count = 0;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(policy.directory, absent)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(policy.name + '.') && name.ends_with(".jsonl"))
      count += LEVADA_TRY(CountLines(entry.path()));
  }
  return count;
}

PartStatus StatusOf(const Pipeline& part, bool is_whole) {
  PartStatus status{.label = is_whole ? "" : part.label,
                    .letters_path = part.source->group() == nullptr ? DeadLetters(part.dead_letters).path()
                                                                    : part.dead_letters.directory};
  if (const Result<std::optional<Checkpoint>> saved = PeekPosition(part); !saved) {
    status.error = saved.error();
  } else if (*saved) {
    status.standing = StandingOf(part, **saved);
  }
  const Result<std::uint64_t> letters = CountLetters(part);
  if (!letters) log::Report(letters.error());
  status.letters = letters.value_or(0);
  return status;
}

std::vector<PartStatus> StatusOf(const Job& job) {
  const auto parts = job.parts();
  if (!parts) return {{.error = parts.error()}};
  std::vector<PartStatus> statuses;
  for (const std::shared_ptr<Pipeline>& part : *parts)
    statuses.push_back(StatusOf(*part, part == job.pipeline));
  if (statuses.empty()) statuses.emplace_back();
  return statuses;
}

double SecondsIn(std::chrono::milliseconds span) { return std::chrono::duration<double>(span).count(); }

std::string SpelledLag(std::chrono::milliseconds lag) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(lag).count();
  const auto minutes = seconds / 60;
  const auto hours = minutes / 60;
  if (hours >= 24) return fmt::format("{} d {} h", hours / 24, hours % 24);
  if (hours > 0) return fmt::format("{} h {} min", hours, minutes % 60);
  return minutes > 0 ? fmt::format("{} min {} s", minutes, seconds % 60) : fmt::format("{} s", seconds);
}

Json AsJson(const Watched& pipeline, const PartStatus& status) {
  Json json{{"name", pipeline.name}, {"part", nullptr},     {"source", pipeline.source},
            {"sink", pipeline.sink}, {"position", nullptr}, {"backlog", nullptr},
            {"lag_seconds", nullptr}};
  if (!status.label.empty()) json["part"] = status.label;
  if (const std::optional<Standing>& standing = status.standing) {
    json["position"] = Json::object();
    for (const auto& [label, value] : standing->positions) json["position"][label] = value;
    if (const std::optional<Backlog>& backlog = standing->backlog)
      json["backlog"] = {{"amount", backlog->amount}, {"unit", NameOf(backlog->unit)}};
    if (standing->lag) json["lag_seconds"] = SecondsIn(*standing->lag);
  }
  json["dead_letters"] = {{"count", status.letters}, {"path", status.letters_path}};
  json["error"] = status.fault() ? ToJson(*status.fault()) : Json();
  return json;
}

/// `no_position` says why none may be saved.
Result<void> Show(const Watched& pipeline, const PartStatus& status, std::string_view no_position) {
  LEVADA_TRY(
      Say(status.label.empty() ? pipeline.name : fmt::format("{}, part {}", pipeline.name, status.label)));
  LEVADA_TRY(SayRow("source", pipeline.source));
  LEVADA_TRY(SayRow("sink", pipeline.sink));
  if (const std::optional<Standing>& standing = status.standing) {
    for (const auto& [label, value] : standing->positions) LEVADA_TRY(SayRow(label, value));
    if (standing->backlog) LEVADA_TRY(SayRow("backlog", Spelled(*standing->backlog)));
    if (standing->lag) LEVADA_TRY(SayRow("lag", SpelledLag(*standing->lag)));
  } else {
    LEVADA_TRY(SayRow("position", status.error ? "unknown" : no_position));
  }
  if (status.letters > 0)
    LEVADA_TRY(SayRow("dead letters", fmt::format("{} in {}", status.letters, status.letters_path)));
  if (!status.fault()) return {};
  if (status.fails()) {
    log::Report(*status.fault());
    return {};
  }
  return SayRow("lag", "unknown: " + status.fault()->message());
}

}  // namespace

Result<ExitStatus> ShowStatus(std::span<const Job> jobs, const RunCommand& command) {
  Hush(command, log::Level::kError);
  Json listed = Json::array();
  bool fails = false;
  for (const Job& job : jobs) {
    const std::string_view no_position =
        job.writes_stdout && !command.state ? "none: standard output keeps one only with --state" : "none";
    for (const PartStatus& status : StatusOf(job)) {
      fails = fails || status.fails();
      listed.push_back(AsJson(job.watched, status));
      if (!command.json) LEVADA_TRY(Show(job.watched, status, no_position));
    }
  }
  if (command.json) LEVADA_TRY(SayJson({{"pipelines", std::move(listed)}}));
  return fails ? ExitStatus::kFailed : ExitStatus::kDone;
}

}  // namespace levada::cli
