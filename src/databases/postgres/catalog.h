#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "databases/postgres/connection.h"
#include "databases/relations.h"

/// The methods of sql::Session that read the server's catalog.
namespace levada::postgres {

/// A partitioned table stands for its partitions.
Result<std::vector<TableName>> ListTables(Connection& connection);

Result<std::vector<std::optional<sql::Relation>>> Describe(Connection& connection,
                                                           std::span<const TableName> tables,
                                                           const sql::TextColumns& as_text);

Result<sql::Relation> DescribeQuery(Connection& connection, std::string_view query, const TableName& as,
                                    const sql::TextColumns& as_text);

}  // namespace levada::postgres
