#include "connectors/sql/trigger/reader.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/log.h"
#include "base/pause.h"
#include "connectors/sql/source/key_scan.h"
#include "connectors/sql/trigger/overlap.h"
#include "connectors/sql/trigger/phrases.h"
#include "databases/row_estimate.h"

namespace levada::sql::trigger {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Phase = Progress::Phase;

constexpr std::chrono::milliseconds kUsualInterval = 200ms;
constexpr std::chrono::milliseconds kIdleReview = 1s;

Origin CopyOrigin() {
  static const auto kNoLog = std::make_shared<const std::string>();
  return {.log = kNoLog,
          .time = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now())};
}

}  // namespace

Result<void> Reader::Run() {
  if (run_.resume_from) position_ = LEVADA_TRY(Position::Read(*run_.resume_from));
  adoption_.Resume(position_.in_flight.get());
  session_ = LEVADA_TRY(settings_.subject.database->Connect(run_.stop));
  LEVADA_TRY(AvoidGapLocks(*session_));
  LEVADA_TRY(settings_.CheckTriggersFire(*session_));
  LEVADA_TRY(Review({}));
  has_started_ = true;
  run_.progress.Connected();
  for (bool has_said = false;; ++rounds_) {
    const Clock::time_point start = Clock::now();
    const bool has_more = LEVADA_TRY(Round());
    if (std::ranges::all_of(watches_ | std::views::values, &Watch::is_followed)) {
      if (!std::exchange(has_said, true)) log::Info("reading the log of triggers");
      if (!has_more) run_.progress.Behind({});
      if (run_.once && LEVADA_TRY(HasReadAll())) return {};
    }
    // A round over many tables keeps the server busy for half the time at most.
    const auto spent = std::chrono::ceil<std::chrono::milliseconds>(Clock::now() - start);
    const auto usual = std::clamp<std::chrono::milliseconds>(spent, kUsualInterval, kIdleReview);
    LEVADA_TRY(Pause(has_more    ? 0ms
                     : run_.once ? kUsualInterval
                                 : settings_.subject.interval.value_or(usual),
                     run_.stop));
  }
}

Result<bool> Reader::Round() {
  std::vector<Peeked> peeked = LEVADA_TRY(Peek());
  LEVADA_TRY(Review(peeked));
  std::erase_if(peeked, [&](const Peeked& log) {
    const auto watch = watches_.find(log.table);
    if (watch == watches_.end()) return true;
    if (!watch->second.Explains(log.entries))
      watch->second.Doubt("it changed in a way that its triggers cannot say");
    Note(watch->second);
    return !watch->second.is_followed();
  });
  Trim(peeked);
  const bool has_more = std::ranges::any_of(peeked, &Peeked::is_cut);
  if (has_more) LEVADA_TRY(GaugeBacklog(peeked));
  LEVADA_TRY(Deliver(std::move(peeked)));
  auto uncopied = watches_ | std::views::values | std::views::filter([](const Watch& watch) {
                    return watch.is_ready() && !watch.is_followed();
                  });
  for (Watch& watch : uncopied) {
    const bool is_whole = watch.progress().copied.empty();
    run_.progress.WillCopy(watch.name(),
                           is_whole ? EstimateRows(*session_, watch.capture().table) : std::nullopt);
  }
  for (Watch& watch : uncopied) {
    LEVADA_TRY(Copy(watch).While("copying {}", watch.name()));
    run_.progress.Copied(watch.name());
  }
  if (settings_.adopted && !watches_.empty() && watches_.begin()->second.is_followed()) LEVADA_TRY(Sweep());
  return has_more;
}

Result<std::vector<Reader::Peeked>> Reader::Peek() {
  std::vector<Peeked> peeked;
  // So that a child's entry is never seen without its parent's.
  const bool needs_snapshot = watches_.size() > 1;
  if (needs_snapshot) LEVADA_TRY(BeginSnapshot(*session_));
  for (const auto& [table, watch] : watches_) {
    if (!watch.is_followed() || !watch.has_log()) continue;
    LogTable::Page page = LEVADA_TRY(watch.Peek());
    if (!page.entries.empty()) peeked.push_back({std::move(page), table});
  }
  if (needs_snapshot) LEVADA_TRY(session_->Execute("COMMIT"));
  return peeked;
}

