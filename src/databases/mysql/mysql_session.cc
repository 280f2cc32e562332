#include "databases/mysql/mysql_session.h"

#include <algorithm>
#include <array>
#include <utility>

#include "databases/buffered_scan.h"
#include "databases/mysql/client/client_errors.h"
#include "databases/mysql/client/sql_text.h"
#include "databases/mysql/describer.h"
#include "databases/mysql/rows/scan_decoder.h"
#include "databases/mysql/schema/catalog_loader.h"
#include "databases/mysql/text/charset.h"
#include "databases/relations.h"

namespace levada::mysql {
namespace {

constexpr std::string_view kStrictMode =
    "SET sql_mode = 'STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'";

/// The errors for a value that is NULL, out of range, cut short, of another type, too long or not JSON.
constexpr auto kValueErrors = std::to_array<unsigned>({1048, 1264, 1265, 1292, 1366, 1406, 3140});

const TableDef& DefinitionOf(const sql::Relation& relation) {
  return static_cast<const TablePlan&>(*relation.plan).table;
}

class MySqlSession final : public sql::Session {
 public:
  explicit MySqlSession(Connection connection) : connection_(std::move(connection)) {}

  [[nodiscard]] sql::Engine engine() const override { return sql::Engine::kMySql; }
  [[nodiscard]] bool is_mariadb() const override { return connection_.version().mariadb; }
  [[nodiscard]] std::string error_code() const override { return std::to_string(connection_.error_code()); }

  Result<std::uint64_t> Execute(std::string_view sql) override {
    std::uint64_t selected = 0;
    LEVADA_TRY(Judged(connection_.ForEachRow(sql, [&](std::span<const std::string_view>) { ++selected; })));
    const std::uint64_t matched = connection_.matched_rows();
    return matched == UINT64_MAX ? selected : matched;
  }

  Result<std::vector<sql::TextRow>> Query(std::string_view sql) override {
    std::vector<sql::TextRow> rows;
    LEVADA_TRY(Judged(connection_.ForEachRow(
        sql, [&](std::span<const std::string_view> values) { rows.push_back(TextRowOf(values)); })));
    return rows;
  }

  Result<sql::Answers> QueryAll(std::span<const sql::Request> requests) override {
    sql::Answers answers(requests.size());
    const auto take = [&](std::size_t request, std::span<const std::string_view> values) {
      answers[request].push_back(TextRowOf(values));
    };
    LEVADA_TRY(Judged(connection_.ForEachRow(requests, take)));
    return answers;
  }

  Result<std::vector<TableName>> ListTables() override {
    std::vector<TableName> tables;
    for (const Connection::Row& row : LEVADA_TRY(
             connection_.Query("SELECT table_schema, table_name FROM information_schema.tables"
                               " WHERE table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')"
                               " AND table_schema NOT IN ('information_schema', 'performance_schema')"))) {
      if (!IsSystemDatabase(row[0])) tables.emplace_back(row[0], row[1]);
    }
    return tables;
  }

  Result<std::optional<sql::Relation>> Describe(const TableName& table) override {
    return describer_.Describe(table).While("describing {}", table);
  }

  Result<sql::Relation> DescribeQuery(std::string_view query, const TableName& as) override {
    return describer_.DescribeResult(sql::Subquery(engine(), query, as.table), as);
  }

  Result<sql::Relation> Narrow(const sql::Relation& relation, std::span<const std::size_t> columns) override {
    sql::Relation narrow = sql::Narrowed(relation, columns);
    const TableDef& whole = DefinitionOf(relation);
    narrow.plan = std::make_shared<const TablePlan>(
        TableDef{.name = whole.name, .columns = sql::Picked(whole.columns, columns)});
    return narrow;
  }

  Result<std::unique_ptr<sql::Scan>> Select(const sql::Relation& relation,
                                            std::string_view clauses) override {
    const ScanDecoder decoder = LEVADA_TRY(ScanDecoder::Make(DefinitionOf(relation), relation.schema));
    // MySQL 5.7 would cast the labels of an ENUM or SET, and not their numbers, in a subquery that it merges.
    if (!is_mariadb() && !connection_.version().IsMySqlAtLeast(80000) && relation.from.starts_with('(') &&
        !std::ranges::all_of(relation.schema->columns,
                             [](const Column& column) { return column.labels.empty(); })) {
      LEVADA_TRY(connection_.Execute("SET optimizer_switch = 'derived_merge=off'"));
    }
    const std::vector<ResultField> fields = LEVADA_TRY(connection_.BeginScan(
        fmt::format("SELECT {} FROM {} {}", decoder.select_list(), relation.from, clauses)));
    if (Result<TableRows> suits = decoder.Decode(fields, {}); !suits) {
      LEVADA_TRY(connection_.SkipScan());
      return std::move(suits).error();
    }
    return sql::MakeBufferedScan([this] { return connection_.NextScanRow(); },
                                 [decoder, fields](ByteBuffer rows, std::size_t count) {
                                   return decoder.Decode(fields, {std::move(rows), count});
                                 });
  }

  Result<std::uint64_t> Load(std::string_view sql, std::span<const std::string_view> data) override {
    std::uint64_t matched = 0;
    for (const std::string_view values : data)
      matched += LEVADA_TRY(Judged(connection_.ExecuteBound(sql, values)));
    return matched;
  }

  Result<std::uint64_t> ExecuteEach(std::string_view /*sql*/,
                                    std::span<const sql::Parameter> /*parameters*/) override {
    return Fail(ErrorKind::kFailed, "rows go to MySQL by Load");
  }

 private:
  template <typename T>
  Result<T> Judged(Result<T> outcome) const {
    if (outcome || outcome.error().kind() != ErrorKind::kFailed ||
        !std::ranges::contains(kValueErrors, connection_.error_code())) {
      return outcome;
    }
    return std::move(outcome).error().As(ErrorKind::kBadData);
  }

  [[nodiscard]] std::string InUtf8(std::string_view value, const ResultField& field) const {
    const Charset* charset = Charset::OfCollation(field.collation, is_mariadb());
    return charset == nullptr || charset->name() == kBinaryCharset ? std::string(value)
                                                                   : charset->ToUtf8(value);
  }

  [[nodiscard]] sql::TextRow TextRowOf(std::span<const std::string_view> values) const {
    sql::TextRow row(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i].data() != nullptr) row[i] = InUtf8(values[i], connection_.fields()[i]);
    }
    return row;
  }

  Connection connection_;
  Describer describer_{connection_};
};

}  // namespace

Result<std::unique_ptr<sql::Session>> OpenSession(const ConnectOptions& options, const std::string& home,
                                                  sql::Role role, const std::stop_token& stop) {
  Connection connection = LEVADA_TRY(Connection::Open(options, stop));
  std::vector<sql::Request> setup;
  if (role == sql::Role::kSink) setup.emplace_back(std::string(kStrictMode));
  // From this version on, a row whose JSON does not fit the buffer cannot be sorted. It grows only as needed.
  if (connection.version().IsMySqlAtLeast(80020))
    setup.emplace_back("SET sort_buffer_size = GREATEST(@@sort_buffer_size, 256 << 20)");
  // Last, since it may fail: a sink may be about to create it.
  if (!home.empty()) setup.emplace_back("USE " + QuoteName(home));
  if (auto done = connection.QueryAll(setup); !done && connection.error_code() != kNoSuchDatabase)
    return std::move(done).error();
  return std::make_unique<MySqlSession>(std::move(connection));
}

}  // namespace levada::mysql
