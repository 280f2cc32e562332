#include "connectors/mysql/capture/history.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "base/log.h"
#include "connectors/mysql/binlog/query_event.h"
#include "connectors/mysql/binlog/server_log.h"
#include "connectors/mysql/capture/excerpt.h"
#include "databases/mysql/schema/catalog_loader.h"

namespace levada::mysql {
namespace {

constexpr LogPoint kEndOfTime{std::numeric_limits<std::uint64_t>::max(), 0};

}  // namespace

Result<const History::Present*> History::Load() {
  const LogPosition from = LEVADA_TRY(ReadLogStatus(*connection_)).end;
  Catalog catalog = LEVADA_TRY(LoadCatalog(*connection_).While("reading the tables' definitions"));
  const LogPosition until = LEVADA_TRY(ReadLogStatus(*connection_)).end;
  scanned_from_.reset();
  return &present_.emplace(std::move(catalog), from, until);
}

const History::Present& History::present() const {
  LEVADA_CHECK(present_.has_value());
  return *present_;
}

Result<void> History::Scan(LogPoint from, LogPoint until, bool with_rows, const Visit& visit) {
  if (until <= from) return {};
  const std::vector<LogPosition> files = LEVADA_TRY(ListLogFiles(*connection_));
  const auto file =
      std::ranges::find(files, from.file, [](const LogPosition& end) { return end.point().file; });
  if (file == files.end())
    return Fail(ErrorKind::kPositionLost, "binlog file number {} was purged", from.file);

  log::Debug("scanning the binlog from {}", LogPosition{file->file, from.offset});
  ServerFeed feed = LEVADA_TRY(open_feed_({file->file, from.offset}));
  TransactionReader reader(feed, spill_);
  reader.DropRowsBefore(with_rows ? from : kEndOfTime);
  while (reader.point() < until) {
    const Transaction* transaction = LEVADA_TRY(reader.Next());
    if (transaction != nullptr && transaction->end > from && !LEVADA_TRY(visit(*transaction, reader))) break;
  }
  return {};
}

Result<void> History::ApplyStatements(LogPoint from, LogPoint until, Catalog& catalog,
                                      const std::function<void(const StatementEffects&, LogPoint)>& applied) {
  return Scan(from, until, false,
              [&](const Transaction& transaction, TransactionReader& reader) -> Result<bool> {
                Spool::Cursor cursor(reader.records());
                while (const Record* record = LEVADA_TRY(cursor.Next())) {
                  const QueryEvent query = LEVADA_TRY(QueryEvent::Parse(record->bytes));
                  applied(ApplyStatement(query.ToStatement(reader.file().version), catalog), transaction.end);
                }
                return true;
              });
}

Result<void> History::ScanAhead(LogPoint point) {
  if (!present_ || present_->from.point() < point) LEVADA_TRY(Load());
  if (scanned_from_ && *scanned_from_ <= point) return {};
  ahead_.clear();
  altered_databases_.clear();
  Catalog scratch(present().catalog.folds_names());
  LEVADA_TRY(
      ApplyStatements(point, present().until.point(), scratch,
                      [this](const StatementEffects& effects, LogPoint end) { NoteAhead(effects, end); }));
  scanned_from_ = point;
  return {};
}

void History::NoteAhead(const StatementEffects& effects, LogPoint end) {
  using Kind = TableEffect::Kind;
  const auto note = [&](const TableName& name, bool creates) {
    ahead_[name].emplace_back(end, creates, Excerpt(effects.text));
  };
  for (const TableEffect& effect : effects.tables) {
    if (effect.kind == Kind::kTruncated || (effect.kind == Kind::kAltered && !effect.reshapes)) continue;
    if (effect.kind == Kind::kRenamed) note(effect.old_name, false);
    note(effect.name, effect.kind == Kind::kCreated);
  }
  for (const std::string& database : effects.dropped_databases) note({database, ""}, false);
  altered_databases_.insert_range(effects.altered_databases);
}

Result<Catalog> History::CatalogAt(LogPoint point, std::set<TableName>& named) {
  LEVADA_TRY(ScanAhead(point));
  Catalog catalog = present().catalog;
  for (const auto& [name, statements] : ahead_) {
    if (name.table.empty()) {
      catalog.DoubtDatabase(name.database, statements.front().text);
    } else {
      catalog.Doubt(name, statements.front().text);
      named.insert(name);
    }
  }
  for (const std::string& database : altered_databases_) catalog.SetDatabaseCharset(database, std::nullopt);
  return catalog;
}

Result<History::Verdict> History::LookAhead(const TableName& name, LogPoint point) {
  LEVADA_TRY(ScanAhead(point));
  for (const TableName& subject : {name, TableName{name.database, ""}}) {
    const auto found = ahead_.find(subject);
    if (found == ahead_.end()) continue;
    const auto next = std::ranges::upper_bound(found->second, point, {}, &Ddl::end);
    if (next != found->second.end())
      return Verdict{.changes_later = true, .created_later = next->creates, .obstacle = next->text};
  }
  const Catalog& catalog = present().catalog;
  return Verdict{.table = catalog.Find(name),
                 .absent = !catalog.Exists(name) && catalog.DoubtAbout(name).empty(),
                 .obstacle = catalog.DoubtAbout(name)};
}

Result<Catalog> History::Replay(LogPoint point) {
  LEVADA_TRY(ScanAhead(point));
  const LogPoint oldest{LEVADA_TRY(ListLogFiles(*connection_)).front().point().file, kFirstEventOffset};

  std::set<std::string> altered = altered_databases_;
  Catalog catalog(present().catalog.folds_names());
  LEVADA_TRY(ApplyStatements(oldest, point, catalog, [&](const StatementEffects& effects, LogPoint /*end*/) {
    altered.insert_range(effects.altered_databases);
  }));

  // A database that the whole log leaves alone always had its present default, which its new tables took.
  Catalog seeded(present().catalog.folds_names());
  bool any = false;
  for (const TableName& name : catalog.TableNames()) {
    if (altered.contains(name.database)) continue;
    seeded.SetDatabaseCharset(name.database, present().catalog.DatabaseCharset(name.database));
    any = true;
  }
  if (!any) return catalog;
  LEVADA_TRY(ApplyStatements(oldest, point, seeded, [](const StatementEffects&, LogPoint) {}));
  return seeded;
}

Result<std::optional<Spool>> History::FindPrepared(const std::string& xa_id, LogPoint point) {
  std::optional<Spool> found;
  const std::vector<LogPosition> files = LEVADA_TRY(ListLogFiles(*connection_));
  for (const LogPosition& end : std::views::reverse(files)) {
    LEVADA_TRY(Scan({end.point().file, kFirstEventOffset}, std::min(end.point(), point), true,
                    [&](const Transaction& transaction, TransactionReader& reader) -> Result<bool> {
                      if (transaction.kind == Transaction::Kind::kXaPrepare && transaction.xa_id == xa_id) {
                        found = reader.TakeRecords();
                      }
                      return true;
                    }));
    if (found) break;
  }
  return found;
}

}  // namespace levada::mysql
