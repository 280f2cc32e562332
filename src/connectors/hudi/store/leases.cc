#include "connectors/hudi/store/leases.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <ctime>
#include <ranges>
#include <tuple>

#include "base/log.h"
#include "base/pause.h"
#include "connectors/hudi/store/parallel.h"

namespace levada::hudi {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

/// A table's lock is renewed this much more seldom than its pipeline's, since there may be thousands. Only
/// Spark waits that long: levada asks the pipeline's lock whether the owner lives.
constexpr int kTableFactor = 15;

/// What Hudi allows for clocks that differ.
constexpr milliseconds kHudiMargin = 500ms;

milliseconds Now() {
  timespec time{};
  ::clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec) + milliseconds(time.tv_nsec / 1'000'000);
}

milliseconds WallClock() {
  return std::chrono::floor<milliseconds>(std::chrono::system_clock::now().time_since_epoch());
}

struct LockFile {
  std::string tag;
  bool expired = true;
  std::string owner;
  milliseconds valid_until{0};
  milliseconds lease{0};
};

Result<LockFile> ReadLock(const Volume& volume, const std::string& path) {
  Storage::Version version = LEVADA_TRY(volume.Fetch(path));
  if (version.contents.empty()) return LockFile{std::move(version.tag)};
  try {
    const auto json = nlohmann::json::parse(version.contents);
    return LockFile{std::move(version.tag), json.at("expired").get<bool>(),
                    json.at("owner").get<std::string>(),
                    milliseconds(json.at("validUntil").get<std::int64_t>()),
                    milliseconds(json.value<std::int64_t>("lease", 0))};
  } catch (const nlohmann::json::exception&) {
    return Fail(ErrorKind::kBadData, "the lock {} is damaged", path).Hint("remove it, while no writer runs");
  }
}

}  // namespace

Result<bool> Leases::Store(const std::string& path, Held& held, bool expired) const {
  const Moment start = Now();
  nlohmann::json json{
      {"expired", expired}, {"validUntil", (WallClock() + held.length).count()}, {"owner", held.owner}};
  if (path == pipeline_) json["lease"] = held.length.count();
  const std::string text = json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  std::optional<std::string> tag = LEVADA_TRY(volume_.Swap(path, held.tag, text));
  if (!tag) {
    // A renewal that seemed to fail may have arrived.
    const LockFile found = LEVADA_TRY(ReadLock(volume_, path));
    if (found.expired || found.owner != held.owner || !found.owner.starts_with(owner_)) return false;
    tag = LEVADA_TRY(volume_.Swap(path, found.tag, text));
    if (!tag) return false;
  }
  held.tag = *std::move(tag);
  held.renewed = start;
  return true;
}

/// The tag of a pipeline's lock once it is released, or has not changed for its owner's whole lease.
Result<std::optional<std::string>> Leases::AwaitFree(const std::string& path) const {
  LockFile lock = LEVADA_TRY(ReadLock(volume_, path));
  if (lock.expired || lock.owner == owner_) return std::optional(lock.tag);
  log::Info("waiting to see whether the writer that holds {} is alive", path);
  // One change proves nothing: it may be the last request of an owner that has died since.
  int changes = 0;
  for (Moment since = Now(); !lock.expired && Now() < since + lock.lease;) {
    std::this_thread::sleep_for(std::min(lock.lease / 10, 500ms));
    LockFile next = LEVADA_TRY(ReadLock(volume_, path));
    if (next.tag == lock.tag) continue;
    if (!next.expired && ++changes == 2) return std::nullopt;
    lock = std::move(next);
    since = Now();
  }
  return std::optional(lock.tag);
}

Result<bool> Leases::TakePipeline(const std::string& path) {
  pipeline_ = path;
  const std::optional<std::string> tag = LEVADA_TRY(AwaitFree(path));
  if (!tag || !LEVADA_TRY(Take(path, {owner_, length_, *tag}))) return false;
  if (LEVADA_TRY(volume_.Swap(path, "", ""))) {  // Over a file that is there.
    return Fail(ErrorKind::kConfig, "the store of {} ignores conditional writes, so it cannot keep a lock",
                path)
        .Hint("it must honour If-Match and If-None-Match, as Amazon S3 and MinIO do");
  }
  keeper_ = std::jthread([this](const std::stop_token& stop) { Keep(stop); });
  return true;
}

