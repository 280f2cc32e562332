#pragma once

#include <memory>

#include "databases/database.h"

namespace levada::postgres {

/// For PostgreSQL 12 and later.
std::unique_ptr<sql::DatabaseOptions> MakeOptions();

}  // namespace levada::postgres
