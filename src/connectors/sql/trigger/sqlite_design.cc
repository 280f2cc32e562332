#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "connectors/sql/trigger/design.h"
#include "connectors/sql/trigger/phrases.h"

namespace levada::sql::trigger {
namespace {

constexpr Engine kSqlite = Engine::kSqlite;
constexpr std::string_view kSqliteNow =
    "CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER) * 1000";

/// A unique index by which OR REPLACE may delete another row, which fires no trigger.
struct Rival {
  Names columns;
  std::string condition;  ///< That the row in the table has the values of NEW.
  bool is_known = true;   ///< If not, there is no such condition.
};

/// The expressions of a CREATE INDEX, and last its condition, which is empty if it has none.
Names TermsOf(absl::string_view statement) {
  static const RE2 kToken(R"((?s)('[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|/\*.*?\*/|\w+|.))");
  Names terms;
  int depth = 0;
  bool has_ended = false;
  for (std::string token; RE2::Consume(&statement, kToken, &token);) {
    const std::string word = AsciiLower(token);
    if (word == ")") --depth;
    const bool is_joint = (depth == 0 && (word == "(" || word == ")")) || (depth == 1 && word == ",");
    if (is_joint && !has_ended) {
      terms.emplace_back();
      has_ended = word == ")";
    } else if (!terms.empty() && word != "asc" && word != "desc" && word != "where") {
      terms.back() += word.starts_with("--") || word.starts_with("/*") ? " " : token;
    }
    if (word == "(") ++depth;
  }
  if (!terms.empty()) terms.back() = std::string(TrimSpace(terms.back()));
  return terms;
}

/// For an index of expressions or of some rows. What cannot be run here, such as a function of the
/// application's, might fail its writes.
Result<void> ReadCondition(Session& session, const TableSchema& table, const std::string& index,
                           Rival& rival) {
  const std::vector<TextRow> found = LEVADA_TRY(session.Query(
      "SELECT sql FROM sqlite_master WHERE type = 'index' AND name = " + NameLiteral(kSqlite, index)));
  Names terms = TermsOf(found.empty() ? "" : found[0][0].value_or(""));
  if (terms.size() != rival.columns.size() + 1) return {};
  const std::string new_row = ForEach(kSqlite, ColumnNames(table), "(SELECT NEW.{0}) AS {0}");
  rival.condition = terms.back().empty() ? "TRUE" : "(" + terms.back() + ")";
  terms.pop_back();
  for (const std::string& term : terms)
    rival.condition += fmt::format(" AND ({0}) = (SELECT {0} FROM (SELECT {1}))", term, new_row);
  const Result<std::uint64_t> tried = session.Execute(fmt::format(
      "SELECT 1 FROM {} AS NEW WHERE {} LIMIT 0", QuoteName(kSqlite, table.name), rival.condition));
  if (!tried && tried.error().kind() != ErrorKind::kFailed) return tried.error();
  rival.is_known = tried.has_value();
  return {};
}

Result<std::map<std::string, Rival>> ReadRivals(Session& session, const TableSchema& table) {
  const std::vector<TextRow> parts = LEVADA_TRY(session.Query(fmt::format(
      R"(SELECT i.name, i.partial, c.name, c.coll FROM pragma_index_list({}) AS i, pragma_index_xinfo(i.name) AS c)"
      R"( WHERE i."unique" AND c.key ORDER BY i.name, c.seqno)",
      NameLiteral(kSqlite, table.name.table))));
  std::map<std::string, Rival> rivals;
  for (const TextRow& part : parts) {
    Rival& rival = rivals[part[0].value_or("")];
    rival.is_known = rival.is_known && NumberIn(part, 1) == 0 && part[2];
    rival.columns.push_back(part[2].value_or(""));
    rival.condition +=
        fmt::format("{0}{1} = (SELECT NEW.{1}) COLLATE {2}", rival.condition.empty() ? "" : " AND ",
                    QuoteName(kSqlite, rival.columns.back()), QuoteName(kSqlite, part[3].value_or("")));
  }
  for (auto& [name, rival] : rivals) {
    if (!rival.is_known) LEVADA_TRY(ReadCondition(session, table, name, rival));
  }
  // A row that replaces one of the very same key is just that key's new row.
  std::erase_if(rivals, [&](const auto& named) {
    const Rival& rival = named.second;
    return std::ranges::is_permutation(rival.columns, KeyNames(table)) &&
           !rival.condition.contains("NOCASE") && !rival.condition.contains("nocase");
  });
  return rivals;
}

/// The columns by which a row is found fastest.
Result<Names> ReadLocator(Session& session, const TableName& table) {
  Names columns;
  for (const TextRow& row : LEVADA_TRY(session.Query(fmt::format(
           "SELECT name FROM pragma_table_info({0}) WHERE pk AND (SELECT wr FROM pragma_table_list({0}))",
           NameLiteral(kSqlite, table.table))))) {
    columns.push_back(row[0].value_or(""));
  }
  return columns.empty() ? Names{"_rowid_"} : columns;
}

/// SQLite refuses to drop a column that a trigger needs. So each name also stands in a row of NULLs, to which
/// it falls back once the table has no such column.
class SqliteAuthor {
 public:
  SqliteAuthor(const Capture& capture, Names locator)
      : capture_(capture),
        columns_(ColumnNames(*capture.table.schema)),
        key_(KeyNames(*capture.table.schema)),
        locator_(std::move(locator)),
        table_(QuoteName(kSqlite, capture.table.schema->name)),
        log_(QuoteName(kSqlite, capture.log)),
        nulls_("SELECT " + ForEach(kSqlite, columns_, "NULL AS {0}")) {}

