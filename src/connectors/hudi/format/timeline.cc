#include "connectors/hudi/format/timeline.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <memory>
#include <optional>

#include "base/strings.h"
#include "connectors/hudi/format/table_config.h"

namespace levada::hudi {
namespace {

using Moment = std::chrono::sys_time<std::chrono::milliseconds>;

constexpr std::size_t kTimeDigits = 17;

constexpr std::array<std::string_view, 10> kActions = {
    "commit",     "deltacommit", "replacecommit", "clustering", "logcompaction",
    "compaction", "clean",       "rollback",      "savepoint",  "restore"};
constexpr std::array<std::string_view, 3> kStates = {"requested", "inflight", "completed"};

std::optional<Event> ParseFileName(std::string_view name) {
  const std::vector<std::string_view> times = SplitList(name.substr(0, name.find('.')), '_');
  if (times.empty() || !ParseNumber<std::uint64_t>(times.front())) return std::nullopt;
  Event event{.time = std::string(times.front()),
              .completion = std::string(times.size() > 1 ? times[1] : "")};
  for (std::size_t action = 0; action < kActions.size(); ++action) {
    for (const State state : {State::kRequested, State::kInflight, State::kCompleted}) {
      event.action = static_cast<Action>(action);
      event.state = state;
      if (event.FileName() == name) return event;
    }
  }
  return std::nullopt;
}

/// A savepoint has the time of the commit that it saves. All else has one of its own.
auto Identity(const Event& event) { return std::pair(std::string_view(event.time), !event.writes()); }

const Event* FindWrite(const std::vector<Event>& events, std::string_view time) {
  const auto found = std::ranges::lower_bound(events, std::pair(time, false), {}, Identity);
  return found != events.end() && found->time == time && found->writes() ? &*found : nullptr;
}

bool IsCommittedAmong(const std::vector<Event>& events, std::string_view time) {
  if (const Event* write = FindWrite(events, time)) return write->completed();
  // Hudi can archive past a savepoint, whose commit then stays behind the rest.
  const Event* first = nullptr;
  for (auto event = events.begin(); event != events.end(); ++event) {
    if (!event->writes()) continue;
    first = &*event;
    if (event + 1 == events.end() || event[1].action != Action::kSavepoint) break;
  }
  return first != nullptr && time < first->time;
}

Moment MomentOf(std::string_view time) {
  const auto part = [&](std::size_t at, std::size_t digits) {
    return ParseNumber<int>(time.substr(std::min(at, time.size()), digits)).value_or(0);
  };
  std::tm calendar{.tm_sec = part(12, 2),
                   .tm_min = part(10, 2),
                   .tm_hour = part(8, 2),
                   .tm_mday = part(6, 2),
                   .tm_mon = part(4, 2) - 1,
                   .tm_year = part(0, 4) - 1900};
  return Moment(std::chrono::seconds(::timegm(&calendar))) + std::chrono::milliseconds(part(14, 3));
}

std::string TextOf(Moment moment, bool is_utc) {
  const auto millis = moment.time_since_epoch().count();
  const std::time_t seconds = millis / 1000;
  std::tm calendar{};
  (is_utc ? ::gmtime_r : ::localtime_r)(&seconds, &calendar);
  std::array<char, kTimeDigits> text{};
  std::strftime(text.data(), text.size(), "%Y%m%d%H%M%S", &calendar);
  return fmt::format("{}{:03}", text.data(), millis % 1000);
}

}  // namespace

std::string_view format_as(Action action) { return kActions[static_cast<std::size_t>(action)]; }
std::string_view format_as(State state) { return kStates[static_cast<std::size_t>(state)]; }

std::string Event::FileName() const {
  if (completed()) return fmt::format("{}{}{}.{}", time, completion.empty() ? "" : "_", completion, action);
  if (action == Action::kCommit && state == State::kInflight) return time + ".inflight";
  return fmt::format("{}.{}.{}", time, action, state);
}

Result<Timeline> Timeline::Load(const Storage& storage, std::string meta, const Properties& properties) {
  Timeline timeline(storage, std::move(meta));
  timeline.has_completions_ = ParseNumber<int>(Stated(properties, "table.version")) > 6;
  timeline.is_utc_ =
      properties.empty() || EqualsIgnoringCase(Stated(properties, "table.timeline.timezone"), "UTC");
  std::string_view below = Stated(properties, "timeline.path");
  if (below.empty()) below = "timeline";
  timeline.directory_ = Join(timeline.meta_, timeline.has_completions_ ? below : "");

  std::vector<Event> found;
  for (const Storage::Entry& entry : LEVADA_TRY(storage.List(timeline.directory_))) {
    if (std::optional<Event> event = ParseFileName(entry.name)) found.push_back(*std::move(event));
  }
  std::ranges::sort(found, {},
                    [](const Event& event) { return std::tie(event.time, event.state, event.action); });
  for (const Event& event : found) timeline.Record(event);
  return timeline;
}

std::vector<Event> Timeline::Commits() const {
  std::vector<Event> commits = events_;
  std::erase_if(commits, [](const Event& event) { return !event.writes() || !event.completed(); });
  return commits;
}

const Event* Timeline::WriteAt(std::string_view time) const { return FindWrite(events_, time); }

std::vector<Event> Timeline::StatesOf(const Event& event) const {
  std::vector<Event> states;
  for (auto name = file_names_.lower_bound(event.time);
       name != file_names_.end() && name->starts_with(event.time); ++name) {
    if (Event state = *ParseFileName(*name); Identity(state) == Identity(event))
      states.push_back(std::move(state));
  }
  std::ranges::sort(states, {}, &Event::state);
  return states;
}

std::string Timeline::TimeAt(std::chrono::system_clock::time_point moment) const {
  return TextOf(std::chrono::floor<std::chrono::milliseconds>(moment), is_utc_);
}

std::chrono::milliseconds Timeline::AgeOf(std::string_view time) const {
  return std::max(MomentOf(TimeAt(std::chrono::system_clock::now())) - MomentOf(time), Moment::duration(0));
}

std::string Timeline::TimeAfter(std::string_view other) const {
  std::string_view latest = other;
  for (const Event& event : events_)
    latest = std::max<std::string_view>({latest, event.time, event.completion});
  const std::string now = TimeAt(std::chrono::system_clock::now());
  return now > latest ? now : TextOf(MomentOf(latest) + std::chrono::milliseconds(1), /*is_utc=*/true);
}

bool Timeline::IsCommitted(std::string_view time) const { return IsCommittedAmong(events_, time); }

Visible Timeline::Committed() const {
  return [events = std::make_shared<const std::vector<Event>>(events_)](std::string_view time) {
    return IsCommittedAmong(*events, time);
  };
}

Result<std::string> Timeline::Read(const Event& event) const { return storage_->Read(PathOf(event)); }

Result<void> Timeline::Begin(const std::string& time, Action action, std::string_view plan) {
  if (const Event requested{time, action, State::kRequested}; !file_names_.contains(requested.FileName())) {
    const std::string path = PathOf(requested);
    LEVADA_TRY(plan.empty() ? storage_->Write(path, "") : storage_->Replace(path, plan));
    Record(requested);
  }
  const Event inflight{time, action, State::kInflight};
  if (!file_names_.contains(inflight.FileName())) {
    // Hudi 0.15 reads a clean's plan from there, to finish it or to archive it.
    LEVADA_TRY(action == Action::kClean ? storage_->Replace(PathOf(inflight), plan)
                                        : storage_->Write(PathOf(inflight), ""));
  }
  Record(inflight);
  return Sync();
}

std::string Timeline::DraftPath(const std::string& time) const {
  return fmt::format("{}/{}/{}.draft", meta_, kScratchDirectory, time);
}

Result<void> Timeline::Draft(const std::string& time, std::string_view contents) const {
  LEVADA_TRY(storage_->Write(DraftPath(time), contents));
  LEVADA_TRY(storage_->Sync(DraftPath(time)));
  return storage_->Sync(Join(meta_, kScratchDirectory));
}

Result<bool> Timeline::HasDraft(const std::string& time) const { return storage_->Exists(DraftPath(time)); }

Result<void> Timeline::Publish(const std::string& time, Action action) {
  const Event completed{time, action == Action::kCompaction ? Action::kCommit : action, State::kCompleted,
                        has_completions_ ? TimeAfter(time) : ""};
  LEVADA_TRY(storage_->Publish(DraftPath(time), PathOf(completed)));
  Record(completed);
  return {};
}

Result<void> Timeline::Complete(const std::string& time, Action action, std::string_view contents) {
  const Event inflight{time, action, State::kInflight};
  const bool was_pending = !StatesOf(inflight).empty();
  LEVADA_TRY(Draft(time, contents));
  LEVADA_TRY(Publish(time, action));
  if (was_pending || !has_completions_) return {};
  // Hudi 1.x archives an instant together with its pending file.
  file_names_.insert(inflight.FileName());
  return storage_->Write(PathOf(inflight), "");
}

Result<void> Timeline::Retract(const Event& event) {
  // Written in case archival was cut short between this instant's files.
  const Event inflight{event.time, event.action, State::kInflight};
  LEVADA_TRY(storage_->Remove(PathOf(inflight)));
  LEVADA_TRY(storage_->Write(PathOf(inflight), ""));
  LEVADA_TRY(storage_->Remove(PathOf(event)));
  file_names_.erase(event.FileName());
  Record(inflight);
  return Sync();
}

Result<void> Timeline::Forget(std::span<const Event> events) {
  std::array<std::vector<std::string>, kStates.size()> paths;
  for (const Event& event : events) {
    for (const Event& state : StatesOf(event)) {
      paths[std::to_underlying(state.state)].push_back(PathOf(state));
      file_names_.erase(state.FileName());
    }
  }
  // No instant is ever inflight without its plan.
  for (const State state : {State::kInflight, State::kRequested}) {
    LEVADA_TRY(storage_->RemoveAll(paths[std::to_underlying(state)]));
  }
  for (const std::string& path : paths.back()) LEVADA_TRY(storage_->Remove(path));
  std::erase_if(events_,
                [&](const Event& event) { return std::ranges::contains(events, Identity(event), Identity); });
  return {};
}

void Timeline::Record(const Event& event) {
  file_names_.insert(event.FileName());
  const auto place = std::ranges::lower_bound(events_, Identity(event), {}, Identity);
  if (place != events_.end() && Identity(*place) == Identity(event)) {
    *place = event;
  } else {
    events_.insert(place, event);
  }
}

}  // namespace levada::hudi
