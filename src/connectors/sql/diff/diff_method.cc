#include <fmt/ranges.h>

#include <algorithm>

#include "config/quantity.h"
#include "connectors/sql/diff/table_scan.h"
#include "connectors/sql/source/method.h"
#include "connectors/sql/source/subject_inspector.h"
#include "engine/source.h"
#include "engine/source_tables.h"

namespace levada::sql {
namespace {

constexpr std::string_view kTableDefinitionChanged = "1412";

/// PostgreSQL shows an older snapshot no rows of a table that has been rewritten, as by TRUNCATE. LOCK takes
/// no snapshot, so it can wait for that first. It refuses some relations, such as materialized views.
Result<void> HoldOffRewrites(Session& session, std::span<const std::string_view> tables) {
  if (tables.empty()) return {};
  Result<std::uint64_t> locked = session.Execute(
      fmt::format("SAVEPOINT levada; LOCK TABLE {} IN ACCESS SHARE MODE; RELEASE SAVEPOINT levada",
                  fmt::join(tables, ", ")));
  if (locked) return {};
  const ErrorKind kind = locked.error().kind();
  if (kind == ErrorKind::kTransient || kind == ErrorKind::kStopped) return std::move(locked).error();
  LEVADA_TRY(session.Execute("ROLLBACK TO SAVEPOINT levada; RELEASE SAVEPOINT levada"));
  if (tables.size() == 1) return {};
  LEVADA_TRY(HoldOffRewrites(session, tables.first(tables.size() / 2)));
  return HoldOffRewrites(session, tables.subspan(tables.size() / 2));
}

/// Those that are not queries.
std::vector<std::string_view> NamesOfTables(std::span<const Relation> relations) {
  std::vector<std::string_view> names;
  for (const Relation& relation : relations) {
    if (!relation.from.starts_with('(')) names.emplace_back(relation.from);
  }
  return names;
}

/// Has all later reads of `relations` see one moment.
Result<void> BeginSnapshot(Session& session, std::span<const Relation> relations) {
  switch (session.engine()) {
    case Engine::kMySql:
      LEVADA_TRY(session.Execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
      LEVADA_TRY(session.Execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"));
      break;
    case Engine::kPostgres:
      // Otherwise a scan of a large table may start in its middle, out of step with the other side.
      LEVADA_TRY(session.Execute("SET synchronize_seqscans = off"));
      LEVADA_TRY(session.Execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"));
      return HoldOffRewrites(session, NamesOfTables(relations));
    case Engine::kSqlite:
      LEVADA_TRY(session.Execute("BEGIN"));
      break;
  }
  return {};
}

class ComparedTables final : public SourceTables {
 public:
  ComparedTables(Subject subject, ComparisonRules rules) : subject_(std::move(subject)), rules_(rules) {}

  Result<std::vector<SourceTable>> Open(const std::stop_token& stop) override {
    const std::shared_ptr<Session> session = LEVADA_TRY(subject_.database->Connect(stop));
    const std::vector<Relation> relations = LEVADA_TRY(subject_.selection->Find(*session));
    LEVADA_TRY(BeginSnapshot(*session, relations));
    std::vector<SourceTable> tables;
    tables.reserve(relations.size());
    for (const Relation& relation : relations) {
      tables.push_back(
          {relation.schema, [this, session, relation, stop](std::size_t bytes, const RowsTaker& take) {
             return Read(session, relation, bytes, take, stop);
           }});
    }
    return tables;
  }

  [[nodiscard]] const ComparisonRules& rules() const override { return rules_; }
  [[nodiscard]] const Subject& subject() const { return subject_; }

 private:
  /// A table that was altered or dropped since it was described is a passing fault.
  Result<void> Read(const std::shared_ptr<Session>& session, const Relation& relation, std::size_t bytes,
                    const RowsTaker& take, const std::stop_token& stop) const {
    Result<void> read = ScanOf(session, relation, "")(bytes, take);
    if (read || read.error().kind() == ErrorKind::kStopped || read.error().kind() == ErrorKind::kTransient)
      return read;
    const bool was_rebuilt =
        session->engine() == Engine::kMySql && session->error_code() == kTableDefinitionChanged;
    if (was_rebuilt || HasChanged(relation, stop).value_or(false))
      return std::move(read).error().As(ErrorKind::kTransient);
    return read;
  }

  [[nodiscard]] Result<bool> HasChanged(const Relation& relation, const std::stop_token& stop) const {
    const std::unique_ptr<Session> session = LEVADA_TRY(subject_.database->Connect(stop));
    return !std::ranges::contains(LEVADA_TRY(subject_.selection->Find(*session)), relation.schema,
                                  &Relation::schema);
  }

  Subject subject_;
  ComparisonRules rules_;
};

/// The position is the reconciler's, so this only checks the names of tables.
class TablesInspector final : public SubjectInspector {
 public:
  using SubjectInspector::SubjectInspector;

 private:
  std::vector<Finding> CheckMethod(Session& /*session*/, std::span<const Relation> /*relations*/,
                                   const std::optional<Checkpoint>& /*saved*/) override {
    return {};
  }

  Result<Checkpoint> Disown(const std::optional<Checkpoint>& saved,
                            std::span<const TableName> /*tables*/) override {
    return saved.value_or(Checkpoint());
  }
};

/// Has only tables. Changes are found in them after the transforms, by the reconciler.
class TablesSource final : public Source {
 public:
  explicit TablesSource(ComparedTables tables) : tables_(std::move(tables)) {}

  Result<void> Read(const SourceRun& /*run*/) override {
    AbortOnBug("the reconciler stands in for this source");
  }

  [[nodiscard]] bool lets_go() const override { return true; }
  [[nodiscard]] SourceTables* tables() override { return &tables_; }

  [[nodiscard]] std::unique_ptr<SourceInspector> Inspect() const override {
    return std::make_unique<TablesInspector>(tables_.subject());
  }

 private:
  ComparedTables tables_;
};

class DiffMethod final : public Method {
 public:
  void Declare(OptionSet& options) override {
    options.AddParsed(
        "most_deleted", "ROWS|PERCENT%", "",
        [this](std::string_view text) -> Result<void> {
          rules_.most_deleted = LEVADA_TRY(reconcile::DeletionLimit::Parse(text));
          return {};
        },
        "How much of a table one round of capture=diff, or one repair, may delete. By default that is half, "
        "or any 10 rows unless the source is empty.");
    options.AddParsed(
        "settle", "DURATION", "",
        [this](std::string_view text) -> Result<void> {
          rules_.settle = LEVADA_TRY(ParseDuration(text));
          return {};
        },
        "How long a difference must last before verify believes it. By default that is twice what a change "
        "needs to reach the sink, going by interval and commit_interval.");
  }

  Result<std::unique_ptr<Source>> Make(Subject subject, const PipelineContext& /*context*/) override {
    rules_.interval = subject.interval;
    return std::make_unique<TablesSource>(ComparedTables(std::move(subject), rules_));
  }

 private:
  ComparisonRules rules_;
};

}  // namespace

std::unique_ptr<Method> MakeDiffMethod() { return std::make_unique<DiffMethod>(); }

}  // namespace levada::sql
