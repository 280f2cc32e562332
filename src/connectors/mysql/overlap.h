#pragma once

#include <set>

#include "connectors/mysql/capture/bookmark.h"
#include "databases/table_filter.h"
#include "engine/source.h"

namespace levada::mysql {

/// Rows that were read at unknown times after `start` become right when the binlog from there is applied to
/// them, if each change gives the whole row of a key. This reads that stretch of `source`, and gives the
/// tables that some other change may leave wrong. The sink knows the rows of `unkeyed` tables by no key.
Result<std::set<TableName>> FindUnrepairable(Source& source, Bookmark start, const TableFilter& filter,
                                             const std::set<TableName>& unkeyed, SourceRun run);

}  // namespace levada::mysql
