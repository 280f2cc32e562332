#include "connectors/sql/trigger/inspector.h"

#include <utility>

#include "connectors/sql/source/subject_inspector.h"
#include "connectors/sql/trigger/adopted_rows.h"
#include "connectors/sql/trigger/installer.h"
#include "connectors/sql/trigger/progress.h"
#include "databases/privileges.h"
#include "databases/row_estimate.h"

namespace levada::sql::trigger {
namespace {

using Phase = Progress::Phase;

Result<Position> PositionAt(const std::optional<Checkpoint>& saved) {
  return saved ? Position::Read(*saved) : Position();
}

Progress ProgressOf(const Position& position, const TableName& table) {
  const auto found = position.tables.find(table);
  return found == position.tables.end() ? Progress() : *found->second;
}

std::string Spelled(const Progress& progress) {
  if (progress.phase == Phase::kFollowing) return fmt::format("followed, up to batch {}", progress.batch);
  if (progress.phase == Phase::kCopying) return "being copied";
  return progress.phase == Phase::kStale ? "to be truncated and copied again" : "to be copied";
}

class TriggerInspector final : public SubjectInspector {
 public:
  explicit TriggerInspector(const Settings& settings)
      : SubjectInspector(settings.subject), settings_(settings) {}

  Result<Standing> Describe(const Checkpoint& saved) override {
    const Position position = LEVADA_TRY(Position::Read(saved));
    Standing standing;
    for (const auto& [table, progress] : position.tables)
      standing.positions.emplace_back(format_as(table), Spelled(*progress));
    if (Result<void> measured = Measure(position, standing); !measured)
      return Standing{.positions = std::move(standing.positions), .fault = std::move(measured).error()};
    return standing;
  }

 private:
  std::vector<Finding> CheckMethod(Session& session, std::span<const Relation> /*relations*/,
                                   const std::optional<Checkpoint>& saved) override {
    if (const Result<void> fires = settings_.CheckTriggersFire(session); !fires)
      return {{"triggers", fires.error()}};
    const Result<std::vector<Capture>> captures = settings_.FindCaptures(session);
    if (!captures) return {{"triggers", captures.error()}};
    const Result<Position> position = PositionAt(saved);
    if (!position) return {{"position", position.error()}};

    std::vector<Finding> findings;
    for (const Capture& capture : *captures) {
      const TableName& name = capture.table.schema->name;
      if (Result<void> checked = CheckTable(session, capture, ProgressOf(*position, name), findings);
          !checked)
        findings.emplace_back(fmt::format("triggers of {}", name), std::move(checked).error());
    }
    findings.emplace_back("position", saved ? "a run goes on from it" : "a run would begin with a copy");
    return findings;
  }

  Result<void> CheckTable(Session& session, const Capture& capture, Progress progress,
                          std::vector<Finding>& findings) const {
    using enum Privilege;
    const TableName& name = capture.table.schema->name;
    if (settings_.adopted) {
      const AdoptedRows log = LEVADA_TRY(AdoptedRows::Open(session, *settings_.adopted, capture.table));
      LEVADA_TRY(CheckPrivileges(session, log.name(), {kSelect, kUpdate}));
      findings.emplace_back("adopted log", format_as(log.name()));
    }
    if (settings_.installer == Installer::kNobody) return {};

    const std::string subject = fmt::format("triggers of {}", name);
    const Inspection inspection = LEVADA_TRY(Inspect(session, capture));
    for (const std::string& warning : inspection.survey.warnings)
      findings.emplace_back(subject, warning, true);
    bool is_whole = false;
    if (inspection.is_current()) {
      LEVADA_TRY(CheckPrivileges(session, capture.log, {kSelect, kUpdate, kDelete}));
      findings.emplace_back(subject, fmt::format("in place, with the log {}", capture.log.table));
      const Head& head = *inspection.head;
      is_whole = progress.Remark(inspection.survey.marks) && head.released <= progress.batch &&
                 progress.batch <= head.claimed;
    } else if (settings_.installer == Installer::kExternal) {
      return Fail(ErrorKind::kConfig, "{}", inspection.fault())
          .Hint("have an administrator run what `levada triggers print` shows");
    } else {
      LEVADA_TRY(CheckPrivileges(session, capture.log, {kCreate}));
      LEVADA_TRY(CheckPrivileges(session, name, {kTrigger}));
      findings.emplace_back(subject, "a run would install them");
    }
    if (!is_whole && progress.phase >= Phase::kCopying)
      findings.emplace_back("position",
                            fmt::format("changes of {} were missed, so a run copies it again", name), true);
    return {};
  }

  Result<void> Measure(const Position& position, Standing& standing) const {
    const std::unique_ptr<Session> session = LEVADA_TRY(subject().database->Connect({}));
    for (const Capture& capture : LEVADA_TRY(settings_.FindCaptures(*session))) {
      const Progress progress = ProgressOf(position, capture.table.schema->name);
      if (progress.phase != Phase::kFollowing) {
        AddWaiting(EstimateRows(*session, capture.table).value_or(1), std::nullopt, standing);
        continue;
      }
      if (settings_.adopted) {
        const AdoptedRows log = LEVADA_TRY(AdoptedRows::Open(*session, *settings_.adopted, capture.table));
        AddWaiting(LEVADA_TRY(log.CountPending(*session)), std::nullopt, standing);
      }
      if (progress.log.empty()) continue;
      const auto [changes, age] = LEVADA_TRY(LogTable(*session, capture.log, 0).WaitingAfter(progress.batch));
      AddWaiting(changes, age, standing);
    }
    return {};
  }

  Result<Checkpoint> Disown(const std::optional<Checkpoint>& saved,
                            std::span<const TableName> tables) override {
    Position position = LEVADA_TRY(PositionAt(saved));
    for (const TableName& table : tables) {
      Progress progress = ProgressOf(position, table);
      progress.phase = Phase::kStale;
      progress.copied.clear();
      position.tables[table] = std::make_shared<const Progress>(std::move(progress));
    }
    return position.ToCheckpoint(subject().scheme);
  }

  const Settings& settings_;
};

}  // namespace

std::unique_ptr<SourceInspector> MakeInspector(const Settings& settings) {
  return std::make_unique<TriggerInspector>(settings);
}

}  // namespace levada::sql::trigger
