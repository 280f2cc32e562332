#pragma once

#include <string_view>

#include "databases/mysql/schema/lexer.h"
#include "databases/mysql/schema/statement.h"

namespace levada::mysql {

/// Whether it looks like SHOW CREATE TABLE, which is what a server logs for CREATE TABLE ... SELECT.
bool IsRestatedCreate(std::string_view sql);

/// How its text is to be read, which is not always as its session's settings say.
Dialect DialectOf(const Statement& statement);

}  // namespace levada::mysql
