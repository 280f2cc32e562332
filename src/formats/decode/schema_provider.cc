#include "formats/decode/schema_provider.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "databases/database.h"
#include "formats/avro/columns.h"
#include "formats/hive/record_schema.h"
#include "storage/small_file.h"

namespace levada::decode {
namespace {

using enum ErrorKind;

constexpr std::size_t kLargestSchema = 16 << 20;

bool IsRegistry(std::string_view location) {
  return location.starts_with("http://") || location.starts_with("https://");
}

bool IsMetastore(std::string_view location) { return location.starts_with("thrift://"); }

std::optional<sql::Engine> EngineOf(std::string_view location) {
  if (location.starts_with("mysql://")) return sql::Engine::kMySql;
  if (location.starts_with("postgres://")) return sql::Engine::kPostgres;
  if (location.starts_with("sqlite:")) return sql::Engine::kSqlite;
  return std::nullopt;
}

/// A table that a database's URL names with its option `table`.
struct NamedTable {
  static Result<NamedTable> Locate(sql::Engine engine, std::string_view location, const Secret& password) {
    Url url = LEVADA_TRY(Url::Parse(location));
    if (url.password) return Fail(kConfig, "its URL takes no password").Hint("set schema_password");
    std::vector<Setting> settings;
    for (auto& [key, value] : std::exchange(url.query, {})) settings.push_back({key, value, {"its URL"}});
    if (!password.text.empty()) settings.push_back({"password", password.text, {"schema_password"}});

    const std::unique_ptr<sql::DatabaseOptions> way = sql::DatabaseOptions::Make(engine);
    std::string table;
    OptionSet options;
    way->Declare(options);
    options.Add("table", &table, "");
    Problems problems;
    options.Apply(settings, problems);
    if (!problems.empty()) return problems.errors().front();
    if (table.empty()) return Fail(kConfig, "its URL names no table").Hint("end it with ?table=NAME");

    NamedTable named;
    named.database = LEVADA_TRY(way->Locate(url, sql::Role::kSource));
    const std::size_t dot = table.find('.');
    named.name = dot == std::string::npos ? TableName{named.database->home(), table}
                                          : TableName{table.substr(0, dot), table.substr(dot + 1)};
    return named;
  }

  /// Every field allows null, since the records need not come from that table.
  [[nodiscard]] Result<avro::TypePtr> Describe() const {
    const std::unique_ptr<sql::Session> session = LEVADA_TRY(database->Connect({}));
    const std::optional<sql::Relation> relation = LEVADA_TRY(session->Describe(name));
    if (!relation) return Fail(kConfig, "{} has no table {}", database->address(), name);
    TableSchema table = *relation->schema;
    for (Column& column : table.columns) column.nullable = true;
    return avro::RecordOf(table, "row");
  }

  std::shared_ptr<const sql::Database> database;
  TableName name;
};

}  // namespace

void SchemaProvider::Declare(OptionSet& options, bool with_registry, std::string_view help) {
  options.Add("schema", &location_, help);
  options.Add("schema_password", &password_,
              "For a `schema` in a database, the account's password; for one in S3, the secret key.");
  registry_.Declare(options, with_registry);
}

Result<void> SchemaProvider::Check() const {
  if (IsRegistry(location_)) return avro::CheckRegistryUrl("schema", location_);
  if (const auto engine = EngineOf(location_)) {
    LEVADA_TRY(NamedTable::Locate(*engine, location_, password_).While("the option schema"));
  } else if (!storage::IsRemote(location_) && !IsMetastore(location_)) {
    LEVADA_TRY(Load());
  }
  return {};
}

Result<avro::TypePtr> SchemaProvider::Load() const {
  if (!is_given()) return nullptr;
  if (IsRegistry(location_)) return avro::FetchRecordSchema(registry_, location_);
  if (IsMetastore(location_)) return hive::FetchRecordSchema(location_);
  if (const auto engine = EngineOf(location_)) {
    return LEVADA_TRY(NamedTable::Locate(*engine, location_, password_))
        .Describe()
        .While("reading the schema");
  }
  if (!storage::IsRemote(location_)) return avro::ReadRecordSchema(location_);
  std::vector<Setting> options;
  if (!password_.text.empty()) options.push_back({"secret_key", password_.text, {"schema_password"}});
  return avro::ParseRecordSchema(LEVADA_TRY(storage::ReadSmallFile(location_, kLargestSchema, options)))
      .While("the schema {}", location_.substr(0, location_.find('?')));
}

}  // namespace levada::decode
