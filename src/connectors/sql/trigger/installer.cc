#include "connectors/sql/trigger/installer.h"

#include <fmt/ranges.h>

#include "connectors/sql/trigger/phrases.h"

namespace levada::sql::trigger {
namespace {

constexpr std::string_view kNeedsSuper = "1419";

}  // namespace

Mark ShapeOf(const TableSchema& table) {
  std::string shape = fmt::format("shape {}", table.key);
  for (const Column& column : table.columns) {
    shape += fmt::format(" {} {} {}", column.name, column.source_type, column.labels);
  }
  return {shape};
}

Result<Inspection> Inspect(Session& session, const Capture& capture) {
  const TableSchema& table = *capture.table.schema;
  Inspection inspection{
      LEVADA_TRY(Design::Of(session.engine()).Inspect(session, capture).While("inspecting {}", table.name))};
  constexpr std::size_t kVersionDigits = 15;
  const std::string digits =
      Digest(fmt::to_string(fmt::join(inspection.survey.installation, ";")), kVersionDigits);
  inspection.version = std::stoll(digits, nullptr, 16);
  if (inspection.survey.is_in_place)
    inspection.head = LEVADA_TRY(LogTable(session, capture.log, 0).ReadHead());
  if (inspection.head)
    inspection.survey.marks.push_back({fmt::format("installed {}", inspection.head->installed)});
  inspection.survey.marks.push_back(ShapeOf(table));
  return inspection;
}

Result<std::vector<std::string>> Script(Session& session, const TableName& log, const Inspection* wanted) {
  const Engine engine = session.engine();
  const Design& design = Design::Of(engine);
  std::vector<std::string> script = design.preamble();
  // MySQL has no such transaction. There the head comes last, so a log that has one is whole.
  if (engine != Engine::kMySql) script.emplace_back(engine == Engine::kSqlite ? "BEGIN IMMEDIATE" : "BEGIN");
  script.append_range(LEVADA_TRY(design.Removal(session, log)));
  if (wanted != nullptr) {
    script.append_range(wanted->survey.installation);
    script.push_back(LogTable::WriteHead(engine, log, wanted->version));
  }
  if (engine != Engine::kMySql) script.emplace_back("COMMIT");
  return script;
}

Result<void> RunScript(const Database& database, std::span<const std::string> script,
                       const std::stop_token& stop) {
  const std::unique_ptr<Session> session = LEVADA_TRY(database.Connect(stop));
  Result<void> done = ExecuteAll(*session, script);
  if (done || (done.error().kind() != ErrorKind::kConfig && session->error_code() != kNeedsSuper))
    return done;
  return std::move(done)
      .error()
      .As(ErrorKind::kConfig)
      .Hint("have an administrator run what `levada triggers print` shows, and set triggers=external");
}

}  // namespace levada::sql::trigger
