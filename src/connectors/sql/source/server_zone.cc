#include "connectors/sql/source/server_zone.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

namespace levada::sql {
namespace {

class ZonedDatabase final : public Database {
 public:
  explicit ZonedDatabase(std::shared_ptr<const Database> database) : database_(std::move(database)) {}

  [[nodiscard]] Engine engine() const override { return database_->engine(); }
  [[nodiscard]] std::string address() const override { return database_->address(); }
  [[nodiscard]] std::string home() const override { return database_->home(); }

  [[nodiscard]] Result<std::unique_ptr<Session>> Connect(const std::stop_token& stop) const override {
    std::unique_ptr<Session> session = LEVADA_TRY(database_->Connect(stop));
    LEVADA_TRY(session->Execute(engine() == Engine::kMySql ? "SET time_zone = DEFAULT" : "RESET TimeZone"));
    return session;
  }

 private:
  std::shared_ptr<const Database> database_;
};

}  // namespace

bool ChoosesByClock(std::string_view query) {
  static const RE2 kClock(R"((?is)\bfrom\b.*\b((now|curdate|curtime|sysdate|from_unixtime)\s*\(|)"
                          R"((current_date|(current_|local)time(stamp)?)\b))");
  return RE2::PartialMatch(query, kClock);
}

std::shared_ptr<const Database> InServerZone(std::shared_ptr<const Database> database) {
  if (database->engine() == Engine::kSqlite) return database;
  return std::make_shared<const ZonedDatabase>(std::move(database));
}

/// MySQL sends a TIMESTAMP as the session's clocks show it.
Result<void> CheckInServerZone(Session& session, const Relation& relation) {
  const std::vector<Column>& columns = relation.schema->columns;
  const auto instant = std::ranges::find(columns, ValueType::kTimestamp, &Column::type);
  if (session.engine() != Engine::kMySql || instant == columns.end()) return {};
  const std::string zone =
      LEVADA_TRY(session.Query("SELECT IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)"))
          .at(0)
          .at(0)
          .value_or("");
  if (zone == "UTC" || zone == "Etc/UTC" || zone == "+00:00") return {};
  return Fail(ErrorKind::kConfig,
              "it reads the clock, so it runs in the server's zone {}, in which the TIMESTAMP '{}' cannot be "
              "read",
              zone, instant->name)
      .Hint(
          "CAST that column AS DATETIME to get local times, or run it in UTC by writing UTC_TIMESTAMP() or "
          "UTC_DATE()");
}

}  // namespace levada::sql
