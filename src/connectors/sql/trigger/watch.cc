#include "connectors/sql/trigger/watch.h"

#include <algorithm>

#include "base/log.h"
#include "connectors/sql/trigger/lookup.h"
#include "connectors/sql/trigger/mysql_catalog.h"

namespace levada::sql::trigger {
namespace {

/// Each try at installing holds up the table's users for as long as it waits for its lock.
constexpr std::chrono::seconds kLongestPause{30};

}  // namespace

Result<void> Watch::Review(Capture capture, bool is_patient, const std::stop_token& stop) {
  capture_ = std::move(capture);
  if (!has_log()) {
    if (!progress_.Remark(std::array{ShapeOf(*capture_.table.schema)})) Doubt("its columns changed");
    progress_.log.clear();
    is_ready_ = true;
    return {};
  }
  if (!is_ready_ && Clock::now() < next_try_) return {};
  progress_.log = capture_.log.table;
  Inspection inspection = LEVADA_TRY(Inspect(session_, capture_));
  is_ready_ = inspection.is_current();
  if (!is_ready_) {
    Doubt(inspection.fault());
    if (!LEVADA_TRY(Install(inspection, is_patient, stop))) return {};
    inspection = LEVADA_TRY(Inspect(session_, capture_));
    is_ready_ = inspection.is_current();
    if (!is_ready_) return {};
  }
  pause_ = {};
  capture_.formulas = inspection.survey.formulas;
  if (!progress_.Remark(inspection.survey.marks))
    Doubt("it was truncated, altered or replaced, or its triggers were");
  if (owned_ == inspection.head->installed) return log().CheckOwner(*inspection.head);

  for (const std::string& warning : inspection.survey.warnings) log::Warn("{}", warning);
  LEVADA_TRY(TakeOver());
  owned_ = inspection.head->installed;
  return {};
}

Result<bool> Watch::Install(const Inspection& inspection, bool is_patient, const std::stop_token& stop) {
  using namespace std::chrono_literals;
  const bool is_first_try = pause_ == 0s;
  Result<void> done;
  if (settings_.installer == Installer::kExternal) {
    done = Fail(is_patient ? ErrorKind::kTransient : ErrorKind::kConfig, "{}", inspection.fault())
               .Hint("have an administrator run what `levada triggers print` shows");
    pause_ = 1s;
  } else {
    done =
        RunScript(*settings_.subject.database, LEVADA_TRY(Script(session_, capture_.log, &inspection)), stop);
    pause_ = std::clamp(2 * pause_, 1s, kLongestPause);
  }
  next_try_ = Clock::now() + pause_;
  if (done) {
    log::Info("installed the triggers of {}, with the log {}", name(), capture_.log.table);
    return true;
  }
  Error error = std::move(done).error().While("installing the triggers of {}", name());
  if (error.kind() != ErrorKind::kTransient) return error;
  if (is_first_try || pause_ == kLongestPause) {
    log::Warn("{}; waiting{}{}", error.message(), error.hint().empty() ? "" : ": ", error.hint());
  }
  return false;
}

Result<void> Watch::TakeOver() {
  LEVADA_TRY(log().TakeOver(progress_.batch));
  const std::optional<Head> head = LEVADA_TRY(log().ReadHead());
  if (!head) return log().Emptied();
  claimed_ = std::max(head->claimed, head->released);
  if (head->released > progress_.batch) Doubt("its log has let go of changes that this sink does not have");
  if (head->claimed < progress_.batch) Doubt("its database is older than what this sink has");
  if (progress_.phase != Progress::Phase::kFollowing) return {};
  return log().Release(progress_.batch);
}

void Watch::Doubt(std::string_view reason) {
  using enum Progress::Phase;
  if (progress_.phase == kNew || progress_.phase == kStale) return;
  log::Warn("{} will be copied again: {}", name(), reason);
  progress_.phase = kStale;
  progress_.copied.clear();
}

Result<LogTable::Page> Watch::Peek() const {
  return log().Peek(Design::Of(session_.engine()).EntrySize(capture_), limit_);
}

bool Watch::Explains(std::span<const LogEntry> entries) const {
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Event event = entries[i].event;
    const bool is_half = event == Event::kAfter && (i == 0 || entries[i - 1].event != Event::kBefore);
    // An adopted log's rows have no order by which to tell those after a TRUNCATE from those before.
    if (event == Event::kGap || is_half || (event == Event::kTruncate && capture_.only_blind_spots) ||
        (capture_.table.schema->key.empty() && IsSuspect(entries, i))) {
      return false;
    }
  }
  return true;
}

Result<Haul> Watch::Take(std::vector<LogEntry> entries) {
  constexpr std::size_t kLeastEntries = 64;
  limit_ = std::clamp(2 * entries.size(), kLeastEntries, LogTable::kMostEntries);
  const std::int64_t batch = progress_.batch + 1;
  LEVADA_TRY(log().Claim(entries, batch));

  const Design& design = Design::Of(session_.engine());
  const std::string in_batch = fmt::format("levada_batch = {} AND levada_id > 0", batch);
  Haul haul{name(), std::make_shared<const std::string>(capture_.log.table), std::move(entries)};
  std::string suspects;
  std::size_t suspect_count = 0;
  for (std::size_t i = 0; i < haul.entries.size(); ++i) {
    if (IsSuspect(haul.entries, i))
      suspects += fmt::format("{}{}", suspect_count++ == 0 ? "" : ",", haul.entries[i].id);
  }
  LEVADA_TRY(BeginSnapshot(session_));
  Result<Fetched> images =
      FetchAll(session_, session_.engine() == Engine::kMySql ? AsLogged(capture_.table) : capture_.table,
               fmt::format("({}) AS l", design.Entries(capture_, in_batch)), "ORDER BY levada_id, levada_op");
  if (!images) return InEntry(std::move(images).error());
  haul.images = *std::move(images);
  if (suspect_count > 0) {
    const Lookup lookup(session_, capture_.table,
                        design.Entries(capture_, fmt::format("levada_id IN ({})", suspects)));
    haul.found = LEVADA_TRY(lookup.Weigh());
    haul.rows = LEVADA_TRY(lookup.Rows());
  }
  LEVADA_TRY(session_.Execute("COMMIT"));
  const auto missing = static_cast<std::size_t>(std::ranges::count(haul.found, std::optional<std::size_t>()));
  if (haul.images.rows != haul.entries.size() || haul.found.size() != suspect_count ||
      haul.rows.rows + missing != suspect_count) {
    return Fail(ErrorKind::kFailed, "the log {} or its table was replaced while it was read", capture_.log);
  }
  progress_.batch = batch;
  return haul;
}

Result<void> Watch::Purge() {
  progress_.batch = std::max(progress_.batch, claimed_) + 1;
  for (bool is_cut = true; is_cut;) {
    const LogTable::Page page = LEVADA_TRY(log().Peek("0", LogTable::kMostEntries));
    LEVADA_TRY(log().Claim(page.entries, progress_.batch));
    LEVADA_TRY(log().Release(progress_.batch));
    is_cut = page.is_cut;
  }
  return {};
}

}  // namespace levada::sql::trigger
