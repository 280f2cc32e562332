#pragma once

#include <memory>

#include "databases/database.h"

namespace levada::sqlite {

std::unique_ptr<sql::DatabaseOptions> MakeOptions();

}  // namespace levada::sqlite
