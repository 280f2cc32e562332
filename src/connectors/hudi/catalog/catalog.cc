#include "connectors/hudi/catalog/catalog.h"

#include <algorithm>

#include "base/guarded.h"
#include "base/log.h"
#include "connectors/hudi/catalog/registrar.h"

namespace levada::hudi {
namespace {

using namespace std::chrono_literals;

/// For an answer that a commit waits for, and for one that may have had to change many partitions.
constexpr auto kCheckPatience = 20s;
constexpr auto kPatience = 10min;

constexpr auto kFarewell = 5s;
constexpr std::chrono::milliseconds kFirstPause = 500ms;
constexpr std::chrono::milliseconds kLongestPause = 30s;

}  // namespace

Catalog::~Catalog() {
  std::unique_lock lock(mutex_);
  const auto is_done = [this] { return !is_busy_ && (waiting_.empty() || !outcome_); };
  if (!changed_.wait_for(lock, kFarewell, is_done) || !waiting_.empty()) {
    log::Warn("the metastore is behind the tables, until the pipeline runs again");
  }
}

Result<void> Catalog::Claim(const std::string& path, const CatalogEntry& entry) {
  for (const hive::Table& view : entry.views) {
    const auto& [name, owner] = *claimed_.try_emplace(view.database + "." + view.name, path).first;
    if (owner == path) continue;
    return Fail(ErrorKind::kConfig, "both {} and {} would be {} in the metastore", owner, path, name)
        .Hint("tell them apart with {{database}} and {{table}} in metastore_database and metastore_table");
  }
  return {};
}

Result<void> Catalog::Check(const Lake& lake, bool has_committed) {
  std::map<std::string, CatalogEntry> fresh;
  for (const auto& [path, table] : lake.tables()) {
    if (!table->fields || checked_.contains(path)) continue;
    fresh[path] = LEVADA_TRY(CatalogEntry::Of(*table, options_).While("registering {}", path));
    LEVADA_TRY(Claim(path, fresh[path]));
  }
  if (fresh.empty() && has_committed) return {};

  Result<void> outcome = [&]() -> Result<void> {
    hive::Metastore metastore = LEVADA_TRY(hive::Metastore::Connect(*options_.address, kCheckPatience));
    for (const auto& [path, entry] : fresh)
      LEVADA_TRY(CheckEntry(metastore, entry, options_.creates_database));
    return {};
  }();
  if (!outcome && !(has_committed && outcome.error().kind() == ErrorKind::kTransient)) return outcome;
  for (const auto& [path, entry] : fresh) checked_.insert(path);
  return {};
}

Result<void> Catalog::Update(const Lake& lake) {
  Entries entries;
  for (const auto& [path, table] : lake.tables()) {
    const std::vector<Event> commits = table->timeline.Commits();
    if (!table->fields || commits.empty() || noted_[path] == commits.back().time) continue;
    entries[path] = std::make_shared<CatalogEntry>(
        LEVADA_TRY(CatalogEntry::Of(*table, options_).While("registering {}", path)));
    noted_[path] = commits.back().time;
  }
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { Serve(stop); });
  const std::scoped_lock lock(mutex_);
  entries.merge(waiting_);
  waiting_ = std::move(entries);
  changed_.notify_all();
  return {};
}

Result<void> Catalog::Flush() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !is_busy_; });
  if (waiting_.empty()) return {};
  is_urgent_ = true;
  changed_.notify_all();
  changed_.wait(lock, [this] { return !is_urgent_ && !is_busy_; });
  return Result<void>(outcome_).While("the tables are committed, but the metastore is behind");
}

void Catalog::Serve(const std::stop_token& stop) {
  Registrar registrar(options_.creates_database);
  // Leaves in `entries` those that failed, and returns the first failure.
  const auto attempt = [&](Entries& entries) -> Result<void> {
    hive::Metastore metastore = LEVADA_TRY(hive::Metastore::Connect(*options_.address, kPatience, stop));
    Result<void> outcome;
    std::erase_if(entries, [&](const auto& each) {
      Result<void> done = registrar.Register(metastore, *each.second);
      if (outcome) outcome = done;
      return done.has_value();
    });
    return outcome;
  };

  std::chrono::milliseconds pause = kFirstPause;
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    Entries entries = std::exchange(waiting_, {});
    is_urgent_ = false;
    is_busy_ = true;
    lock.unlock();
    Result<void> outcome = Guarded([&] { return attempt(entries); });
    lock.lock();
    waiting_.merge(entries);  // A newer entry stays.
    is_busy_ = false;
    if (outcome && !outcome_) log::Info("the metastore has caught up");
    outcome_ = std::move(outcome);
    changed_.notify_all();
    if (outcome_ || stop.stop_requested()) {
      pause = kFirstPause;
      continue;
    }
    log::Warn("{}; commits go on, and this is tried again", outcome_.error().message());
    changed_.wait_for(lock, stop, pause, [this] { return is_urgent_; });
    pause = std::min(2 * pause, kLongestPause);
  }
}

}  // namespace levada::hudi
