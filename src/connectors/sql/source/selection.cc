#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <ranges>
#include <set>
#include <utility>

#include "connectors/sql/source/method.h"
#include "connectors/sql/source/server_zone.h"
#include "databases/mysql/schema/catalog_loader.h"
#include "databases/table_filter.h"
#include "formats/row_key.h"

namespace levada::sql {
namespace {

constexpr std::string_view kOwnPrefix = "levada_";

/// `relation` less the rows of which `condition` holds.
std::string FromUnless(Engine engine, const Relation& relation, std::string_view condition) {
  std::vector<std::string> names;
  for (const Column& column : relation.schema->columns) names.push_back(QuoteName(engine, column.name));
  return Subquery(engine,
                  fmt::format("SELECT {} FROM {} WHERE ({}\n) IS NOT TRUE", fmt::join(names, ", "),
                              relation.from, condition),
                  relation.schema->name.table);
}

class ChosenRelations final : public Selection {
 public:
  ChosenRelations(Wanted wanted, TableFilter filter, std::string home)
      : wanted_(std::move(wanted)), filter_(std::move(filter)), home_(std::move(home)) {}

  [[nodiscard]] bool is_query() const override { return !wanted_.query.empty(); }

  [[nodiscard]] Result<std::vector<Relation>> Find(Session& session) const override {
    std::vector<Relation> relations;
    if (is_query()) {
      relations.push_back(
          LEVADA_TRY(session.DescribeQuery(wanted_.query, {home_, wanted_.table}).While("the query")));
      if (ChoosesByClock(wanted_.query))
        LEVADA_TRY(CheckInServerZone(session, relations.back()).While("the query"));
    } else {
      relations = LEVADA_TRY(FindTables(session));
    }
    const std::scoped_lock lock(mutex_);
    std::map<TableName, SchemaPtr> schemas;
    for (Relation& relation : relations) {
      relation.schema = LEVADA_TRY(Keyed(relation.schema));
      if (!wanted_.unless.empty()) relation.from = FromUnless(session.engine(), relation, wanted_.unless);
      const auto known = schemas_.find(relation.schema->name);
      if (known != schemas_.end() && SameButForName(*known->second, *relation.schema))
        relation.schema = known->second;
      schemas[relation.schema->name] = relation.schema;
    }
    schemas_ = std::move(schemas);
    has_found_ = true;
    return relations;
  }

 private:
  Result<std::vector<Relation>> FindTables(Session& session) const {
    // Only by its name is a view chosen.
    const std::vector<TableName> named = filter_.NamedTables();
    std::set<TableName> names(named.begin(), named.end());
    std::vector<TableName> present;
    if (named.size() < filter_.include().size()) present = LEVADA_TRY(session.ListTables());
    for (const TableName& name : present) {
      if (!name.table.starts_with(kOwnPrefix)) names.insert(name);
    }

    std::vector<TableName> wanted(std::from_range, names);
    std::erase_if(wanted, [this](const TableName& name) { return !filter_.Matches(name); });
    std::vector<std::optional<Relation>> described = LEVADA_TRY(session.DescribeAll(wanted));
    std::vector<Relation> relations;
    std::set<TableName> found;
    for (auto&& [name, relation] : std::views::zip(wanted, described)) {
      if (!relation) continue;
      // A server that ignores case may know it by another spelling too.
      if (found.insert(relation->schema->name).second) relations.push_back(*std::move(relation));
      present.push_back(name);
    }
    if (const auto unused = filter_.UnusedPatterns(present); !has_found_ && !unused.empty()) {
      return Fail(ErrorKind::kConfig, "no table matches {}", fmt::join(unused, ", "))
          .Hint("check the spelling and its case, and that the account may read the table");
    }
    return relations;
  }

  [[nodiscard]] Result<SchemaPtr> Keyed(const SchemaPtr& schema) const {
    if (wanted_.key.empty()) return schema;
    std::vector<std::size_t> key;
    for (const std::string& name : wanted_.key) {
      const std::optional<std::size_t> column = FindColumn(*schema, name);
      if (!column)
        return Fail(ErrorKind::kConfig, "{} has no column '{}' to be in its key", schema->name, name);
      key.push_back(*column);
    }
    return TableSchema::Make(schema->name, schema->columns, std::move(key), schema->foreign_keys);
  }

  const Wanted wanted_;
  const TableFilter filter_;
  const std::string home_;

  mutable std::mutex mutex_;
  mutable std::map<TableName, SchemaPtr> schemas_;
  mutable std::atomic<bool> has_found_ = false;
};

}  // namespace

Result<std::shared_ptr<const Selection>> Selection::Make(Wanted wanted, const Database& database) {
  if (wanted.query.empty() && !wanted.table.empty())
    return Fail(ErrorKind::kConfig, "table names the rows of a query")
        .Hint("choose tables with tables={}", wanted.table);
  if (!wanted.query.empty() && (!wanted.tables.empty() || !wanted.exclude.empty()))
    return Fail(ErrorKind::kConfig, "a source reads a query or tables, not both")
        .Hint("name the query's rows with table");
  if (wanted.table.empty()) wanted.table = "query";

  TableFilter::IsSystem is_system = mysql::IsSystemDatabase;
  if (database.engine() != Engine::kMySql) is_system = [](std::string_view) { return false; };
  TableFilter filter =
      LEVADA_TRY(TableFilter::Make(database.home(), wanted.tables, wanted.exclude, is_system));
  return std::make_shared<const ChosenRelations>(std::move(wanted), std::move(filter), database.home());
}

}  // namespace levada::sql
