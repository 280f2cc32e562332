#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "databases/mysql/client/connection.h"
#include "databases/mysql/schema/table_def.h"
#include "databases/session.h"

namespace levada::mysql {

struct TablePlan final : sql::ReadPlan {
  explicit TablePlan(TableDef definition) : table(std::move(definition)) {}

  TableDef table;
};

/// Describes tables just as log capture does, and views and queries by the columns of their results.
class Describer {
 public:
  explicit Describer(Connection& connection) : connection_(&connection) {}

  /// Costs one statement if the table is as it last was.
  Result<std::optional<sql::Relation>> Describe(const TableName& table);

  Result<sql::Relation> DescribeResult(std::string from, const TableName& as);

 private:
  struct Known {
    std::string statement;
    sql::Relation relation;
  };

  Result<sql::Relation> DescribeAfresh(const TableName& table);
  Result<TableDef> DefineResult(const std::string& from, const TableName& as);

  Connection* connection_;
  std::map<TableName, Known> known_;
};

}  // namespace levada::mysql
