#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "databases/database.h"
#include "databases/mysql/client/connection.h"

namespace levada::mysql {

/// `home` becomes the session's default database, if it exists. A sink's session is strict, and keeps a 0
/// that it writes to an AUTO_INCREMENT column.
Result<std::unique_ptr<sql::Session>> OpenSession(const ConnectOptions& options, const std::string& home,
                                                  sql::Role role, const std::stop_token& stop);

}  // namespace levada::mysql
