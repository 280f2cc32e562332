#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "base/calendar_text.h"
#include "base/log.h"
#include "base/pause.h"
#include "config/quantity.h"
#include "connectors/sql/poll/inspectors.h"
#include "connectors/sql/poll/table_poll.h"

namespace levada::sql {
namespace {

/// The rounds of one run, over all its tables.
class Poller {
 public:
  Poller(const PollSettings& settings, Feed feed, Lookout lookout)
      : settings_(settings), feed_(std::move(feed)), lookout_(std::move(lookout)) {}

  Result<bool> Poll(Session& session, std::span<const Relation> relations) {
    LEVADA_TRY(feed_.Retire(session, relations));
    std::map<TableName, TablePoll> known = std::exchange(tables_, {});
    for (const Relation& relation : relations) {
      const TableName& name = relation.schema->name;
      if (const auto table = known.find(name);
          table != known.end() && table->second.schema() == relation.schema) {
        tables_.insert(known.extract(table));
      } else {
        LEVADA_TRY(Admit(session, relation, feed_.run().memory / relations.size()).While("polling {}", name));
      }
    }

    const ServerTime time = LEVADA_TRY(lookout_.Time());
    for (auto& [name, table] : tables_) LEVADA_TRY(table.Sight(time).While("polling {}", name));
    Micros now = time.now;
    if (std::ranges::any_of(tables_ | std::views::values, &TablePoll::has_sighted))
      now = LEVADA_TRY(lookout_.Stamp());
    Micros last_sighting = 0;
    for (auto& [name, table] : tables_) last_sighting = std::max(last_sighting, table.Stamp(now));
    const Horizon horizon = LEVADA_TRY(FindHorizon(now));
    feed_.KeepWriters(lookout_.Encode(last_sighting));

    bool has_more = false;
    for (auto& [name, table] : tables_) has_more |= LEVADA_TRY(table.Read(horizon).While("polling {}", name));
    feed_.KeepForStreamer(tables_.size() == 1 ? std::optional(tables_.begin()->second.StreamerText())
                                              : std::nullopt);
    LEVADA_TRY(feed_.Mark());
    if (!std::exchange(has_polled_, true) && !feed_.run().once) log::Info("polling by {}", settings_.cursor);
    return has_more;
  }

 private:
  Result<void> Admit(Session& session, const Relation& relation, std::size_t memory) {
    const TableName& name = relation.schema->name;
    const Feed::News news = LEVADA_TRY(feed_.Announce(session, relation));
    if (news != Feed::News::kNone && feed_.feeds_tables()) {
      log::Info("copying {} again, since its rows changed with its columns", name);
      feed_.Keep(name, Progress{.cursor = settings_.cursor, .phase = Progress::Phase::kStale}.Encode());
      if (news == Feed::News::kIdentity) LEVADA_TRY(feed_.Truncate(name));
    }
    TablePoll table = LEVADA_TRY(TablePoll::Open(settings_, session, relation, feed_, memory));
    tables_.emplace(name, std::move(table));
    return {};
  }

  Result<Horizon> FindHorizon(Micros now) {
    constexpr Micros kLongestWait = 10 * kMicrosPerSecond;
    bool is_wanted = false;
    Micros wait = 0;
    for (const auto& [name, table] : tables_) {
      is_wanted |= table.is_waiting();
      wait = std::max(wait, table.AwaitedHorizon().value_or(now) - now);
    }
    if (!is_wanted) return Horizon();
    if (wait > 0 && wait <= kLongestWait)
      LEVADA_TRY(Pause(std::chrono::milliseconds((wait / 1000) + 2), feed_.run().stop));
    return lookout_.Look().While("looking for open transactions");
  }

  const PollSettings& settings_;
  Feed feed_;
  Lookout lookout_;
  std::map<TableName, TablePoll> tables_;
  bool has_polled_ = false;
};

class PollSource final : public Source {
 public:
  PollSource(Subject subject, PollSettings settings)
      : subject_(std::move(subject)), settings_(std::move(settings)) {}

  Result<void> Read(const SourceRun& run) override {
    Feed feed = LEVADA_TRY(Feed::Open(subject_, run, "poll", settings_.as_records));
    Lookout lookout = LEVADA_TRY(Lookout::Open(*subject_.database, settings_.chosen_overlap.has_value(),
                                               feed.RecallWriters(), run.stop));
    Poller poller(settings_, std::move(feed), std::move(lookout));
    return RunRounds(subject_, run, std::chrono::seconds(1),
                     [&](Session& session, std::span<const Relation> relations) {
                       return poller.Poll(session, relations);
                     });
  }

  [[nodiscard]] std::unique_ptr<SourceInspector> Inspect() const override {
    return MakePollInspector(subject_, settings_);
  }

 private:
  Subject subject_;
  PollSettings settings_;
};

class PollMethod final : public Method {
 public:
  void Declare(OptionSet& options) override {
    options.Add("cursor", &settings_.cursor,
                "For poll: the column whose times or numbers rise as rows are written.");
    options.Add("cursor_start", &settings_.start,
                "When there is no checkpoint, leave out the rows up to this value.");
    options.AddChoice("cursor_unit", &settings_.unit, {"none", "s", "ms", "us"},
                      "What the cursor counts since 1970, if it is a number that stands for a time.");
    options.AddParsed(
        "cursor_zone", "ZONE", "",
        [this](std::string_view text) -> Result<void> {
          settings_.zone = LEVADA_TRY(TimeZone::Parse(text));
          return {};
        },
        "The zone of a cursor whose times have none. By default the server's, and UTC for SQLite.");
    options.Add("deleted", &settings_.deleted,
                "An SQL condition. Rows that meet it are passed on as deletes.");
    options.AddParsed(
        "overlap", "DURATION", "1s",
        [this](std::string_view text) -> Result<void> {
          settings_.chosen_overlap = LEVADA_TRY(ParseDuration(text));
          return {};
        },
        "How long before its transaction began a row's cursor may have been drawn. Where open transactions "
        "cannot be seen it must be set, to the longest time that one takes.");
    options.AddInteger(
        "round_size", &settings_.round_size, 0, INT64_MAX,
        "End a round after so many new rows, and those that tie with the last. 0 is no limit.");
    Feed::Declare(options, &settings_.as_records);
  }

  void Restrict(Wanted& wanted) const override { wanted.unless = settings_.deleted; }

  Result<std::unique_ptr<Source>> Make(Subject subject, const PipelineContext& /*context*/) override {
    if (settings_.cursor.empty()) {
      return Fail(ErrorKind::kConfig, "capture=poll needs a cursor")
          .Hint("name the column of each row's last change, or of its rising id, with cursor=COLUMN");
    }
    return std::make_unique<PollSource>(std::move(subject), settings_);
  }

 private:
  PollSettings settings_;
};

}  // namespace

std::unique_ptr<Method> MakePollMethod() { return std::make_unique<PollMethod>(); }

}  // namespace levada::sql