  [[nodiscard]] std::vector<std::string> CreateLog() const {
    // Columns with no type keep each value as it is.
    return {
        fmt::format(
            "CREATE TABLE {} (\n  levada_id INTEGER PRIMARY KEY AUTOINCREMENT,\n  levada_op TEXT NOT NULL,\n"
            "  levada_time INTEGER NOT NULL,\n  levada_batch INTEGER NOT NULL DEFAULT 0,\n  {}\n)",
            log_, ForEach(kSqlite, columns_, "{0}")),
        fmt::format("CREATE INDEX {} ON {} (levada_batch)", QuoteName(kSqlite, capture_.log.table + "_batch"),
                    log_)};
  }

  /// By name.
  [[nodiscard]] std::map<std::string, std::string> CreateTriggers(
      const std::map<std::string, Rival>& rivals) const {
    std::map<std::string, std::string> triggers;
    const auto add = [&](std::string_view suffix, std::string_view moment, std::string_view body,
                         const std::string& when = "") {
      const std::string name = fmt::format("{}_{}", capture_.log.table, suffix);
      triggers[name] = fmt::format("CREATE TRIGGER {} {} ON {}{}\nBEGIN\n{}END", QuoteName(kSqlite, name),
                                   moment, table_, when.empty() ? "" : " WHEN " + when, body);
    };
    // The row is read from the table, since another trigger may have changed it again before this one runs.
    const std::string is_new = ForEach(kSqlite, locator_, "levada_row.{0} = (SELECT NEW.{0})", " AND ");
    if (capture_.only_blind_spots) {
      add("u", "AFTER UPDATE", LogOld("'B'") + LogRows('B', is_new),
          ForEach(kSqlite, key_, "OLD.{0} IS NOT NEW.{0} COLLATE BINARY", " OR "));
    } else {
      add("i", "AFTER INSERT", LogRows('I', is_new));
      add("u", "AFTER UPDATE", LogOld("'B'") + LogRows('U', is_new));
      const std::string is_back = ForEach(kSqlite, key_, "levada_row.{0} = OLD.{0}", " AND ");
      add("d", "AFTER DELETE",
          LogOld(key_.empty()
                     ? "'D'"
                     : fmt::format(
                           "CASE WHEN EXISTS (SELECT 1 FROM {} AS levada_row WHERE {}) THEN 'B' ELSE 'D' END",
                           table_, is_back)));
    }
    const std::string is_old = ForEach(kSqlite, locator_, "levada_row.{0} = (SELECT OLD.{0})", " AND ");
    std::string before_insert;
    std::string before_update;
    for (const auto& [name, rival] : rivals) {
      if (!rival.is_known) continue;
      before_insert += LogRows('B', rival.condition);
      before_update += LogRows('B', fmt::format("{} AND NOT ({})", rival.condition, is_old));
    }
    if (!before_insert.empty()) add("ri", "BEFORE INSERT", before_insert);
    if (!before_update.empty()) add("ru", "BEFORE UPDATE", before_update);
    return triggers;
  }

