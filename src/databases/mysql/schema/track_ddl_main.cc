// Keeps a catalog for tests/test_ddl_tracking.py: track_ddl PORT USER.
//
// It loads the catalog of the server on that port of the loopback interface, then answers each line of JSON
// on standard input with one on standard output:
//
//   {"apply": HEX, "database": ..., "sql_mode": ..., ...}   applies a logged statement to the tracked catalog
//   {"show": "tracked" or "live"}                           gives that catalog in its stored form
//   {"reload": true}                                        replaces the tracked catalog with the live one
//   {"script": TEXT}                                        replaces it with what a script declares

#include <iostream>
#include <nlohmann/json.hpp>
#include <span>
#include <string>

#include "base/log.h"
#include "base/strings.h"
#include "databases/mysql/schema/catalog_loader.h"
#include "databases/mysql/schema/statement.h"

namespace levada::mysql {
namespace {

using Json = nlohmann::json;

Json Apply(const Json& request, ServerVersion version, Catalog& tracked) {
  const std::string sql = FromHex(request.at("apply").get<std::string>()).value();
  const std::string database = request.at("database");
  Statement statement{.sql = sql,
                      .database = database,
                      .version = version,
                      .sql_mode = request.at("sql_mode"),
                      .client_collation = request.at("client_collation"),
                      .server_collation = request.at("server_collation"),
                      .explicit_defaults_for_timestamp = request.at("explicit_defaults").get<bool>(),
                      .has_xid = request.at("has_xid"),
                      .foreign_key_checks = request.at("foreign_key_checks"),
                      .failed = request.at("failed")};
  const StatementEffects effects = ApplyStatement(statement, tracked);

  Json reshaped = Json::array();
  for (const TableEffect& effect : effects.tables) {
    if (effect.reshapes || effect.kind == TableEffect::Kind::kRenamed)
      reshaped.push_back(format_as(effect.name));
  }
  return {{"reshaped", reshaped}};
}

Result<Catalog> Show(const Json& request, Connection& connection, const Catalog& tracked) {
  if (request.at("show") == "tracked") return Catalog::Deserialize(tracked.Serialize());
  return LoadCatalog(connection);
}

Result<Json> Answer(const Json& request, Connection& connection, Catalog& tracked) {
  if (request.contains("apply")) return Apply(request, connection.version(), tracked);
  if (request.contains("show"))
    return Json{{"catalog", LEVADA_TRY(Show(request, connection, tracked)).Serialize()}};
  if (request.contains("script")) {
    tracked = Catalog(tracked.folds_names());
    LEVADA_TRY(ApplyScript(request.at("script").get<std::string>(), connection.version(), tracked));
  } else {
    tracked = LEVADA_TRY(LoadCatalog(connection));
  }
  return Json::object();
}

Result<void> Serve(std::span<char*> arguments) {
  const auto port = arguments.size() == 3 ? ParseNumber<std::uint16_t>(arguments[1]) : std::nullopt;
  if (!port) return Fail(ErrorKind::kConfig, "usage: track_ddl PORT USER");
  Connection connection = LEVADA_TRY(Connection::Open({.port = *port, .user = arguments[2]}));
  Catalog tracked = LEVADA_TRY(LoadCatalog(connection));
  for (std::string line; std::getline(std::cin, line);) {
    const Result<Json> answer = Answer(Json::parse(line), connection, tracked);
    std::cout << (answer ? *answer : Json{{"error", answer.error().message()}}) << '\n' << std::flush;
  }
  return {};
}

}  // namespace
}  // namespace levada::mysql

int main(int count,
         char** arguments) {  // NOLINT(bugprone-exception-escape): a bad request should end the test.
  const auto served = levada::mysql::Serve({arguments, static_cast<std::size_t>(count)});
  if (!served) levada::log::Report(served.error());
  return served ? 0 : 1;
}
