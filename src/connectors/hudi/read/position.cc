#include "connectors/hudi/read/position.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/strings.h"
#include "model/streamer_checkpoint.h"

namespace levada::hudi {
namespace {

constexpr const char* kSplit = "commits";
constexpr const char* kCopySplit = "copied";
constexpr std::string_view kVersion = "1";

/// How many commits stay named, so that a writer whose clock is behind is still noticed.
constexpr std::size_t kNamedCommits = 32;

constexpr std::string_view kRequestedPrefix = "resumeFromInstantRequestTime:";
constexpr std::string_view kCompletionPrefix = "resumeFromInstantCompletionTime:";

bool IsDigits(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos;
}

Result<bool> HasArchive(const Table& table) {
  for (const char* directory : {"archived", "timeline/history"}) {
    for (const Storage::Entry& entry : LEVADA_TRY(table.storage().List(table.MetaPath(directory)))) {
      if (entry.name.starts_with(".commits_") || entry.name.ends_with(".parquet")) return true;
    }
  }
  return false;
}

}  // namespace

Error Lost(const Table& table, std::string_view cause) {
  return Fail(ErrorKind::kPositionLost, "cannot go on reading {}: {}", table.path(), cause)
      .Hint(
          "empty the destination and start afresh with `levada reset`; have the table's writer keep more "
          "commits");
}

std::string OrderFromEnd(const Timeline& timeline, std::size_t back) {
  const std::vector<Event> commits = Position().Unread(timeline);
  return back < commits.size() ? std::string(commits[commits.size() - 1 - back].order()) : "";
}

Result<Position> Position::AtStart(const Timeline& timeline, std::string_view start, std::string_view last) {
  if (start == "latest") return Through(timeline, last);
  if (start == "latest_commit") return Through(timeline, OrderFromEnd(timeline, 1));
  // HoodieStreamer writes zeros for the beginning.
  if (start != "snapshot" && start.find_first_not_of('0') != std::string_view::npos)
    return After(timeline, start);
  Position position = Through(timeline, last);
  position.copied = "";
  return position;
}

Position Position::Through(const Timeline& timeline, std::string_view order) {
  Position position;
  for (const Event& event : timeline.events()) {
    if (!event.writes()) continue;
    if (position.floor_.empty()) position.floor_ = event.time;
    if (event.completed() && event.order() <= order) position.read_.insert(event.time);
  }
  position.Settle(timeline);
  return position;
}

Result<Position> Position::After(const Timeline& timeline, std::string_view text) {
  const std::string_view time = text.substr(text.find(':') + 1);
  const std::string_view prefix = text.substr(0, text.size() - time.size());
  if (time.empty() || !IsDigits(time) ||
      (!prefix.empty() && prefix != kRequestedPrefix && prefix != kCompletionPrefix)) {
    return Fail(ErrorKind::kConfig, "'{}' is not the time of a Hudi commit", text)
        .Hint("write it as yyyyMMddHHmmssSSS");
  }
  const std::vector<Event> commits = timeline.Commits();
  const bool is_requested = prefix.empty() ? std::ranges::contains(commits, time, &Event::time) &&
                                                 !std::ranges::contains(commits, time, &Event::completion)
                                           : prefix == kRequestedPrefix;
  Position position = Through(timeline, is_requested ? "" : time);
  for (const Event& commit : commits) {
    if (is_requested && commit.time <= time) position.read_.insert(commit.time);
  }
  position.Settle(timeline);
  return position;
}

Result<std::optional<Position>> Position::From(const Checkpoint& checkpoint) {
  const auto split = checkpoint.splits.find(kSplit);
  if (split == checkpoint.splits.end()) return std::nullopt;
  // Each part has a letter before it, so that none is empty.
  const std::vector<std::string_view> parts = SplitList(split->second, ' ');
  if (parts.size() != 5 || parts[0] != kVersion) {
    return Fail(ErrorKind::kConfig, "the saved position is damaged, or is a newer levada's");
  }
  Position position;
  position.floor_ = parts[1].substr(1);
  position.settled_ = parts[2].substr(1);
  position.completion_ = parts[3].substr(1);
  for (const std::string_view time : SplitList(parts[4].substr(1), ',')) position.read_.emplace(time);
  if (checkpoint.splits.contains(kCopySplit)) position.copied = checkpoint.splits.at(kCopySplit);
  return position;
}

Checkpoint Position::Save() const {
  Checkpoint checkpoint{.source = "hudi"};
  checkpoint.splits[kSplit] =
      fmt::format("{} f{} s{} c{} r{}", kVersion, floor_, settled_, completion_, fmt::join(read_, ","));
  if (copied) {
    checkpoint.splits[kCopySplit] = *copied;
  } else if (!settled_.empty()) {
    checkpoint.splits[kStreamerSplit] = completion_.empty() ? settled_ : completion_;
  }
  return checkpoint;
}

std::vector<Event> Position::Unread(const Timeline& timeline) const {
  std::vector<Event> commits = timeline.Commits();
  std::erase_if(commits, [this](const Event& commit) { return Has(commit.time); });
  std::ranges::stable_sort(commits, {}, [](const Event& commit) { return std::string(commit.order()); });
  return commits;
}

void Position::Add(const Event& commit, const Timeline& timeline) {
  read_.insert(commit.time);
  Settle(timeline);
}

void Position::Settle(const Timeline& timeline) {
  bool is_unbroken = true;
  for (const Event& event : timeline.events()) {
    if (!event.writes()) continue;
    is_unbroken = is_unbroken && Has(event.time);
    if (is_unbroken) settled_ = std::max(settled_, event.time);
    if (Has(event.time)) completion_ = std::max(completion_, event.completion);
  }
  while (read_.size() > kNamedCommits && *std::next(read_.begin()) <= settled_) {
    read_.erase(read_.begin());
    floor_ = *read_.begin();
  }
}

bool Position::IsOn(const Timeline& timeline) const {
  return read_.empty() || std::ranges::contains(timeline.Commits(), *read_.rbegin(), &Event::time);
}

Result<void> Position::Check(const Table& table) const {
  const std::vector<Event> commits = table.timeline.Commits();
  const auto oldest = std::ranges::min_element(commits, {}, &Event::time);
  if (oldest != commits.end() && oldest->time > settled_ && LEVADA_TRY(HasArchive(table))) {
    return Lost(table,
                fmt::format("the commits before {} have been archived, and some may not have been read",
                            oldest->time));
  }
  if (IsOn(table.timeline)) return {};
  return Lost(table, fmt::format("commit {} was read, and has since been rolled back, or the table made anew",
                                 *read_.rbegin()));
}

}  // namespace levada::hudi