 private:
  [[nodiscard]] std::string Insert() const {
    return fmt::format("  INSERT INTO {} (levada_op, levada_time, {})\n    ", log_,
                       ForEach(kSqlite, columns_, "{0}"));
  }

  [[nodiscard]] std::string LogOld(std::string_view letter) const {
    return fmt::format("{}SELECT {}, {}, {}\n    FROM ({}) AS OLD;\n", Insert(), letter, kSqliteNow,
                       ForEach(kSqlite, columns_, "(SELECT OLD.{0})"), nulls_);
  }

  [[nodiscard]] std::string LogRows(char letter, std::string_view condition) const {
    return fmt::format(
        "{}SELECT '{}', {}, {}\n    FROM {} AS levada_row NATURAL LEFT JOIN ({} WHERE 0) AS NEW WHERE {};\n",
        Insert(), letter, kSqliteNow, ForEach(kSqlite, columns_, "{0}"), table_, nulls_, condition);
  }

  const Capture& capture_;
  Names columns_;
  Names key_;
  Names locator_;
  std::string table_;
  std::string log_;
  std::string nulls_;
};

Result<std::vector<TextRow>> ReadTriggers(Session& session, const TableName& log) {
  return session.Query(
      fmt::format("SELECT name, tbl_name FROM sqlite_master WHERE type = 'trigger' AND instr(name, {}) = 1",
                  NameLiteral(kSqlite, log.table + "_")));
}

class Sqlite final : public Design {
 public:
  Result<Survey> Inspect(Session& session, const Capture& capture) const override {
    const TableSchema& table = *capture.table.schema;
    const SqliteAuthor author(capture, LEVADA_TRY(ReadLocator(session, table.name)));
    const std::map<std::string, Rival> rivals = LEVADA_TRY(ReadRivals(session, table));
    const std::map<std::string, std::string> triggers = author.CreateTriggers(rivals);
    Survey survey{.installation = author.CreateLog()};
    for (const auto& [name, statement] : triggers) survey.installation.push_back(statement);
    for (const auto& [name, rival] : rivals) {
      if (rival.is_known) continue;
      survey.warnings.push_back(
          fmt::format("a row of {} that OR REPLACE deletes because of the index {} is seen only if the "
                      "writer has recursive_triggers on",
                      table.name, name));
    }

    const std::vector<TextRow> installed = LEVADA_TRY(ReadTriggers(session, capture.log));
    const auto is_installed = [&](const auto& named) {
      return std::ranges::contains(installed, TextRow{named.first, table.name.table});
    };
    survey.is_in_place =
        std::ranges::all_of(triggers, is_installed) && LEVADA_TRY(session.Describe(capture.log)).has_value();
    // A table that was made anew, triggers and all, starts on another page.
    for (const TextRow& row : LEVADA_TRY(session.Query(fmt::format(
             "SELECT rootpage || ' ' || sql FROM sqlite_master WHERE type = 'table' AND name = {}",
             NameLiteral(kSqlite, table.name.table))))) {
      survey.marks.push_back({"storage " + row[0].value_or("")});
    }
    return survey;
  }

  Result<std::vector<std::string>> Removal(Session& session, const TableName& log) const override {
    std::vector<std::string> statements;
    for (const TextRow& trigger : LEVADA_TRY(ReadTriggers(session, log))) {
      statements.push_back("DROP TRIGGER IF EXISTS " + QuoteName(kSqlite, trigger[0].value_or("")));
    }
    statements.push_back("DROP TABLE IF EXISTS " + QuoteName(kSqlite, log));
    return statements;
  }

  [[nodiscard]] std::vector<std::string> preamble() const override { return {}; }

  [[nodiscard]] std::string_view now() const override { return kSqliteNow; }

  [[nodiscard]] std::string Entries(const Capture& capture, std::string_view condition) const override {
    return fmt::format("SELECT * FROM {} WHERE {}", QuoteName(kSqlite, capture.log), condition);
  }

  [[nodiscard]] std::string EntrySize(const Capture& capture) const override {
    return SizeOf(kSqlite, *capture.table.schema, QuoteName(kSqlite, capture.log));
  }
};

}  // namespace

const Design& SqliteDesign() {
  static const Sqlite kDesign;
  return kDesign;
}

}  // namespace levada::sql::trigger
