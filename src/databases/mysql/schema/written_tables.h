#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"
#include "databases/mysql/schema/catalog.h"
#include "databases/mysql/schema/token_stream.h"

namespace levada::mysql {

/// Whether an INSERT, REPLACE, UPDATE, DELETE or LOAD is next.
bool AtRowChange(const TokenStream& in);

/// The folded names of the tables that such a statement writes, and not of those that it only reads. Where
/// `catalog` cannot say which table of a join has a column, all that may have it count.
Result<std::vector<TableName>> WrittenTables(TokenStream& in, std::string_view database,
                                             const Catalog& catalog);

}  // namespace levada::mysql
