#pragma once

#include "base/result.h"
#include "databases/mysql/schema/table_change.h"
#include "databases/mysql/schema/token_stream.h"

namespace levada::mysql {

/// Reads a column's type with its arguments, its sign and its character set, and resolves synonyms.
Result<ColumnSpec> ParseType(TokenStream& in);

/// Turns the width that a type was declared with, if any, into the one that the server shows.
void SettleDisplayWidth(ColumnDef& column, ServerVersion version);

/// Reads one CHARACTER SET or COLLATE clause into `choice`, and says whether one was next.
Result<bool> AcceptCharset(TokenStream& in, CharsetChoice& choice);

}  // namespace levada::mysql
