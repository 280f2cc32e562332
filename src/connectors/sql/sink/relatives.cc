#include "connectors/sql/sink/relatives.h"

namespace levada::sql {
namespace {

constexpr std::string_view kListRelatives = R"(
WITH RECURSIVE own AS (SELECT to_regclass({})::oid AS id),
  above AS (SELECT id FROM own UNION SELECT inhparent FROM pg_inherits JOIN above ON inhrelid = id),
  below AS (SELECT id FROM own UNION SELECT inhrelid FROM pg_inherits JOIN below ON inhparent = id),
  family AS (TABLE above UNION TABLE below),
  tied (tie, id) AS (
    SELECT 'kin', id FROM (TABLE family EXCEPT TABLE own) others
    UNION SELECT 'descendant', id FROM (TABLE below EXCEPT TABLE own) lower
    UNION SELECT 'heir', inhrelid FROM pg_inherits JOIN own ON inhparent = id
      JOIN pg_class ON oid = inhrelid AND NOT relispartition
    UNION SELECT 'key', id FROM pg_constraint JOIN family ON id IN (conrelid, confrelid) WHERE contype = 'f'
    UNION SELECT 'dependent', conrelid FROM pg_constraint JOIN family ON confrelid = id
      WHERE confdeltype IN ('c', 'n', 'd') AND conrelid NOT IN (TABLE below))
SELECT tie, nspname, relname
FROM tied JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace ORDER BY 2, 3)";

}  // namespace

Result<Request> Relatives::Ask(const TableName& table) {
  const std::string name = LEVADA_TRY(QuoteText(Engine::kPostgres, QuoteName(Engine::kPostgres, table)));
  return Request{fmt::format(kListRelatives, name)};
}

Relatives Relatives::From(std::span<const TextRow> rows) {
  Relatives relatives;
  for (const TextRow& row : rows) {
    const TableName name{*row[1], *row[2]};
    if (row[0] == "kin") relatives.kin.push_back(name);
    if (row[0] == "descendant") relatives.descendants.push_back(name);
    if (row[0] == "heir") relatives.has_heirs = true;
    if (row[0] == "key") relatives.has_foreign_keys = true;
    if (row[0] == "dependent") relatives.dependents.push_back(name);
  }
  return relatives;
}

}  // namespace levada::sql
