#include "connectors/sql/poll/feed.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/log.h"
#include "base/pause.h"
#include "engine/kept_tables.h"
#include "engine/saved_position.h"
#include "model/streamer_checkpoint.h"

namespace levada::sql {
namespace {

constexpr const char* kMethodSplit = "capture";
constexpr const char* kShapesBlob = "shapes";
constexpr const char* kWriters = "writers";
constexpr std::string_view kTablePrefix = "table:";

bool IsKeptText(std::string_view name) { return name.starts_with(kTablePrefix) || name == kWriters; }

std::string SplitOf(const TableName& table) {
  return fmt::format("{}{}", kTablePrefix, QuoteName(Engine::kPostgres, table));
}

/// The way to capture that made a checkpoint. Empty if it holds only what a sink put there.
std::string_view MethodOf(const Checkpoint& saved) {
  if (const auto named = saved.splits.find(kMethodSplit); named != saved.splits.end()) return named->second;
  if (saved.splits.contains("triggers")) return "trigger";
  return saved.splits.contains("binlog") ? "log" : "";
}

bool KeepsValues(const Column& from, const Column& to) {
  if (from.nullable && !to.nullable) return false;
  if (from.type <= ValueType::kUInt64 && to.type <= ValueType::kUInt64) return true;
  return from.type == to.type && from.scale == to.scale &&
         std::ranges::mismatch(from.labels, to.labels).in1 == from.labels.end();
}

/// A column that was renamed looks like a new one that has values.
Result<Feed::News> NewsOf(Session& session, const TableSchema& before, const Relation& after) {
  if (KeyNames(before) != KeyNames(*after.schema)) return Feed::News::kIdentity;
  for (const Column& column : after.schema->columns) {
    const auto old = std::ranges::find(before.columns, column.name, &Column::name);
    const bool is_unchanged =
        old != before.columns.end()
            ? KeepsValues(*old, column)
            : LEVADA_TRY(session.Query(fmt::format("SELECT 1 FROM {} WHERE {} IS NOT NULL LIMIT 1",
                                                   after.from, QuoteName(session.engine(), column.name))))
                  .empty();
    if (!is_unchanged) return before.key.empty() ? Feed::News::kIdentity : Feed::News::kValues;
  }
  return Feed::News::kNone;
}

bool HasBeenAltered(const Subject& subject, std::span<const Relation> relations,
                    const std::stop_token& stop) {
  const Result<std::unique_ptr<Session>> session = subject.database->Connect(stop);
  if (!session) return false;
  const Result<std::vector<Relation>> now = subject.selection->Find(**session);
  return now && !std::ranges::equal(relations, *now, {}, &Relation::schema, &Relation::schema);
}

}  // namespace

void Feed::Declare(OptionSet& options, bool* as_records) {
  options.Add("records", as_records,
              "Pass rows on as plain records, not as changes of a table, and commit only whole rounds.");
}

Result<Feed> Feed::Open(const Subject& subject, const SourceRun& run, std::string_view method,
                        bool as_records) {
  Feed feed(run, as_records);
  feed.position_.source = subject.scheme;
  feed.position_.splits.Edit(kMethodSplit) = method;
  feed.log_ = std::make_shared<const std::string>(method);
  if (!run.resume_from) return feed;

  const std::string_view maker = MethodOf(*run.resume_from);
  if (maker == method) {
    LEVADA_TRY(feed.Resume(*run.resume_from));
  } else if (maker.empty()) {
    const auto text = run.resume_from->splits.find(kStreamerSplit);
    if (text != run.resume_from->splits.end()) feed.inherited_ = text->second;
  } else if (maker != "copy" && method != "copy") {
    return Fail(ErrorKind::kConfig, "this pipeline's saved position is of capture={}, not of capture={}",
                maker, method)
        .Hint("{}", kStartAfresh);
  }
  return feed;
}

Checkpoint Feed::Position::ToCheckpoint() const {
  Checkpoint checkpoint{.source = source,
                        .splits = {std::from_range, splits.entries()},
                        .blobs = {std::from_range, blobs.entries()}};
  if (shapes) checkpoint.blobs[kShapesBlob] = shapes->blob();
  return checkpoint;
}

Result<void> Feed::Resume(const Checkpoint& saved) {
  for (const auto& [name, text] : saved.splits) {
    if (IsKeptText(name)) position_.splits.Edit(name) = text;
  }
  for (const auto& [name, blob] : saved.blobs) {
    if (IsKeptText(name) || name == kShapesBlob) position_.blobs.Edit(name) = blob;
    if (name != kShapesBlob) continue;
    for (const Shapes& shapes : LEVADA_TRY(ShapeMemory::Read(*blob)))
      shapes_[shapes.source->name] = shapes.source;
  }
  return {};
}

std::size_t Feed::fetch_bytes() const {
  return std::clamp<std::size_t>(run_->memory / 32, 16 << 10, 512 << 10);
}

std::string_view Feed::Recall(const TableName& table) const { return TextCalled(SplitOf(table)); }
void Feed::Keep(const TableName& table, std::string text) { KeepText(SplitOf(table), std::move(text)); }

std::map<std::string, std::string> Feed::ListTexts() const {
  std::vector<std::string> names(std::from_range, std::views::keys(position_.splits.entries()));
  names.append_range(std::views::keys(position_.blobs.entries()));
  std::map<std::string, std::string> texts;
  for (const std::string& name : names) {
    if (!name.starts_with(kTablePrefix)) continue;
    std::string table = name.substr(kTablePrefix.size());
    std::erase(table, '"');
    texts[table] = TextCalled(name);
  }
  return texts;
}

std::string_view Feed::RecallWriters() const { return TextCalled(kWriters); }
void Feed::KeepWriters(std::string text) { KeepText(kWriters, std::move(text)); }

std::string_view Feed::TextCalled(const std::string& name) const {
  if (const std::string* split = position_.splits.Find(name)) return *split;
  const auto* blob = position_.blobs.Find(name);
  return blob == nullptr ? std::string_view() : (*blob)->bytes;
}

void Feed::KeepText(const std::string& name, std::string text) {
  constexpr std::size_t kLongestSplit = 1000;
  if (text == TextCalled(name)) return;
  position_.splits.Erase(name);
  position_.blobs.Erase(name);
  if (text.size() > kLongestSplit) {
    position_.blobs.Edit(name) = Blob::Make(std::move(text));
  } else if (!text.empty()) {
    position_.splits.Edit(name) = std::move(text);
  }
}

void Feed::KeepForStreamer(std::optional<std::string> text) {
  position_.splits.Erase(kStreamerSplit);
  if (text) position_.splits.Edit(kStreamerSplit) = *std::move(text);
}

Result<Feed::News> Feed::Announce(Session& session, const Relation& relation) {
  const SchemaPtr& after = relation.schema;
  const SchemaPtr before = std::exchange(shapes_[after->name], after);
  const bool is_disowned = Recall(after->name) == kDisowned;
  if (is_disowned) Keep(after->name, "");
  if (is_disowned && !as_records_) LEVADA_TRY(Truncate(after->name));
  if (before == after || (before && before->columns == after->columns && before->key == after->key))
    return News::kNone;
  has_new_shapes_ = true;
  if (before) log::Info("schema change of {}", after->name);
  if (feeds_tables()) {
    LEVADA_TRY(Send(std::make_shared<const SchemaChange>(
        SchemaChange{.table = after->name, .before = before, .after = after, .origin = Now()})));
  }
  return before ? NewsOf(session, *before, relation) : News::kNone;
}

Result<void> Feed::Retire(Session& session, std::span<const Relation> present) {
  std::map<TableName, SchemaPtr> gone = shapes_;
  for (const Relation& relation : present) gone.erase(relation.schema->name);
  for (const auto& [name, schema] : gone) {
    shapes_.erase(name);
    has_new_shapes_ = true;
    Keep(name, "");
    if (!feeds_tables() || LEVADA_TRY(session.Describe(name))) continue;
    LEVADA_TRY(Send(std::make_shared<const SchemaChange>(
        SchemaChange{.table = name, .before = schema, .dropped = true, .origin = Now()})));
  }
  return {};
}

Result<void> Feed::Truncate(const TableName& table) { return Send(levada::Truncate{table, Now()}); }

Result<void> Feed::Send(Fetched fetched, Op op, const TableSchema& schema) {
  const RowRun all{.op = as_records_ ? Op::kRead : op,
                   .changes = static_cast<std::uint32_t>(fetched.rows),
                   .origin = Now()};
  return run_->emit(
      {.decode = [decode = std::move(fetched.decode), all]() mutable -> Result<ChangeBatch> {
         TableRows rows = LEVADA_TRY(decode());
         return ChangeBatch{.tables = {std::move(rows)}, .entries = {all}};
       },
       .weight = fetched.weight + (fetched.rows * run_->sink.WrappingOf(schema.columns.size()))});
}

Result<void> Feed::Send(TableRows rows, const std::vector<bool>& chosen, Op op, std::size_t weight) {
  const Origin origin = Now();
  const std::size_t wrapping = run_->sink.WrappingOf(rows.schema->columns.size());
  ChangeBatch batch{.tables = {std::move(rows)}};
  for (std::uint32_t image = 0; image < chosen.size(); ++image) {
    if (!chosen[image]) continue;
    if (image == 0 || !chosen[image - 1])
      batch.entries.emplace_back(
          RowRun{.op = as_records_ ? Op::kRead : op, .first_image = image, .origin = origin});
    ++std::get<RowRun>(batch.entries.back()).changes;
    weight += wrapping;
  }
  if (batch.entries.empty()) return {};
  return run_->emit(
      {.decode = [batch = std::move(batch)]() mutable -> Result<ChangeBatch> { return std::move(batch); },
       .weight = weight});
}

Result<void> Feed::Send(Entry entry) {
  return run_->emit({.decode = [entry = std::move(entry)]() -> Result<ChangeBatch> {
    return ChangeBatch{.entries = {entry}};
  }});
}

Result<void> Feed::Mark() {
  if (std::exchange(has_new_shapes_, false)) KeepShapes();
  // Were it refused after a stop, the rows before it could not be committed.
  return run_->emit({.decode = []() -> Result<ChangeBatch> { return ChangeBatch{}; },
                     .checkpoint = [position = position_] { return position.ToCheckpoint(); },
                     .irreplaceable = true});
}

Origin Feed::Now() const {
  return {.log = log_,
          .is_record = as_records_,
          .time = std::chrono::floor<Instant::duration>(std::chrono::system_clock::now())};
}

void Feed::KeepShapes() {
  std::vector<Shapes> all;
  all.reserve(shapes_.size());
  for (const auto& [name, schema] : shapes_) all.emplace_back(schema, schema);
  position_.shapes = std::make_shared<const ShapeMemory>(std::move(all));
}

Result<void> RunRounds(const Subject& subject, const SourceRun& run, std::chrono::milliseconds default_pause,
                       const RoundOfQueries& round) {
  const std::unique_ptr<Session> session = LEVADA_TRY(subject.database->Connect(run.stop));
  while (true) {
    const std::vector<Relation> relations = LEVADA_TRY(subject.selection->Find(*session));
    run.progress.Connected();
    Result<bool> has_more = round(*session, relations);
    if (!has_more) {
      const ErrorKind kind = has_more.error().kind();
      const bool may_pass = kind == ErrorKind::kFailed || kind == ErrorKind::kBadData;
      return std::move(has_more).error().As(
          may_pass && HasBeenAltered(subject, relations, run.stop) ? ErrorKind::kTransient : kind);
    }
    if (!*has_more) run.progress.Behind({});
    if (run.once) return {};
    LEVADA_TRY(
        Pause(subject.interval.value_or(*has_more ? std::chrono::milliseconds(0) : default_pause), run.stop));
  }
}

}  // namespace levada::sql
