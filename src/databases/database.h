#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "base/result.h"
#include "config/options.h"
#include "config/url.h"
#include "databases/session.h"

namespace levada::sql {

/// The way to one database. Immutable, and safe to use from many threads.
class Database {
 public:
  virtual ~Database() = default;

  [[nodiscard]] virtual Engine engine() const = 0;

  /// For messages. Holds no secret.
  [[nodiscard]] virtual std::string address() const = 0;

  /// The `database` of a table that is named without one: the URL's for MySQL, where it may be empty; the
  /// option `schema`, by default "public", for PostgreSQL; the file's name less its extension for SQLite.
  [[nodiscard]] virtual std::string home() const = 0;

  [[nodiscard]] virtual Result<std::unique_ptr<Session>> Connect(const std::stop_token& stop) const = 0;
};

/// Only a sink makes an SQLite file that is not there.
enum class Role : std::uint8_t { kSource, kSink };

/// The options by which a source or a sink reaches a database: the account, TLS and timeouts.
class DatabaseOptions {
 public:
  static std::unique_ptr<DatabaseOptions> Make(Engine engine);

  virtual ~DatabaseOptions() = default;

  virtual void Declare(OptionSet& options) = 0;

  /// Called once the options are set. Reaches nothing.
  [[nodiscard]] virtual Result<std::shared_ptr<const Database>> Locate(const Url& url, Role role) const = 0;
};

}  // namespace levada::sql
