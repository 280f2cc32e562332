#pragma once

#include "base/result.h"
#include "databases/mysql/schema/table_change.h"
#include "databases/mysql/schema/token_stream.h"

/// The definitions of columns, keys and constraints, which CREATE TABLE and ALTER TABLE share.
namespace levada::mysql {

/// Reads a column's name, type, attributes and place into `column`, and adds that and its keys to `change`.
Result<void> ParseColumn(TokenStream& in, ColumnChange column, TableChange& change);

/// Reads an index or a constraint into `change`, and says whether one was next.
Result<bool> AcceptConstraint(TokenStream& in, TableChange& change);

/// Reads the bracketed parts of a key and the options after them.
Result<void> ParseKeyParts(TokenStream& in, KeySpec& key);

/// Reads USING BTREE or the like, and says whether it was next.
bool AcceptKeyMethod(TokenStream& in, KeySpec& key);

/// Reads a column's name, which older servers let its table's precede.
Result<std::string> ParseColumnName(TokenStream& in);

}  // namespace levada::mysql
