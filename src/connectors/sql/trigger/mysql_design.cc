#include <algorithm>

#include "connectors/sql/trigger/design.h"
#include "connectors/sql/trigger/mysql_catalog.h"
#include "connectors/sql/trigger/phrases.h"

namespace levada::sql::trigger {
namespace {

constexpr Engine kMySql = Engine::kMySql;
constexpr std::string_view kMySqlNow = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))";

/// MySQL would copy a TIMESTAMP through the writer's zone, where two instants may read the same.
constexpr std::string_view kInUtc =
    "IF(UNIX_TIMESTAMP({0}) > 0, TIMESTAMP '1970-01-01 00:00:00' + INTERVAL UNIX_TIMESTAMP({0}) SECOND, {0})";

struct Trigger {
  TableName table;
  std::string name;
  std::string moment;
  std::string body;
};

/// Writes the statements for one capture.
class MySqlAuthor {
 public:
  explicit MySqlAuthor(const Capture& capture)
      : capture_(capture), table_(*capture.table.schema), log_(QuoteName(kMySql, capture.log)) {}

  [[nodiscard]] std::string CreateLog() const {
    std::string columns;
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      const Column& column = table_.columns[i];
      const std::string& collation = capture_.table.facts[i].collation;
      const bool collates = !collation.empty() && column.source_type != "json";
      columns += fmt::format("  {} {}{} NULL,\n", QuoteName(kMySql, column.name),
                             column.type == ValueType::kTimestamp ? "datetime(6)" : column.source_type,
                             collates ? " COLLATE " + collation : "");
    }
    return fmt::format(
        "CREATE TABLE {} (\n  levada_id bigint NOT NULL AUTO_INCREMENT,\n"
        "  levada_op char(1) CHARACTER SET ascii NOT NULL,\n  levada_time bigint NOT NULL,\n"
        "  levada_batch bigint NOT NULL DEFAULT 0,\n{}  PRIMARY KEY (levada_id, levada_op),\n"
        "  KEY levada_batch (levada_batch, levada_id, levada_op)\n) ENGINE = InnoDB ROW_FORMAT = DYNAMIC",
        log_, columns);
  }

  [[nodiscard]] std::vector<Trigger> OwnTriggers() const {
    const auto trigger = [&](std::string_view letter, std::string moment, std::string body) {
      return Trigger{table_.name, fmt::format("{}_{}", capture_.log.table, letter), std::move(moment),
                     std::move(body)};
    };
    if (capture_.only_blind_spots) {
      return {trigger("u", "AFTER UPDATE", IfChanged(KeyNames(table_), Log('B', "OLD") + Log('B', "NEW")))};
    }
    return {trigger("i", "AFTER INSERT", Log('I', "NEW")),
            trigger("u", "AFTER UPDATE", Log('B', "OLD") + Log('U', "NEW", "LAST_INSERT_ID()")),
            trigger("d", "AFTER DELETE", Log('D', "OLD"))};
  }

  /// Before a row above changes, these log the rows that the change may reach. Whether it did is looked up
  /// later, since IGNORE may yet call the change off.
  [[nodiscard]] std::vector<Trigger> TriggersAbove(std::span<const Reach> reaches) const {
    std::vector<Trigger> triggers;
    for (const Reach& reach : reaches) {
      const ForeignKey& top = reach.path.back();
      const bool is_delete = reach.cause == Reach::Cause::kDelete;
      const std::string name =
          fmt::format("{}_{}_{}", capture_.log.table, Digest(format_as(top.parent)), is_delete ? 'd' : 'u');
      auto trigger = std::ranges::find(triggers, name, &Trigger::name);
      if (trigger == triggers.end()) {
        trigger = triggers.insert(trigger, {top.parent, name, is_delete ? "BEFORE DELETE" : "BEFORE UPDATE"});
      }
      trigger->body += is_delete ? LogReached(reach) : IfChanged(top.parent_columns, LogReached(reach));
    }
    return triggers;
  }

  /// A trigger that no longer fits its table logs a gap, and one whose log is gone does nothing. Neither
  /// fails the application's statement.
  [[nodiscard]] std::string Create(const Trigger& trigger) const {
    return fmt::format(
        "CREATE TRIGGER {} {} ON {} FOR EACH ROW\nBEGIN\n  DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN\n"
        "    DECLARE EXIT HANDLER FOR 1146 BEGIN END;\n"
        "    INSERT INTO {} (levada_op, levada_time) VALUES ('G', {});\n  END;\n{}END",
        QuoteName(kMySql, TableName{trigger.table.database, trigger.name}), trigger.moment,
        QuoteName(kMySql, trigger.table), log_, kMySqlNow, trigger.body);
  }

 private:
  [[nodiscard]] std::string ValuesOf(std::string_view row) const {
    std::string values;
    for (const Column& column : table_.columns) {
      const std::string value = fmt::format("{}.{}", row, QuoteName(kMySql, column.name));
      values += ", " + (column.type == ValueType::kTimestamp ? fmt::format(kInUtc, value) : value);
    }
    return values;
  }

  [[nodiscard]] std::string Log(char letter, std::string_view row, std::string_view id = "NULL") const {
    return fmt::format(
        "  INSERT INTO {} (levada_id, levada_op, levada_time, {})\n    VALUES ({}, '{}', {}{});\n", log_,
        ForEach(kMySql, ColumnNames(table_), "{0}"), id, letter, kMySqlNow, ValuesOf(row));
  }

  [[nodiscard]] std::string LogReached(const Reach& reach) const {
    std::string rows = QuoteName(kMySql, reach.child) + " AS t0";
    for (std::size_t i = 0; i < reach.path.size(); ++i) {
      const ForeignKey& key = reach.path[i];
      const bool is_top = i + 1 == reach.path.size();
      const std::string parent = is_top ? "OLD" : fmt::format("t{}", i + 1);
      const std::string match =
          Matching(kMySql, fmt::format("t{}", i), key.columns, parent, key.parent_columns);
      rows += is_top ? " WHERE " + match
                     : fmt::format(" JOIN {} AS {} ON {}", QuoteName(kMySql, key.parent), parent, match);
    }
    if (!reach.is_traceable) {
      return fmt::format(
          "  INSERT INTO {} (levada_op, levada_time)\n    SELECT 'G', {} FROM {} LIMIT 1 LOCK IN SHARE "
          "MODE;\n",
          log_, kMySqlNow, rows);
    }
    return fmt::format(
        "  INSERT INTO {} (levada_op, levada_time, {})\n    SELECT 'B', {}{} FROM {} LOCK IN SHARE MODE;\n",
        log_, ForEach(kMySql, ColumnNames(table_), "{0}"), kMySqlNow, ValuesOf("t0"), rows);
  }

  /// By bytes, so that a change of case counts.
  static std::string IfChanged(std::span<const std::string> columns, std::string_view statements) {
    return fmt::format(
        "  IF NOT ({}) THEN\n{}  END IF;\n",
        ForEach(kMySql, columns, "CAST(OLD.{0} AS BINARY) <=> CAST(NEW.{0} AS BINARY)", " AND "), statements);
  }

  const Capture& capture_;
  const TableSchema& table_;
  std::string log_;
};

