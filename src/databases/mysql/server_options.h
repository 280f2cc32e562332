#pragma once

#include <vector>

#include "databases/database.h"
#include "databases/login.h"
#include "databases/mysql/client/connection.h"

namespace levada::mysql {

/// The way to a MySQL or MariaDB server, for its binlog as well as for queries.
class ServerOptions final : public sql::DatabaseOptions {
 public:
  void Declare(OptionSet& options) override { login_.Declare(options); }

  [[nodiscard]] Result<std::shared_ptr<const sql::Database>> Locate(const Url& url,
                                                                    sql::Role role) const override;

  /// To be tried in order.
  [[nodiscard]] Result<std::vector<ConnectOptions>> Hosts(const Url& url) const;

 private:
  sql::Login login_;
};

}  // namespace levada::mysql
