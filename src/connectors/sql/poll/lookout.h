#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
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
  /// If not, that is sure only of those that began before a Stamp, and of all only as far as `overlap` is.
  bool is_exact = false;
};

/// Watches a server's clock and its open transactions, from a session of its own.
class Lookout {
 public:
  /// Fails if some of a server's writers cannot be seen, unless the lookout `may_be_blind`. `saved` is what
  /// Encode gave in an earlier run.
  static Result<Lookout> Open(const Database& database, bool may_be_blind, std::string_view saved,
                              const std::stop_token& stop);

  /// What it knows of the writers that began by `time`, and that the server would not tell again.
  [[nodiscard]] std::string Encode(Micros time) const;

  Result<ServerTime> Time();

  /// The time, such that no later horizon passes it while a writer that is at work now has not ended.
  Result<Micros> Stamp();

  /// Warns now and then of a horizon that is held far back.
  Result<Horizon> Look();

 private:
  using Clock = std::chrono::steady_clock;

  /// A MySQL statement that waits for a lock has its NOW(), but no transaction yet, and the transaction that
  /// it goes on to begin seems younger than it is. These are the starts of such statements, by CONNECTION,
  /// and the true starts of such transactions, by CONNECTION@START.
  using Starts = std::map<std::string, Micros>;

  Lookout(std::unique_ptr<Session> session, std::stop_token stop)
      : session_(std::move(session)), stop_(std::move(stop)) {}

  Result<void> CheckSight();
  Result<Starts> NoteMySqlStatements();
  Result<void> LookAtMySql(Horizon& horizon);
  Result<std::optional<std::vector<TextRow>>> ReadMySqlTransactions();
  Result<void> LookAtPostgres(Horizon& horizon);

  std::unique_ptr<Session> session_;
  std::stop_token stop_;
  bool sees_writers_ = false;  ///< If not, as in SQLite, the horizon is always now.
  bool sees_all_ = false;      ///< Nor do rows come from another server.
  Starts starts_;
  Clock::time_point next_look_;
  Clock::time_point next_warning_;
};

}  // namespace levada::sql
