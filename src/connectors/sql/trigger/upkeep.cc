#include "connectors/sql/trigger/upkeep.h"

#include <fmt/ranges.h>

#include <set>

#include "connectors/sql/trigger/installer.h"
#include "connectors/sql/trigger/phrases.h"
#include "databases/privileges.h"
#include "engine/backoff.h"

namespace levada::sql::trigger {
namespace {

/// Makes the script anew for each try, since one that failed may have done a part.
Result<void> Insist(const Database& database, Session& session, const TableName& log,
                    const Inspection* wanted) {
  for (Backoff backoff;;) {
    Result<void> done = RunScript(database, LEVADA_TRY(Script(session, log, wanted)), {});
    if (done || done.error().kind() != ErrorKind::kTransient) return done;
    LEVADA_TRY(backoff.Wait(done.error(), {}));
  }
}

/// What lets this account use a log that another has made. Empty if there are no accounts.
Result<std::string> GrantFor(Session& session, const TableName& log) {
  const Engine engine = session.engine();
  if (engine == Engine::kSqlite) return std::string();
  return fmt::format("GRANT SELECT, UPDATE, DELETE ON {} TO {}", QuoteName(engine, log),
                     LEVADA_TRY(QuoteAccount(session)));
}

}  // namespace

Result<std::string> Upkeep::Print() const {
  const std::unique_ptr<Session> session = LEVADA_TRY(settings_.subject.database->Connect({}));
  const bool is_mysql = session->engine() == Engine::kMySql;
  std::string text = is_mysql ? "DELIMITER ;;\n" : "";
  for (const Capture& capture : LEVADA_TRY(settings_.FindCaptures(*session))) {
    const Inspection inspection = LEVADA_TRY(Inspect(*session, capture));
    std::vector<std::string> script = LEVADA_TRY(Script(*session, capture.log, &inspection));
    script.push_back(LEVADA_TRY(GrantFor(*session, capture.log)));
    for (const std::string& statement : script) {
      if (!statement.empty()) text += statement + (is_mysql ? ";;\n" : ";\n");
    }
  }
  return is_mysql ? text + "DELIMITER ;\n" : text;
}

Result<std::string> Upkeep::Install() const {
  const std::unique_ptr<Session> session = LEVADA_TRY(settings_.subject.database->Connect({}));
  std::string text;
  for (const Capture& capture : LEVADA_TRY(settings_.FindCaptures(*session))) {
    const TableName& table = capture.table.schema->name;
    const Inspection inspection = LEVADA_TRY(Inspect(*session, capture));
    if (!inspection.is_current()) {
      LEVADA_TRY(Insist(*settings_.subject.database, *session, capture.log, &inspection)
                     .While("installing the triggers of {}", table));
    }
    text += fmt::format("{}: {}, with the log {}\n", table,
                        inspection.is_current() ? "already installed" : "installed", capture.log.table);
  }
  return text;
}

Result<std::string> Upkeep::Check() const {
  const std::unique_ptr<Session> session = LEVADA_TRY(settings_.subject.database->Connect({}));
  std::string text;
  std::vector<std::string> faults;
  for (const Capture& capture : LEVADA_TRY(settings_.FindCaptures(*session))) {
    const TableName& table = capture.table.schema->name;
    const Inspection inspection = LEVADA_TRY(Inspect(*session, capture));
    if (inspection.is_current()) {
      const std::int64_t waiting = LEVADA_TRY(LogTable(*session, capture.log, 0).Backlog()).first;
      text += fmt::format("{}: in order, with {} entries waiting in {}\n", table, waiting, capture.log.table);
    } else {
      faults.push_back(fmt::format("{}: {}", table, inspection.fault()));
    }
  }
  if (faults.empty()) return text;
  return Fail(ErrorKind::kFailed, "{}", fmt::join(faults, "; ")).Hint("run `levada triggers install`");
}

Result<std::string> Upkeep::Remove() const {
  const std::unique_ptr<Session> session = LEVADA_TRY(settings_.subject.database->Connect({}));
  // A log may have outlived its table, and triggers their log.
  std::set<TableName> logs;
  for (const TableName& table : LEVADA_TRY(session->ListTables())) {
    if (settings_.IsOwnLog(table.table)) logs.insert(table);
  }
  const Result<std::vector<Capture>> captures = settings_.FindCaptures(*session);
  if (!captures && (logs.empty() || captures.error().kind() != ErrorKind::kConfig)) return captures.error();
  for (const Capture& capture : captures.value_or(std::vector<Capture>())) logs.insert(capture.log);

  std::string text;
  for (const TableName& log : logs) {
    LEVADA_TRY(Insist(*settings_.subject.database, *session, log, nullptr).While("removing {}", log));
    text += fmt::format("{} and its triggers are gone\n", log);
  }
  return text;
}

}  // namespace levada::sql::trigger
