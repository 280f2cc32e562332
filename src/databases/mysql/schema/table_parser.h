#pragma once

#include <string_view>

#include "base/result.h"
#include "databases/mysql/schema/table_change.h"
#include "databases/mysql/schema/token_stream.h"

/// Each of these reads the rest of a statement, from just after the table's name. `database` is the session's
/// default. After an error, `change` holds what was understood.
namespace levada::mysql {

Result<void> ParseCreateTable(TokenStream& in, std::string_view database, TableChange& change);

/// Reads on past a clause that it does not understand, since a later one may rename the table.
Result<void> ParseAlterTable(TokenStream& in, std::string_view database, TableChange& change);

}  // namespace levada::mysql
