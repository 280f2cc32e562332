#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "databases/database.h"

namespace levada::sql {

/// A span of time, or a time by the server's clock since the start of 1970, in microseconds.
using Micros = std::int64_t;

struct ServerTime {
  Micros now = 0;
  Micros offset = 0;  ///< Of the zone that the server's sessions are in by default.
};

struct Horizon {
  Micros now = 0;
  /// Every transaction and statement that began by this time has ended. Nothing if that could not be told.
  std::optional<Micros> through;
  std::string holder;  ///< What keeps it from being now.
};

/// Watches a server's clock and its open transactions, from a session of its own.
class Lookout {
 public:
  /// Fails if a server's transactions cannot be seen, unless the lookout `may_be_blind`.
  static Result<Lookout> Open(const Database& database, bool may_be_blind, const std::stop_token& stop);

  /// If not, as in SQLite, the horizon is always now.
  [[nodiscard]] bool sees_writers() const { return sees_writers_; }

  Result<ServerTime> Time();

  /// Warns now and then of a horizon that is held far back.
  Result<Horizon> Look();

 private:
  using Clock = std::chrono::steady_clock;

  /// What a connection to MySQL was doing at a look.
  struct Work {
    Micros start = 0;
    std::optional<Micros> transaction_start;
  };

  Lookout(std::unique_ptr<Session> session, std::stop_token stop)
      : session_(std::move(session)), stop_(std::move(stop)) {}

  Result<void> CheckSight();
  Result<void> LookAtMySql(Horizon& horizon);
  Result<std::optional<std::vector<TextRow>>> ReadMySqlTransactions();
  Result<void> LookAtPostgres(Horizon& horizon);

  std::unique_ptr<Session> session_;
  std::stop_token stop_;
  bool sees_writers_ = false;
  std::map<std::string, Work> work_;  ///< By connection.
  Clock::time_point next_look_;
  Clock::time_point next_warning_;
};

}  // namespace levada::sql
