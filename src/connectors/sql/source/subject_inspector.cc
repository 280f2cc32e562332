#include "connectors/sql/source/subject_inspector.h"

#include <algorithm>

#include "databases/privileges.h"
#include "engine/table_choice.h"

namespace levada::sql {
namespace {

Result<void> CheckReadable(Session& session, std::span<const Relation> relations) {
  for (const Relation& relation : relations) {
    Result<std::uint64_t> read = session.Execute(fmt::format("SELECT * FROM {} LIMIT 0", relation.from));
    if (read) continue;
    LEVADA_TRY(CheckPrivileges(session, relation.schema->name, {Privilege::kSelect}));
    return std::move(read).error().While("reading {}", relation.schema->name);
  }
  return {};
}

}  // namespace

std::vector<Finding> SubjectInspector::Check(const std::optional<Checkpoint>& saved) {
  const Result<std::unique_ptr<Session>> session = subject_.database->Connect({});
  if (!session) return {{"connection", session.error()}};
  std::vector<Finding> findings{{"connection", subject_.database->address()}};

  const Result<std::vector<Relation>> relations = subject_.selection->Find(**session);
  const Result<void> readable = relations ? CheckReadable(**session, *relations) : relations.error();
  if (!readable) {
    findings.emplace_back("tables", readable.error());
    return findings;
  }
  findings.emplace_back("tables", fmt::format("{} captured", relations->size()), relations->empty());
  findings.append_range(CheckMethod(**session, *relations, saved));
  return findings;
}

Result<Checkpoint> SubjectInspector::Move(const std::optional<Checkpoint>& saved, std::string_view position) {
  if (position != kSnapshotPosition)
    return Fail(ErrorKind::kConfig, "with this way to capture, the only position is {}", kSnapshotPosition);
  const std::vector<TableName> tables = LEVADA_TRY(ListTables());
  Result<Checkpoint> moved = Disown(saved, tables);
  // Nothing of a position is needed, so one of another way to capture is no obstacle.
  return moved ? moved : Disown(std::nullopt, tables);
}

Result<Checkpoint> SubjectInspector::Recopy(const Checkpoint& saved, std::string_view table) {
  const TableName name = LEVADA_TRY(ChooseTable(LEVADA_TRY(ListTables()), table));
  return Disown(saved, {&name, 1});
}

Result<std::vector<TableName>> SubjectInspector::ListTables() const {
  const std::unique_ptr<Session> session = LEVADA_TRY(subject_.database->Connect({}));
  std::vector<TableName> tables;
  for (const Relation& relation : LEVADA_TRY(subject_.selection->Find(*session)))
    tables.push_back(relation.schema->name);
  return tables;
}

void AddWaiting(std::uint64_t records, std::optional<std::chrono::microseconds> age, Standing& standing) {
  if (!standing.backlog) {
    standing.backlog.emplace();
    standing.lag.emplace();
  }
  standing.backlog->amount += records;
  if (records == 0 || !standing.lag) return;
  standing.lag = age.transform([&](std::chrono::microseconds own) {
    return std::max(*standing.lag, std::chrono::floor<std::chrono::milliseconds>(own));
  });
}

}  // namespace levada::sql
