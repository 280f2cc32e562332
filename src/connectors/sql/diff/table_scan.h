#pragma once

#include <memory>
#include <string>

#include "databases/session.h"
#include "engine/table_scan.h"

namespace levada::sql {

/// Reads the rows of `relation` that meet `condition`, or all if that is empty. It asks for no order, which
/// costs a database nothing and suits any collation.
TableScan ScanOf(std::shared_ptr<Session> session, Relation relation, const std::string& condition);

}  // namespace levada::sql
