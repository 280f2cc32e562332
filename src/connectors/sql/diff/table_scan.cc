#include "connectors/sql/diff/table_scan.h"

namespace levada::sql {

TableScan ScanOf(std::shared_ptr<Session> session, Relation relation, const std::string& condition) {
  return [session = std::move(session), relation = std::move(relation),
          clauses = condition.empty() ? "" : "WHERE " + condition](std::size_t bytes,
                                                                   const RowsTaker& take) -> Result<void> {
    const std::unique_ptr<Scan> scan = LEVADA_TRY(session->Select(relation, clauses));
    while (std::optional<Fetched> fetched = LEVADA_TRY(scan->Next(bytes))) {
      LEVADA_TRY(take(LEVADA_TRY(fetched->decode())));
    }
    return {};
  };
}

}  // namespace levada::sql
