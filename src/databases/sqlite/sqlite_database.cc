#include "databases/sqlite/sqlite_database.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/strings.h"
#include "databases/relations.h"
#include "databases/sqlite/values.h"

namespace levada::sqlite {
namespace {

constexpr sql::Engine kEngine = sql::Engine::kSqlite;

constexpr std::string_view kColumnsOfTable =
    R"(SELECT name, type, "notnull", dflt_value, pk, hidden FROM pragma_table_xinfo({}) WHERE hidden <> 1)";

constexpr std::string_view kIndexesOfTable = R"(
SELECT i.name, i."unique", part.cid, i.origin FROM pragma_index_list({}) i, pragma_index_info(i.name) part
WHERE NOT i.partial AND NOT EXISTS (SELECT 1 FROM pragma_index_info(i.name) WHERE cid < 0)
ORDER BY i.origin <> 'pk', i.name, part.seqno)";

struct Settings {
  std::string path;
  bool creates = false;
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  sql::TextColumns as_text;

  [[nodiscard]] std::string Home() const { return std::filesystem::path(path).stem(); }
};

class SqliteSession final : public sql::Session {
 public:
  SqliteSession(std::unique_ptr<Connection> connection, Settings settings)
      : connection_(std::move(connection)), settings_(std::move(settings)) {}

  [[nodiscard]] sql::Engine engine() const override { return kEngine; }
  [[nodiscard]] std::string error_code() const override { return std::to_string(connection_->error_code()); }

  Result<std::uint64_t> Execute(std::string_view sql) override { return connection_->Execute(sql); }
  Result<std::vector<sql::TextRow>> Query(std::string_view sql) override { return connection_->Query(sql); }

  Result<sql::Answers> QueryAll(std::span<const sql::Request> requests) override {
    sql::Answers answers;
    for (const sql::Request& request : requests) {
      Result<std::vector<sql::TextRow>> rows = Query(request.sql);
      if (!rows) return request.Blame(std::move(rows).error());
      answers.push_back(*std::move(rows));
    }
    return answers;
  }

  Result<std::vector<TableName>> ListTables() override {
    std::vector<TableName> tables;
    LEVADA_TRY(NoticeChanges());
    for (const sql::TextRow& row : LEVADA_TRY(Query("SELECT name FROM pragma_table_list WHERE schema = 'main'"
                                                    " AND type = 'table' AND name NOT GLOB 'sqlite_*'"))) {
      tables.emplace_back(settings_.Home(), *row[0]);
    }
    return tables;
  }

  Result<std::optional<sql::Relation>> Describe(const TableName& table) override {
    LEVADA_TRY(NoticeChanges());
    return DescribeAs(table.table, table).While("describing {}", table);
  }

  /// A view has the types of the columns that it passes on, and of its casts.
  Result<sql::Relation> DescribeQuery(std::string_view query, const TableName& as) override {
    std::string from = sql::Subquery(kEngine, query, as.table);
    LEVADA_TRY(NoticeChanges());
    LEVADA_TRY(Execute("CREATE TEMP VIEW levada_query AS SELECT * FROM " + from));
    Result<std::optional<sql::Relation>> view = DescribeAs("levada_query", as);
    LEVADA_TRY(Execute("DROP VIEW temp.levada_query"));
    sql::Relation relation = LEVADA_TRY(std::move(view)).value();
    relation.from = std::move(from);
    return relation;
  }

  Result<sql::Relation> Narrow(const sql::Relation& relation, std::span<const std::size_t> columns) override {
    return sql::Narrowed(relation, columns);
  }

  Result<std::unique_ptr<sql::Scan>> Select(const sql::Relation& relation,
                                            std::string_view clauses) override {
    std::vector<std::string> names;
    for (const Column& column : relation.schema->columns)
      names.push_back(sql::QuoteName(kEngine, column.name));
    Prepared statement = LEVADA_TRY(connection_->Prepare(
        fmt::format("SELECT {} FROM {} {}", fmt::join(names, ", "), relation.from, clauses)));
    return MakeScan(*connection_, std::move(statement), relation.schema);
  }

  Result<std::uint64_t> Load(std::string_view /*sql*/, std::span<const std::string_view> /*data*/) override {
    return Fail(ErrorKind::kFailed, "rows go to SQLite by ExecuteEach");
  }

