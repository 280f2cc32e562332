#pragma once

#include "connectors/sql/sink/evolution.h"

/// Each of these is one statement in MySQL, where it commits by itself.
namespace levada::sql {

Result<void> CreateTable(Session& session, const Server& server, const TableName& name, const Design& design);

/// `is_made` says that the table has nothing in its definition but what a sink put there.
Result<void> AlterTable(Session& session, const Server& server, const Target& target, const Design& design,
                        const Alteration& alteration, bool is_made);

Result<void> MoveTable(Session& session, const Server& server, const TableName& from, const TableName& to);

}  // namespace levada::sql