/// The end of a row's period is in its key, and a trigger sees it only once the change has set it.
Result<void> CheckNoPeriod(Session& session, const TableName& table) {
  if (!session.is_mariadb()) return {};
  const std::string query = fmt::format(
      "SELECT 1 FROM information_schema.columns WHERE table_schema = {} AND table_name = {}"
      " AND generation_expression = 'ROW END'",
      NameLiteral(kMySql, table.database), NameLiteral(kMySql, table.table));
  if (LEVADA_TRY(session.Query(query)).empty()) return {};
  return Fail(ErrorKind::kConfig,
              "it is system-versioned with columns for its period, which triggers see wrongly")
      .Hint("use capture=diff");
}

class MySql final : public Design {
 public:
  Result<Survey> Inspect(Session& session, const Capture& capture) const override {
    const TableSchema& table = *capture.table.schema;
    LEVADA_TRY(CheckNoPeriod(session, table.name));
    Survey survey;
    for (const std::string& id : LEVADA_TRY(ReadStorageIds(session, table.name))) {
      survey.marks.push_back({"storage " + id});
    }
    const std::vector<Reach> reaches =
        ReachesOf(table.name, KeyNames(table), LEVADA_TRY(ReadLineage(session, table.name)));
    if (const auto hard = std::ranges::find(reaches, false, &Reach::is_traceable); hard != reaches.end()) {
      survey.warnings.push_back(
          fmt::format("a cascade from {} cannot be traced row by row, so each one has {} copied again",
                      hard->path.back().parent, table.name));
    }

    const MySqlAuthor author(capture);
    std::vector<Trigger> triggers = author.OwnTriggers();
    triggers.append_range(author.TriggersAbove(reaches));
    survey.installation.push_back(author.CreateLog());
    std::set<std::string> databases;
    for (const Trigger& trigger : triggers) {
      survey.installation.push_back(author.Create(trigger));
      databases.insert(trigger.table.database);
    }

    const auto installed = LEVADA_TRY(ReadTriggers(session, capture.log.table + "_", databases));
    survey.is_in_place = true;
    for (const Trigger& trigger : triggers) {
      const auto found = std::ranges::find(installed, trigger.name, &InstalledTrigger::name);
      if (found == installed.end() || found->table != trigger.table) {
        survey.is_in_place = false;
      } else {
        survey.marks.push_back({fmt::format("trigger {} {}", trigger.name, found->created)});
      }
    }
    survey.is_in_place = survey.is_in_place && LEVADA_TRY(session.Describe(capture.log)).has_value();
    return survey;
  }

  Result<std::vector<std::string>> Removal(Session& session, const TableName& log) const override {
    std::vector<std::string> statements;
    for (const InstalledTrigger& trigger : LEVADA_TRY(ReadTriggers(session, log.table + "_", {}))) {
      statements.push_back("DROP TRIGGER IF EXISTS " +
                           QuoteName(kMySql, TableName{trigger.table.database, trigger.name}));
    }
    statements.push_back("DROP TABLE IF EXISTS " + QuoteName(kMySql, log));
    return statements;
  }

  // A trigger keeps the mode that it was made in. In this one the log takes any value that its table holds.
  [[nodiscard]] std::vector<std::string> preamble() const override {
    return {"SET NAMES utf8mb4", "SET SESSION sql_mode = 'ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'",
            "SET SESSION lock_wait_timeout = 1"};
  }

  [[nodiscard]] std::string_view now() const override { return kMySqlNow; }

  [[nodiscard]] std::string Entries(const Capture& capture, std::string_view condition) const override {
    return fmt::format("SELECT * FROM {} WHERE {}", QuoteName(kMySql, capture.log), condition);
  }

  [[nodiscard]] std::string EntrySize(const Capture& capture) const override {
    return SizeOf(kMySql, *capture.table.schema, QuoteName(kMySql, capture.log));
  }
};

}  // namespace

const Design& MySqlDesign() {
  static const MySql kDesign;
  return kDesign;
}

}  // namespace levada::sql::trigger