/// Whether the levada that holds the table's lock at `path` can no longer hold that of its pipeline.
Result<bool> Leases::IsAbandoned(const std::string& path, const std::string& owner) const {
  const std::string process = owner.substr(0, owner_.size());
  const std::string pipeline = ResolvePath(ParentOf(path), owner.substr(owner_.size() + 1));
  const LockFile lock = LEVADA_TRY(ReadLock(volume_, pipeline));
  if (pipeline == pipeline_ || lock.expired || lock.owner != process) return true;
  const std::optional<std::string> tag = LEVADA_TRY(AwaitFree(pipeline));
  if (!tag) return false;
  Held broken{.owner = process, .tag = *tag};  // Or it could wake, renew its lease and go on.
  return Store(pipeline, broken, /*expired=*/true);
}

Result<bool> Leases::TakeTable(const std::string& path) {
  LEVADA_TRY(Check());
  if (const std::scoped_lock lock(mutex_); held_.contains(path)) return true;
  const LockFile lock = LEVADA_TRY(ReadLock(volume_, path));
  if (!lock.expired) {
    const bool is_levada = lock.owner.starts_with("levada ") && lock.owner.size() > owner_.size();
    const bool is_free =
        is_levada ? LEVADA_TRY(IsAbandoned(path, lock.owner)) : lock.valid_until + kHudiMargin < WallClock();
    if (!is_free) return false;
  }
  // Its last owner may have released it while this one waited.
  const LockFile last = lock.expired ? lock : LEVADA_TRY(ReadLock(volume_, path));
  if (last.tag != lock.tag && !last.expired) return false;
  const std::string owner = fmt::format("{} {}", owner_, RelativePath(ParentOf(path), pipeline_));
  return Take(path, {owner, length_ * kTableFactor, last.tag});
}

Result<bool> Leases::Take(const std::string& path, Held held) {
  if (!LEVADA_TRY(Store(path, held, /*expired=*/false))) return false;
  const std::scoped_lock lock(mutex_);
  held_[path] = std::move(held);
  FindDeadline();
  return true;
}

void Leases::FindDeadline() {
  const auto deadlines = held_ | std::views::values | std::views::transform(&Held::deadline);
  deadline_ = held_.empty() || !lost_.empty() ? Moment(0) : std::ranges::min(deadlines);
}

/// The most urgent of those that are due. False if none is.
Result<bool> Leases::RenewOne() {
  if (lost_.empty()) {
    auto due = held_ | std::views::filter([now = Now()](const auto& entry) {
                 return now >= entry.second.renewed + (entry.second.length / 4);
               });
    const auto first =
        std::ranges::min_element(due, {}, [](const auto& entry) { return entry.second.deadline(); });
    if (first == due.end()) return false;
    if (!LEVADA_TRY(Store(first->first, first->second, /*expired=*/false))) lost_ = first->first;
    FindDeadline();
  }
  if (lost_.empty()) return true;
  return Fail(ErrorKind::kTransient, "another writer has taken the lock {}", lost_);
}

Result<void> Leases::Check() {
  if (Now() < deadline_.load()) return {};
  // A lease that has run out can be renewed for as long as nobody else has taken it.
  const std::scoped_lock lock(mutex_);
  for (std::size_t left = 2 * held_.size(); Now() >= deadline_.load(); --left) {
    if (left == 0) return Fail(ErrorKind::kTransient, "the lock {} could not be renewed in time", pipeline_);
    LEVADA_TRY(RenewOne());
  }
  return {};
}

void Leases::Keep(const std::stop_token& stop) {
  const auto renew = [this] {
    const std::scoped_lock lock(mutex_);
    return RenewOne().value_or(false);
  };
  while (!stop.stop_requested()) {
    if (!renew()) std::ignore = Pause(length_ / 20, stop);
  }
}

void Leases::Release() {
  keeper_ = {};
  const std::scoped_lock lock(mutex_);
  const auto release = [this](const std::string& path, Held& held) -> Result<void> {
    LEVADA_TRY(Store(path, held, /*expired=*/true));
    return {};
  };
  Tasks tables;
  for (auto& [path, held] : held_) {
    if (path != pipeline_) tables.emplace_back([&] { return release(path, held); });
  }
  if (RunWaiting(tables) && held_.contains(pipeline_)) std::ignore = release(pipeline_, held_[pipeline_]);
  held_.clear();
  lost_.clear();
  FindDeadline();
}

}  // namespace levada::hudi
