#include "connectors/sql/poll/inspectors.h"

#include <utility>

#include "connectors/sql/poll/cursor_queries.h"
#include "connectors/sql/source/subject_inspector.h"
#include "databases/row_estimate.h"

namespace levada::sql {
namespace {

constexpr std::string_view kToBeCopied = "to be truncated and copied again";

/// Of a source whose position is a Feed's.
class FeedInspector : public SubjectInspector {
 public:
  FeedInspector(Subject subject, std::string_view method)
      : SubjectInspector(std::move(subject)), method_(method) {}

 protected:
  /// Only one of the results may be in use at a time.
  Result<Feed> FeedAt(const std::optional<Checkpoint>& saved) {
    run_.resume_from = saved;
    return Feed::Open(subject(), run_, method_, false);
  }

  Finding CheckPosition(const std::optional<Checkpoint>& saved) {
    const Result<Feed> feed = FeedAt(saved);
    if (!feed) return {"position", feed.error()};
    return {"position", saved ? "a run goes on from it" : "a run would begin with the first round"};
  }

  Result<Checkpoint> Disown(const std::optional<Checkpoint>& saved,
                            std::span<const TableName> tables) override {
    Feed feed = LEVADA_TRY(FeedAt(saved));
    for (const TableName& table : tables) feed.Keep(table, std::string(Feed::kDisowned));
    return feed.position();
  }

 private:
  const std::string_view method_;
  SourceRun run_;
};

class CopyInspector final : public FeedInspector {
 public:
  explicit CopyInspector(Subject subject) : FeedInspector(std::move(subject), "copy") {}

  Result<Standing> Describe(const Checkpoint& saved) override {
    Standing standing;
    for (auto& [table, text] : LEVADA_TRY(FeedAt(saved)).ListTexts()) {
      if (text == Feed::kDisowned) text = kToBeCopied;
      standing.positions.emplace_back(table, text.starts_with('[') ? "copied up to the key " + text : text);
    }
    if (standing.positions.empty()) standing.positions.emplace_back("round", "the last one is complete");
    return standing;
  }

 private:
  std::vector<Finding> CheckMethod(Session& /*session*/, std::span<const Relation> /*relations*/,
                                   const std::optional<Checkpoint>& saved) override {
    return {CheckPosition(saved)};
  }
};

/// A table that is to be copied has no progress yet.
Result<Progress> ProgressIn(std::string_view text) {
  if (text.empty() || text == Feed::kDisowned) return Progress();
  return Progress::Decode(text).While("the saved position");
}

class PollInspector final : public FeedInspector {
 public:
  PollInspector(Subject subject, PollSettings settings)
      : FeedInspector(std::move(subject), "poll"), settings_(std::move(settings)) {}

  Result<Standing> Describe(const Checkpoint& saved) override {
    const Feed feed = LEVADA_TRY(FeedAt(saved));
    if (!feed.inherited().empty()) return Standing{.positions = {{settings_.cursor, feed.inherited()}}};
    Standing standing;
    for (const auto& [table, text] : feed.ListTexts())
      standing.positions.emplace_back(table, LEVADA_TRY(Spelled(text)));
    if (Result<void> measured = Measure(feed, standing); !measured)
      return Standing{.positions = std::move(standing.positions), .fault = std::move(measured).error()};
    return standing;
  }

  /// Also to `latest`, or to a value of the cursor as cursor_start takes it.
  Result<Checkpoint> Move(const std::optional<Checkpoint>& saved, std::string_view position) override {
    if (position == kSnapshotPosition) return FeedInspector::Move(saved, position);
    Feed feed = LEVADA_TRY(FeedAt(FeedAt(saved) ? saved : std::nullopt));
    const std::unique_ptr<Session> session = LEVADA_TRY(subject().database->Connect({}));
    for (const Relation& relation : LEVADA_TRY(subject().selection->Find(*session))) {
      const TableName& name = relation.schema->name;
      feed.Keep(name,
                LEVADA_TRY(ProgressAfter(position, *session, relation).While("polling {}", name)).Encode());
    }
    return feed.position();
  }

 private:
  Result<Checkpoint> Disown(const std::optional<Checkpoint>& saved,
                            std::span<const TableName> tables) override {
    if (settings_.start.empty()) return FeedInspector::Disown(saved, tables);
    return Fail(ErrorKind::kConfig,
                "the table would be truncated, and cursor_start would leave rows out of its copy")
        .Hint("remove cursor_start first");
  }

  static Result<std::string> Spelled(std::string_view text) {
    if (text == Feed::kDisowned) return std::string(kToBeCopied);
    const Progress progress = LEVADA_TRY(ProgressIn(text));
    if (progress.phase < Progress::Phase::kCatching) return "being copied";
    const Sighting* top = progress.Top();
    return top == nullptr ? "no row yet" : fmt::format("{} up to {}", progress.cursor, top->value);
  }

  [[nodiscard]] Result<Cursor> CursorOf(const Relation& relation) const {
    return Cursor::Of(relation, settings_.cursor, settings_.unit);
  }

