#include "connectors/tail/inspector.h"

#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/strings.h"
#include "connectors/tail/names.h"
#include "connectors/tail/scan.h"

namespace levada::tail {
namespace {

constexpr std::size_t kMostFilesShown = 20;

Ledger::Saved FirstStart() { return {.since = std::chrono::system_clock::now()}; }

std::vector<const LogFile*> Present(Roster& roster) {
  std::vector<const LogFile*> present;
  for (const LogFile& log : roster.logs() | std::views::values) {
    if (!log.lost()) present.push_back(&log);
  }
  return present;
}

std::string Files(std::size_t count) { return fmt::format("{} {}", count, count == 1 ? "file" : "files"); }

Result<std::string> CheckDisposal(const std::vector<const LogFile*>& logs) {
  std::set<std::string> directories;
  for (const LogFile* log : logs) directories.emplace(DirectoryOf(log->path()));
  for (const std::string& directory : directories) {
    if (::access(directory.c_str(), W_OK) != 0)
      return FailWithErrno("changing", directory).Hint("grant that, or set after=keep");
  }
  return "can be renamed or deleted";
}

class TailInspector final : public SourceInspector {
 public:
  explicit TailInspector(const Setup& setup) : setup_(setup) {}

  std::vector<Finding> Check(const std::optional<Checkpoint>& saved) override {
    Result<Ledger::Saved> positions = saved ? Ledger::Load(*saved) : FirstStart();
    if (!positions) return {{"position", std::move(positions).error()}};
    Roster roster(*positions);
    Survey(roster, setup_.settings, nullptr);
    const std::vector<const LogFile*> present = Present(roster);

    std::vector<Finding> findings;
    if (roster.first_complaint()) {
      findings.push_back(
          {"files", Error(*roster.first_complaint()).Hint("let this user read it, or set ignore")});
    } else if (present.empty()) {
      findings.push_back(
          {"files", fmt::format("no file matches {} yet", setup_.settings.paths.front()), true});
    } else {
      findings.push_back({"files", Files(present.size()) + " can be read"});
    }
    if (setup_.settings.after != Settings::After::kKeep)
      findings.push_back({"finished files", CheckDisposal(present)});
    if (!saved && !setup_.settings.import_positions.empty()) findings.push_back(CheckImport());
    if (const std::size_t lost = roster.logs().size() - present.size(); lost > 0)
      findings.push_back({"position", Files(lost) + " that it has read from cannot be found", true});
    return findings;
  }

  Result<Standing> Describe(const Checkpoint& saved) override {
    Roster roster(LEVADA_TRY(Ledger::Load(saved)));
    Survey(roster, setup_.settings, nullptr);
    std::vector<const LogFile*> logs = Present(roster);
    std::ranges::sort(logs, {}, [](const LogFile* log) { return std::pair(~log->waiting(), log->path()); });

    Standing standing{.backlog = roster.backlog()};
    for (const LogFile* log : logs | std::views::take(kMostFilesShown)) {
      const std::string behind = log->waiting() == 0 ? "" : fmt::format(", {} behind", log->waiting());
      standing.positions.emplace_back(log->path(),
                                      fmt::format("byte {}{}", log->position().mark.offset, behind));
    }
    if (logs.size() > kMostFilesShown)
      standing.positions.emplace_back("others", Files(logs.size() - kMostFilesShown));
    // A log does not tell when the lines that wait were written.
    if (standing.backlog->amount == 0) standing.lag.emplace();
    return standing;
  }

  Result<Checkpoint> Move(const std::optional<Checkpoint>& /*saved*/, std::string_view position) override {
    Roster roster(FirstStart());
    if (EqualsIgnoringCase(position, "earliest")) return roster.ledger().Snapshot()();
    if (!EqualsIgnoringCase(position, "latest"))
      return Fail(ErrorKind::kConfig, "'{}' is no position in logs", position).Hint("use earliest or latest");
    if (setup_.settings.finished) return Fail(ErrorKind::kConfig, "latest does not apply to finished files");

    Settings latest = setup_.settings;
    latest.start = Settings::Start::kLatest;
    const FlumePositions none;
    // A file that was passed over now would later be read from its start.
    if (Survey(roster, latest, &none).unsettled)
      return Fail(ErrorKind::kTransient, "the logs are being rotated").Hint("try again");
    if (roster.first_complaint()) return *roster.first_complaint();
    return roster.ledger().Snapshot()();
  }

 private:
  ScanResult Survey(Roster& roster, const Settings& settings, const FlumePositions* imported) const {
    roster.ForgetUnselected(setup_.selection);
    return Scan(roster, {settings, setup_.selection, *setup_.format, nullptr, imported});
  }

  [[nodiscard]] Finding CheckImport() const {
    const std::string& path = setup_.settings.import_positions;
    Result<FlumePositions> imported = FlumePositions::Load(path);
    if (!imported) return {"Flume's positions", std::move(imported).error()};
    const bool is_empty = !imported->saved_at();
    return {"Flume's positions", is_empty ? "none in " + path : "in " + path, is_empty};
  }

  const Setup& setup_;
};

}  // namespace

std::unique_ptr<SourceInspector> MakeInspector(const Setup& setup) {
  return std::make_unique<TailInspector>(setup);
}

}  // namespace levada::tail
