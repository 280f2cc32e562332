#include "connectors/sql/sink/inspector.h"

#include <unistd.h>

#include <filesystem>

#include "connectors/sql/sink/ledger.h"
#include "connectors/sql/trigger/phrases.h"
#include "databases/privileges.h"

namespace levada::sql {
namespace {

using enum Privilege;

Finding CheckSqliteFile(const std::string& path) {
  // Its journal is a file of its own.
  const std::string directory = std::filesystem::absolute(path).parent_path();
  const bool exists = ::access(path.c_str(), F_OK) == 0;
  for (const std::string& written : {directory, exists ? path : directory}) {
    if (::access(written.c_str(), W_OK) != 0)
      return {"file", FailWithErrno("writing to", written).As(ErrorKind::kConfig)};
  }
  return {"file", exists ? "it may be written" : "a run would make it"};
}

Result<Finding> CheckWritable(Session& session) {
  const Error refusal = Fail(ErrorKind::kConfig, "the server is read-only").Hint("name the primary");
  if (session.engine() == Engine::kPostgres) {
    if (LEVADA_TRY(QueryValue(session, "SHOW transaction_read_only")) == "on") return refusal;
  } else {
    const auto is_on = [&](std::string_view name) -> Result<bool> {
      const auto rows = LEVADA_TRY(session.Query(fmt::format("SHOW GLOBAL VARIABLES LIKE '{}'", name)));
      return !rows.empty() && rows.front().at(1) != "OFF";
    };
    if (LEVADA_TRY(is_on("super_read_only"))) return refusal;
    if (LEVADA_TRY(is_on("read_only")))
      return Finding{"server", "read_only is on, so only an administrator's account can write", true};
  }
  return Finding{"server", "it takes writes"};
}

class SqlSinkInspector final : public SinkInspector {
 public:
  SqlSinkInspector(const Database& database, const SinkSettings& settings)
      : database_(database), settings_(settings) {}

  std::vector<Finding> Check() override {
    std::vector<Finding> findings;
    const auto attempt = [&](std::string subject, Result<Finding> finding) {
      findings.push_back(finding ? *std::move(finding)
                                 : Finding{std::move(subject), std::move(finding).error()});
    };
    const bool is_file = settings_.engine == Engine::kSqlite;
    if (is_file) findings.push_back(CheckSqliteFile(database_.address()));
    if (IsUnmade()) return findings;
    const Result<std::unique_ptr<Session>> session = database_.Connect({});
    findings.emplace_back("connection", session ? Result<std::string>(database_.address()) : session.error());
    if (!session) return findings;
    if (!is_file) attempt("server", CheckWritable(**session));
    attempt("own tables", CheckOwnTables(**session));
    if (!findings.back().outcome) return findings;
    attempt("tables", CheckHeldTables(**session));
    if (!is_file && !settings_.database && settings_.apply == Apply::kUpsert)
      findings.push_back(CheckNewTables(**session));
    return findings;
  }

  Result<std::optional<Checkpoint>> Peek() override {
    if (IsUnmade()) return std::nullopt;
    const std::unique_ptr<Session> session = LEVADA_TRY(database_.Connect({}));
    if (!LEVADA_TRY(session->Describe(Own("levada_checkpoints")))) return std::nullopt;
    // The owner removes a checkpoint's blobs as it commits the next.
    LEVADA_TRY(trigger::BeginSnapshot(*session));
    return ReadCheckpoint(*session, settings_);
  }

  Result<void> CheckRefills() override {
    const bool has_all_rows =
        settings_.apply == Apply::kUpsert && (settings_.is_exclusive || settings_.shard);
    if (has_all_rows || settings_.on_delete == OnDelete::kIgnore) return {};
    return Fail(ErrorKind::kConfig,
                "this would empty tables that the pipeline cannot fill again, because of its `{}`",
                settings_.apply == Apply::kUpsert ? "exclusive" : "apply")
        .Hint("without --table and --position, `levada reset` has the rows read again, and deletes none");
  }

 private:
  [[nodiscard]] TableName Own(std::string table) const { return {settings_.home, std::move(table)}; }

  [[nodiscard]] bool IsUnmade() const {
    return settings_.engine == Engine::kSqlite && ::access(database_.address().c_str(), F_OK) != 0 &&
           errno == ENOENT;
  }

  Result<Finding> CheckOwnTables(Session& session) const {
    bool are_made = true;
    const auto check = [&](const TableName& table, std::initializer_list<Privilege> needed) -> Result<void> {
      if (!LEVADA_TRY(session.Describe(table))) {
        are_made = false;
        LEVADA_TRY(CheckPrivileges(session, table, {kCreate}));
      }
      return CheckPrivileges(session, table, needed);
    };
    LEVADA_TRY(check(Own("levada_checkpoints"), {kSelect, kInsert, kUpdate}));
    LEVADA_TRY(check(Own("levada_blobs"), {kSelect, kInsert, kDelete}));
    LEVADA_TRY(check(Own("levada_tables"), {kSelect, kInsert, kUpdate}));
    return Finding{"own tables",
                   fmt::format("{} in {}", are_made ? "they are" : "a run would make them", settings_.home)};
  }

  Result<Finding> CheckHeldTables(Session& session) const {
    std::vector<Holding> holdings;
    if (LEVADA_TRY(session.Describe(Own("levada_tables"))))
      holdings = LEVADA_TRY(ReadHoldings(session, settings_));
    std::erase_if(holdings, [](const Holding& holding) { return holding.is_retired; });
    std::optional<TableName> gone;
    for (const Holding& holding : holdings) {
      LEVADA_TRY(CheckPrivileges(session, holding.target, {kSelect, kInsert, kUpdate}));
      if (settings_.on_delete == OnDelete::kDelete && !holding.of_records)
        LEVADA_TRY(CheckPrivileges(session, holding.target, {kDelete}));
      if (!holding.of_records && !LEVADA_TRY(session.Describe(holding.target))) gone = holding.target;
    }
    if (gone)
      return Finding{
          "tables",
          fmt::format(
              "{} is gone; `levada reset --table` has it copied again, or with capture=diff, `levada reset`",
              *gone),
          true};
    return Finding{"tables", fmt::format("{} written so far", holdings.size())};
  }

  /// An account may be meant to write only tables that are made for it.
  [[nodiscard]] Finding CheckNewTables(Session& session) const {
    const Result<void> may =
        CheckPrivileges(session, Own("levada_probe"), {kCreate, kSelect, kInsert, kUpdate, kDelete});
    if (may) return {"new tables", "the account may make them"};
    return {"new tables", "the account may not make and fill any, so they must be made for it", true};
  }

  const Database& database_;
  const SinkSettings& settings_;
};

}  // namespace

std::unique_ptr<SinkInspector> MakeSinkInspector(const Database& database, const SinkSettings& settings) {
  return std::make_unique<SqlSinkInspector>(database, settings);
}

}  // namespace levada::sql