  std::vector<Finding> CheckMethod(Session& /*session*/, std::span<const Relation> relations,
                                   const std::optional<Checkpoint>& saved) override {
    std::vector<Finding> findings;
    for (const Relation& relation : relations) {
      const TableName& name = relation.schema->name;
      if (const Result<Cursor> cursor = CursorOf(relation).While("polling {}", name); !cursor) {
        findings.emplace_back("cursor", cursor.error());
      } else if (!cursor->is_indexed() && !relation.indexes.empty()) {
        findings.emplace_back(
            "cursor", fmt::format("no index starts with it, so each round reads all of {}", name), true);
      }
    }
    if (findings.empty()) findings.emplace_back("cursor", settings_.cursor);

    const Result<Lookout> lookout =
        Lookout::Open(*subject().database, settings_.chosen_overlap.has_value(), "", {});
    findings.emplace_back("late commits",
                          lookout ? Result<std::string>("they are waited for") : lookout.error());
    findings.push_back(CheckPosition(saved));
    return findings;
  }

  Result<Progress> ProgressAfter(std::string_view position, Session& session,
                                 const Relation& relation) const {
    const Cursor cursor = LEVADA_TRY(CursorOf(relation));
    const CursorQueries queries = LEVADA_TRY(CursorQueries::Of(session, relation, cursor));
    const std::optional<std::string> value =
        position == "latest" ? LEVADA_TRY(queries.Greatest(LEVADA_TRY(queries.Above(std::nullopt))))
                             : cursor.FromSpark(position, 0);
    Progress progress{.cursor = cursor.column().name, .phase = Progress::Phase::kPolling};
    if (!value) return progress;
    progress.floor = Floor{{*value}, true};
    if (position == "latest" && cursor.TimeOf(*value)) {
      // Later changes may have the same time, and a row from the future must not hide those before it.
      const ServerTime time = LEVADA_TRY(ReadTime());
      const Micros now = NowOf(cursor, time);
      progress.floor =
          Floor{{cursor.TimeOf(*value) > now ? cursor.ValueAt(now, *value) : *value, time.now}, false};
    }
    if (!cursor.Check(*value) || !queries.Above(progress.floor)) {
      return Fail(ErrorKind::kConfig, "'{}' is not snapshot, latest, or a value of the cursor '{}'", *value,
                  progress.cursor);
    }
    return progress;
  }

  [[nodiscard]] Result<ServerTime> ReadTime() const {
    return LEVADA_TRY(Lookout::Open(*subject().database, true, "", {})).Time();
  }

  /// As the cursor would have it.
  [[nodiscard]] Micros NowOf(const Cursor& cursor, const ServerTime& time) const {
    if (cursor.is_in_utc()) return time.now;
    return settings_.zone ? settings_.zone->ToLocal(time.now) : time.now + time.offset;
  }

  Result<void> Measure(const Feed& feed, Standing& standing) const {
    const ServerTime time = LEVADA_TRY(ReadTime());
    const std::unique_ptr<Session> session = LEVADA_TRY(subject().database->Connect({}));
    for (const Relation& relation : LEVADA_TRY(subject().selection->Find(*session))) {
      const Progress progress = LEVADA_TRY(ProgressIn(feed.Recall(relation.schema->name)));
      LEVADA_TRY(MeasureTable(*session, relation, progress, time, standing));
    }
    return {};
  }

  Result<void> MeasureTable(Session& session, const Relation& relation, const Progress& progress,
                            const ServerTime& time, Standing& standing) const {
    const Cursor cursor = LEVADA_TRY(CursorOf(relation));
    const bool is_copied =
        progress.phase >= Progress::Phase::kCatching && progress.cursor == cursor.column().name;
    if (const auto rows = is_copied ? std::nullopt : EstimateRows(session, relation)) {
      AddWaiting(*rows, std::nullopt, standing);
      return {};
    }
    const CursorQueries queries = LEVADA_TRY(CursorQueries::Of(session, relation, cursor));
    const Sighting* top = is_copied ? progress.Top() : nullptr;
    const std::string unread =
        LEVADA_TRY(queries.Above(top == nullptr ? std::nullopt : std::optional(Floor{*top, true})));
    std::optional<std::chrono::microseconds> age;
    if (const std::optional<Micros> oldest = cursor.TimeOf(LEVADA_TRY(queries.Nth(unread, 1)).value_or(""))) {
      age.emplace(NowOf(cursor, time) - *oldest);
    }
    AddWaiting(LEVADA_TRY(queries.Count(unread)), age, standing);
    return {};
  }

  const PollSettings settings_;
};

}  // namespace

std::unique_ptr<SourceInspector> MakeCopyInspector(Subject subject) {
  return std::make_unique<CopyInspector>(std::move(subject));
}

std::unique_ptr<SourceInspector> MakePollInspector(Subject subject, PollSettings settings) {
  return std::make_unique<PollInspector>(std::move(subject), std::move(settings));
}

}  // namespace levada::sql