  Result<std::uint64_t> ExecuteEach(std::string_view sql,
                                    std::span<const sql::Parameter> parameters) override {
    return connection_->ExecuteEach(sql, parameters);
  }

 private:
  /// A connection goes by the definitions that it last read, until it reads a table.
  Result<std::uint64_t> NoticeChanges() { return Execute("SELECT 1 FROM sqlite_schema LIMIT 1"); }

  Result<std::optional<sql::Relation>> DescribeAs(const std::string& table, const TableName& as) {
    enum Field : std::uint8_t { kName, kType, kRequired, kDefault, kKeyPlace, kHidden };
    const std::string name = LEVADA_TRY(sql::QuoteText(kEngine, table));
    sql::Relation relation{.from = sql::QuoteName(kEngine, table)};
    std::vector<Column> columns;
    std::vector<std::size_t> primary;
    for (const sql::TextRow& row : LEVADA_TRY(Query(fmt::format(kColumnsOfTable, name)))) {
      if (row[kKeyPlace] != "0") primary.push_back(columns.size());
      Column& column = columns.emplace_back(
          ColumnOf(row[kType].value_or(""), settings_.as_text.Contains(as, *row[kName])));
      column.name = *row[kName];
      column.nullable = row[kRequired] == "0" && row[kKeyPlace] == "0";
      relation.facts.push_back(
          {.is_generated = row[kHidden] != "0",
           .has_default = row[kDefault].has_value(),
           .collation = column.type == ValueType::kText ? connection_->CollationOf(table, column.name) : ""});
    }
    if (columns.empty()) return std::nullopt;

    const std::vector<sql::TextRow> parts = LEVADA_TRY(Query(fmt::format(kIndexesOfTable, name)));
    // A primary key with no index of its own is the rowid.
    if (primary.size() == 1 && (parts.empty() || parts[0][3] != "pk")) {
      relation.facts[primary[0]].is_serial = true;
      relation.indexes.emplace_back("rowid", primary, true);
    }
    for (const sql::TextRow& part : parts) {
      if (relation.indexes.empty() || relation.indexes.back().name != part[0])
        relation.indexes.push_back({.name = *part[0], .is_unique = part[1] == "1"});
      const std::size_t column = ParseNumber<std::size_t>(*part[2]).value_or(SIZE_MAX);
      if (column >= columns.size()) return Fail(ErrorKind::kTransient, "it changed meanwhile");
      relation.indexes.back().columns.push_back(column);
    }
    std::vector<std::size_t> key = sql::ChooseKey(columns, relation.indexes);
    relation.schema = TableSchema::Make(as, std::move(columns), std::move(key));
    return relation;
  }

  std::unique_ptr<Connection> connection_;
  Settings settings_;
};

class SqliteDatabase final : public sql::Database {
 public:
  explicit SqliteDatabase(Settings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] sql::Engine engine() const override { return kEngine; }
  [[nodiscard]] std::string address() const override { return settings_.path; }
  [[nodiscard]] std::string home() const override { return settings_.Home(); }

  [[nodiscard]] Result<std::unique_ptr<sql::Session>> Connect(const std::stop_token& stop) const override {
    std::unique_ptr<Connection> connection =
        LEVADA_TRY(Connection::Open(settings_.path, settings_.creates, settings_.timeout, stop)
                       .While("opening {}", address()));
    return std::make_unique<SqliteSession>(std::move(connection), settings_);
  }

 private:
  Settings settings_;
};

class SqliteOptions final : public sql::DatabaseOptions {
 public:
  void Declare(OptionSet& options) override {
    options.Add("timeout", &settings_.timeout,
                "How long to wait for another program's lock before trying again.");
    settings_.as_text.Declare(options);
  }

  [[nodiscard]] Result<std::shared_ptr<const sql::Database>> Locate(const Url& url,
                                                                    sql::Role role) const override {
    if (url.path.empty()) return Fail(ErrorKind::kConfig, "no file is given").Hint("write sqlite:PATH");
    Settings settings = settings_;
    settings.path = url.path;
    settings.creates = role == sql::Role::kSink;
    return std::make_shared<const SqliteDatabase>(std::move(settings));
  }

 private:
  Settings settings_;
};

}  // namespace

std::unique_ptr<sql::DatabaseOptions> MakeOptions() { return std::make_unique<SqliteOptions>(); }

}  // namespace levada::sqlite
