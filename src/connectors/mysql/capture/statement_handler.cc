#include "connectors/mysql/capture/statement_handler.h"

#include <algorithm>

#include "base/log.h"
#include "connectors/mysql/binlog/query_event.h"
#include "connectors/mysql/capture/excerpt.h"
#include "connectors/mysql/capture/shadow_tables.h"
#include "connectors/mysql/capture/statement_texts.h"
#include "databases/mysql/client/sql_text.h"
#include "databases/mysql/schema/catalog_loader.h"

namespace levada::mysql {
namespace {

using Kind = TableEffect::Kind;

Error NowHasRowsOf(const TableEffect& rename) {
  return Fail(ErrorKind::kBadData, "{} now has the rows of {}", rename.name, rename.old_name);
}

/// The statement's text stays out of the message, since it holds the user's data.
Error LoggedAsStatement(const std::string& what) {
  return Fail(ErrorKind::kBadData, "{} was logged as a statement, not as rows", what)
      .Hint("keep binlog_format = ROW, for the server and in every session");
}

}  // namespace

Result<bool> StatementHandler::Handle(const Record& record) {
  const QueryEvent query = LEVADA_TRY(QueryEvent::Parse(record.bytes));
  const Statement statement = query.ToStatement(stream_->file().version);
  const StatementEffects effects = tracker_->Apply(statement);
  if (effects.written.empty()) may_write_others_.clear();

  Context context{&effects, stream_->OriginOf(record)};
  if (stream_->adds_details()) stream_->AddText(DescribeDdl(statement, effects, *tracker_), record);
  for (const TableEffect& effect : effects.tables) {
    if (effect.kind == Kind::kDropped && tracker_->IsCaptured(effect.name)) retired_.Add(effect.name);
    if (effect.kind != Kind::kRenamed) continue;
    if (tracker_->IsCaptured(effect.old_name)) retired_.Add(effect.old_name);
    if (stream_->IsCopying(effect.old_name)) context.were_copying.insert(effect.old_name);
    if (IsShadowOf(effect.name, effect.old_name)) {
      online_changes_[effect.old_name] = {effect.before, stream_->IsCopying(effect.old_name)};
    }
  }
  for (const TableEffect& effect : effects.tables) LEVADA_TRY(HandleEffect(effect, context));
  LEVADA_TRY(HandleWrites(effects));
  return !effects.tables.empty() || !effects.dropped_databases.empty();
}

Result<void> StatementHandler::HandleWrites(const StatementEffects& effects) {
  if (effects.may_write_anything)
    return stream_->Gap({}, LoggedAsStatement("a call that may have written any table"));
  for (const TableName& name : effects.written) {
    std::vector<TableName> harmed = CapturedDescendants(*tracker_, name);
    if (tracker_->IsCaptured(name)) harmed.push_back(name);
    if (LEVADA_TRY(MayWriteOthers(name))) {
      LEVADA_TRY(stream_->Gap(
          {}, LoggedAsStatement(fmt::format("a write to {}, which is a view or has triggers,", name))));
    } else if (!harmed.empty()) {
      LEVADA_TRY(stream_->Gap(harmed, LoggedAsStatement(fmt::format("a write to {}", name))));
    }
  }
  return {};
}

Result<bool> StatementHandler::MayWriteOthers(const TableName& name) {
  if (IsSystemDatabase(name.database)) return false;
  if (const auto known = may_write_others_.find(name); known != may_write_others_.end()) return known->second;
  bool found = false;
  if (connection_ != nullptr) {
    const std::string sql = fmt::format(
        "SELECT 1 FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = {0} AND EVENT_OBJECT_TABLE = "
        "{1} UNION "
        "SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = {0} AND TABLE_NAME = {1} AND "
        "TABLE_TYPE = 'VIEW'",
        QuoteText(name.database), QuoteText(name.table));
    found = !LEVADA_TRY(connection_->Query(sql)).empty();
  }
  if (!found && !tracker_->IsCaptured(name) && warned_.insert(name).second) {
    log::Warn(
        "{} is written by statements, not rows. It is not captured, but what its triggers or the statements' "
        "functions write is not logged either; only the TRIGGER privilege lets levada see triggers",
        name);
  }
  return may_write_others_[name] = found;
}

Result<void> StatementHandler::HandleEffect(const TableEffect& effect, const Context& context) {
  Copier* copier = stream_->copier();
  if (stream_->quiet()) {
    // The copy has every name that this can leave a table under, and will find out which exist.
    if (copier != nullptr && (effect.kind != Kind::kAltered || effect.reshapes || effect.changes_rows)) {
      copier->Redefined(effect.name);
      copier->Redefined(effect.old_name);
    }
    return {};
  }
  if (effect.kind == Kind::kRenamed) return HandleRename(effect, context);
  if (!tracker_->IsCaptured(effect.name) && !stream_->IsCopying(effect.name)) {
    NoteShadowEffect(effect, context);
    return {};
  }

  const bool reuses_name = effect.kind == Kind::kCreated && retired_.Contains(effect.name);
  if (effect.kind == Kind::kTruncated || (reuses_name && sink_keeps_tables_)) {
    stream_->Changes().Add(Truncate{effect.name, context.origin});
  }
  if (effect.kind != Kind::kTruncated) Announce(effect, context.effects->text, context.origin);
  if (copier != nullptr && effect.kind != Kind::kAltered) copier->Forget(effect.name);
  if (copier != nullptr && effect.reshapes) copier->Redefined(effect.name);
  if (!effect.changes_rows) return effect.changes_values ? NoteNewValues(effect.name) : Result<void>();
  return NoteReplaced(effect.name,
                      Fail(ErrorKind::kBadData, "the rows of {} changed without being logged, by {}",
                           effect.name, Excerpt(context.effects->text)));
}

Result<void> StatementHandler::NoteNewValues(const TableName& name) {
  if (!sink_keeps_tables_) return {};
  return stream_->Replaced(
      name,
      Fail(ErrorKind::kBadData, "a schema change gave the rows of {} values that were not logged", name));
}

Result<void> StatementHandler::NoteReplaced(const TableName& name, Error cause) {
  if (!copies_replaced_ && !stream_->IsCopying(name)) return {};
  return stream_->Replaced(name, std::move(cause));
}

void StatementHandler::NoteShadowEffect(const TableEffect& effect, const Context& context) {
  if (effect.kind == Kind::kDropped) online_changes_.erase(effect.name);
  if (effect.kind != Kind::kAltered || OriginalsOfShadow(effect.name).empty()) return;
  OnlineChange& change = online_changes_[effect.name];
  change.renamed_columns.append_range(effect.renamed_columns);
  change.changes_values |= effect.changes_values;
  if (change.statement.empty()) change.statement = context.effects->text;
}

Result<void> StatementHandler::HandleRename(const TableEffect& effect, const Context& context) {
  Copier* copier = stream_->copier();
  const TableFilter& filter = tracker_->filter();
  if (IsShadowOf(effect.name, effect.old_name) && !filter.Names(effect.name)) return {};

  if (IsShadowOf(effect.old_name, effect.name)) return HandleCutOver(effect, context);

  const bool was_captured = tracker_->IsCaptured(effect.old_name);
  const bool is_captured = tracker_->IsCaptured(effect.name);
  if (was_captured || is_captured) Announce(effect, context.effects->text, context.origin);
  const bool refilled = std::ranges::contains(context.effects->tables, effect.old_name, &TableEffect::name);
  if (copier != nullptr && !refilled) copier->Forget(effect.old_name);

  // Under a name that is new to the stream, a table whose rows were all passed on simply carries on.
  const bool carries_on = was_captured && !context.were_copying.contains(effect.old_name) &&
                          !retired_.Contains(effect.name) && !effect.changes_rows;
  if (!is_captured) return {};
  if (carries_on) return effect.changes_values ? NoteNewValues(effect.name) : Result<void>();
  if (copier != nullptr) copier->Redefined(effect.name);
  return NoteReplaced(effect.name, NowHasRowsOf(effect));
}

Result<void> StatementHandler::HandleCutOver(const TableEffect& effect, const Context& context) {
  auto shadow = online_changes_.extract(effect.old_name);
  auto original = online_changes_.extract(effect.name);
  if (!tracker_->IsCaptured(effect.name)) return {};
  TableEffect change{.name = effect.name,
                     .before = original ? original.mapped().before : nullptr,
                     .after = effect.after,
                     .reshapes = true};
  if (shadow) change.renamed_columns = std::move(shadow.mapped().renamed_columns);
  Announce(change, shadow ? shadow.mapped().statement : context.effects->text, context.origin);

  Copier* copier = stream_->copier();
  if (copier == nullptr) return {};
  copier->Redefined(effect.name);
  // If the table was dropped first, or was missed while it had no name, its copy may have ended early.
  if (original && (!original.mapped().was_copying || copier->IsCopying(effect.name))) {
    // After a restart, what was done to the shadow is not known.
    return !shadow || shadow.mapped().changes_values ? NoteNewValues(effect.name) : Result<void>();
  }
  return stream_->Replaced(effect.name, NowHasRowsOf(effect));
}

void StatementHandler::Announce(const TableEffect& effect, std::string statement, const Origin& origin) {
  if (effect.kind != Kind::kAltered || effect.reshapes) {
    log::Info("schema change of {}: {}", effect.name, Excerpt(statement));
  }
  const auto schema_of = [](const TableDefPtr& table) { return table ? MakeSchema(*table) : nullptr; };
  stream_->Changes().Add(std::make_shared<const SchemaChange>(
      effect.name, schema_of(effect.before), tracker_->SchemaOf(effect.after), effect.kind == Kind::kDropped,
      effect.renamed_columns, std::move(statement), origin));
}

}  // namespace levada::mysql