Result<void> Reader::Review(std::span<const Peeked> peeked) {
  const Clock::time_point start = Clock::now();
  const bool is_full = start >= next_full_review_;
  if (!is_full && peeked.empty()) return {};
  std::set<TableName> selected;
  for (Capture& capture : LEVADA_TRY(settings_.FindCaptures(*session_))) {
    const TableName table = capture.table.schema->name;
    selected.insert(table);
    if (!is_full && !std::ranges::contains(peeked, table, &Peeked::table)) continue;
    if (settings_.adopted) LEVADA_TRY(adoption_.Open(*session_, *settings_.adopted, capture.table));
    const auto saved = position_.tables.find(table);
    Watch& watch = watches_
                       .try_emplace(table, settings_, *session_, owner_,
                                    saved == position_.tables.end() ? Progress() : *saved->second)
                       .first->second;
    const bool is_patient = !run_.once && (has_started_ || run_.resume_from);
    const std::vector<std::string> marks = watch.progress().marks;
    LEVADA_TRY(watch.Review(std::move(capture), is_patient, run_.stop));
    Note(watch);
    // A new partition that is empty now may not be at the next start.
    if (watch.is_followed() && watch.progress().marks != marks) LEVADA_TRY(Emit(nullptr, 0));
  }
  for (const auto& [table, progress] : position_.tables) {
    if (!selected.contains(table)) LEVADA_TRY(Retire(table));
  }
  // With many tables, this takes a small part of the server's time all the same.
  constexpr int kRestPerWork = 5;
  const Clock::duration rest = kRestPerWork * (Clock::now() - start);
  if (is_full) next_full_review_ = Clock::now() + std::clamp<Clock::duration>(rest, kIdleReview, 1min);
  return {};
}

/// The table was dropped or renamed, or is no longer selected. Its triggers would fill their log for ever.
Result<void> Reader::Retire(const TableName& table) {
  Progress progress = *position_.tables.at(table);
  if (watches_.erase(table) > 0) log::Warn("{} is gone, and will be copied again if it comes back", table);
  if (!progress.log.empty() && settings_.installer == Installer::kLevada) {
    const auto script = LEVADA_TRY(Script(*session_, {table.database, progress.log}, nullptr));
    const Result<void> removed = RunScript(*settings_.subject.database, script, run_.stop);
    if (!removed && removed.error().kind() != ErrorKind::kTransient) return removed;
    if (removed) progress.log.clear();
  }
  if (progress.phase != Phase::kNew) progress.phase = Phase::kStale;
  progress.copied.clear();
  position_.tables.at(table) = std::make_shared<const Progress>(std::move(progress));
  return {};
}

/// Cuts the entries down to one parcel's worth, which ends at about the same time for every table.
void Reader::Trim(std::vector<Peeked>& peeked) const {
  const auto cut_where = [](Peeked& log, const auto& is_too_much) {
    auto end = std::ranges::find_if(log.entries, is_too_much);
    if (end != log.entries.end() && end->event == Event::kAfter) ++end;
    log.is_cut = log.is_cut || end != log.entries.end();
    log.entries.erase(end, log.entries.end());
  };
  const Peeked* earliest = nullptr;
  for (Peeked& log : peeked) {
    std::size_t bytes = 0;
    cut_where(log, [&](const LogEntry& entry) {
      return std::exchange(bytes, bytes + entry.size) > parcel_bytes() / peeked.size();
    });
    if (log.is_cut && (earliest == nullptr || log.entries.back().time < earliest->entries.back().time))
      earliest = &log;
  }
  for (Peeked& log : peeked) {
    if (earliest == nullptr || &log == earliest) continue;
    cut_where(log, [&](const LogEntry& entry) { return entry.time > earliest->entries.back().time; });
  }
}

/// Goes by the ids, since to count the entries is to read them.
Result<void> Reader::GaugeBacklog(std::span<const Peeked> peeked) {
  if (Clock::now() < next_gauging_) return {};
  next_gauging_ = Clock::now() + kIdleReview;
  std::int64_t entries = 0;
  for (const Peeked& log : peeked) {
    if (log.is_cut && !log.entries.empty())
      entries += LEVADA_TRY(watches_.at(log.table).log().LastId()) - log.entries.back().id;
  }
  if (entries > 0) run_.progress.Behind({static_cast<std::uint64_t>(entries)});
  return {};
}

Result<void> Reader::Deliver(std::vector<Peeked> peeked) {
  std::vector<Haul> hauls;
  std::size_t weight = 0;
  for (Peeked& log : peeked) {
    if (log.entries.empty()) continue;
    if (settings_.adopted) position_.in_flight = adoption_.Forget();
    Watch& watch = watches_.at(log.table);
    const Haul& haul = hauls.emplace_back(LEVADA_TRY(watch.Take(std::move(log.entries))));
    weight +=
        haul.images.weight + (2 * haul.rows.weight) +
        (haul.entries.size() * (sizeof(Entry) + run_.sink.WrappingOf(watch.capture().table.facts.size())));
    Note(watch);
  }
  if (hauls.empty()) return {};
  return Emit([hauls = std::move(hauls)]() mutable { return Assemble(hauls); }, weight);
}

