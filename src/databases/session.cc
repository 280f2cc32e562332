#include "databases/session.h"

#include "model/rows_builder.h"

namespace levada::sql {

Result<std::vector<std::optional<Relation>>> Session::DescribeAll(std::span<const TableName> tables) {
  std::vector<std::optional<Relation>> relations;
  for (const TableName& table : tables) relations.push_back(LEVADA_TRY(Describe(table)));
  return relations;
}

Result<TableRows> SelectAll(Session& session, const Relation& relation, std::string_view clauses) {
  constexpr std::size_t kMostBytes = 1 << 30;
  const std::unique_ptr<Scan> scan = LEVADA_TRY(session.Select(relation, clauses));
  std::optional<Fetched> fetched = LEVADA_TRY(scan->Next(kMostBytes));
  if (!fetched) return RowsBuilder(relation.schema, 0).Finish();
  if (LEVADA_TRY(scan->Next(1)))
    return Fail(ErrorKind::kFailed, "the rows of {} are too large to be held at once", relation.schema->name);
  return fetched->decode();
}

}  // namespace levada::sql