/// The triggers are in place by now, so a change is in the copy or in the log, or in both. One in both is
/// taken out of the log, unless the copy goes in steps. Then to apply it again ends in the same rows.
Result<void> Reader::Copy(Watch& watch) {
  Progress& progress = watch.progress();
  const Relation& table = watch.capture().table;
  const bool is_resumed = progress.phase == Phase::kCopying;
  log::Info("{} {}", is_resumed ? "going on with the copy of" : "copying", watch.name());
  if (settings_.adopted) position_.in_flight = adoption_.Forget();
  if (!is_resumed && watch.has_log()) LEVADA_TRY(watch.Purge());
  if (!is_resumed) LEVADA_TRY(EmitOpening(watch));

  const KeyScan scan{.after = progress.copied,
                     .stride = LEVADA_TRY(ChooseStride(*session_, table, Stride::kWhole)),
                     .fetch_bytes = parcel_bytes()};
  const bool in_steps = scan.stride == Stride::kShort;
  if (!in_steps) LEVADA_TRY(BeginSnapshot(*session_));
  if (!in_steps && watch.has_log())
    LEVADA_TRY(DropOverlap(*session_, watch.capture(), scan.after, settings_, owner_, run_.stop));
  std::size_t copied = 0;
  LEVADA_TRY(scan.Run(*session_, table, [&](Fetched rows, const KeyPlace& key) {
    copied += rows.rows;
    const bool can_resume = !key.empty();
    if (can_resume) progress.phase = Phase::kCopying;
    progress.copied = key;
    Note(watch);
    const std::size_t weight = rows.weight + (rows.rows * run_.sink.WrappingOf(table.facts.size()));
    auto decode = [rows = std::move(rows), origin = CopyOrigin()]() mutable -> Result<ChangeBatch> {
      return ChangeBatch{{LEVADA_TRY(rows.decode())},
                         {RowRun{.changes = static_cast<std::uint32_t>(rows.rows), .origin = origin}}};
    };
    return Emit(std::move(decode), weight, can_resume);
  }));
  if (!in_steps) LEVADA_TRY(session_->Execute("COMMIT"));

  progress.phase = Phase::kFollowing;
  progress.copied.clear();
  Note(watch);
  log::Info("copied {} rows of {}", copied, watch.name());
  return Emit(nullptr, 0);
}

/// It has no checkpoint, so a sink commits it only with the first rows.
Result<void> Reader::EmitOpening(Watch& watch) {
  ChangeBatch batch;
  if (watch.progress().phase == Phase::kStale)
    batch.entries.emplace_back(Truncate{watch.name(), CopyOrigin()});
  const SchemaPtr& schema = watch.capture().table.schema;
  const SchemaPtr before = std::exchange(announced_[watch.name()], schema);
  // A table may have no row to show that it exists.
  if (before ? before != schema : run_.sink.keeps_tables) {
    batch.entries.emplace_back(std::make_shared<const SchemaChange>(
        SchemaChange{.table = watch.name(), .before = before, .after = schema, .origin = CopyOrigin()}));
  }
  return Emit([batch = std::move(batch)]() mutable -> Result<ChangeBatch> { return std::move(batch); }, 0,
              false);
}

Result<void> Reader::Sweep() {
  while (std::optional<Adoption::News> news = LEVADA_TRY(adoption_.Next(*session_, parcel_bytes()))) {
    if (!news->in_flight) continue;
    position_.in_flight = news->in_flight;
    LEVADA_TRY(
        Emit([batch = std::move(news->batch)]() mutable -> Result<ChangeBatch> { return std::move(batch); },
             news->weight));
  }
  return {};
}

Result<bool> Reader::HasReadAll() {
  bool has = !settings_.adopted || !adoption_.is_full();
  for (const auto& [table, watch] : watches_) {
    if (!watch.has_log()) continue;
    if (!goals_.contains(table)) goals_[table] = LEVADA_TRY(watch.log().Backlog()).second;
    const std::vector<LogEntry> next = LEVADA_TRY(watch.log().Peek("0", 2)).entries;
    has = has && (next.empty() || next[0].id > goals_[table]);
  }
  return has;
}

void Reader::Note(Watch& watch) {
  position_.tables[watch.name()] = std::make_shared<const Progress>(watch.progress());
}

Result<void> Reader::Emit(std::move_only_function<Result<ChangeBatch>()> decode, std::size_t weight,
                          bool can_resume) const {
  Parcel parcel{.decode = std::move(decode), .weight = weight};
  if (can_resume) {
    parcel.checkpoint = [position = position_, scheme = settings_.subject.scheme] {
      return position.ToCheckpoint(scheme);
    };
  }
  return run_.emit(std::move(parcel));
}

std::size_t Reader::parcel_bytes() const {
  return std::clamp<std::size_t>(run_.memory / 32, 16 << 10, 1 << 20);
}

}  // namespace levada::sql::trigger
