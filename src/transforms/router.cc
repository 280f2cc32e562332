#include <algorithm>
#include <utility>

#include "base/log.h"
#include "formats/plan_cache.h"
#include "model/cascade.h"
#include "model/cell.h"
#include "transforms/columns.h"
#include "transforms/layout.h"
#include "transforms/merge_register.h"
#include "transforms/route.h"
#include "transforms/statements.h"
#include "transforms/step_plan.h"

namespace levada::transforms {
namespace {

using ChangePtr = std::shared_ptr<const SchemaChange>;

/// One name that a table goes to.
struct Destination {
  const Route* route;
  TableName name;
};

Column OriginColumn(const Route& route) {
  Column column = NewColumn(route.origin_column, ValueType::kText);
  column.nullable = false;
  column.source_type = "varchar(255)";  // Short enough for a database to take as a key.
  return column;
}

/// `images` rows that each hold the name of `source`.
TableRows OriginRows(SchemaPtr schema, const TableName& source, std::size_t images) {
  const std::string name = format_as(source);
  return RowsFromCells(std::move(schema), std::vector<Cell>(images, std::string_view(name)));
}

/// Whether every column of `before` is still there. Only such a change to a shard holds for the whole.
bool OnlyAdds(const SchemaChange& change) {
  if (!change.after) return false;
  return !change.before || std::ranges::all_of(change.before->columns, [&](const Column& column) {
    return FindColumn(change.after->columns, column.name).has_value();
  });
}

class Router final : public Transform {
 public:
  Router(std::vector<Route> routes, std::string label)
      : routes_(std::move(routes)), label_(std::move(label)) {}

  Result<ChangeBatch> Apply(ChangeBatch batch) const override {
    ChangeBatch result;
    result.entries.reserve(batch.entries.size());
    std::vector<std::vector<std::uint32_t>> copies(batch.tables.size());
    for (Entry& entry : batch.entries) {
      if (auto* run = std::get_if<RowRun>(&entry)) {
        const TableRows& rows = batch.tables[run->table];
        std::vector<std::uint32_t>& tables = copies[run->table];
        if (tables.empty()) {
          tables = LEVADA_TRY(AddRows(rows, run->op, result).While("{} on {}", label_, rows.schema->name));
        }
        for (const std::uint32_t table : tables) {
          auto& copy = std::get<RowRun>(result.entries.emplace_back(*run));
          copy.table = table;
          copy.ends_transaction = run->ends_transaction && table == tables.back();
        }
      } else if (const auto* truncate = std::get_if<Truncate>(&entry)) {
        AddTruncate(*truncate, result);
      } else if (const auto* change = std::get_if<ChangePtr>(&entry)) {
        LEVADA_TRY(AddChange(**change, result));
      } else if (const Statement* statement = AsStatement(entry);
                 statement == nullptr || StaysTrue(*statement)) {
        result.entries.push_back(std::move(entry));
      }
    }
    return result;
  }

  void Precede(std::span<const std::unique_ptr<Transform>> later) override {
    for (const std::unique_ptr<Transform>& transform : later) later_.push_back(transform.get());
  }

 private:
  /// A schema at one of its destinations.
  struct Routed {
    const Route* route;
    SchemaPtr schema;
    SchemaPtr origin;  ///< Of the origin column alone. Null if there is none.
    std::vector<ColumnSource> sources;
  };

  struct Plan {
    Plan(const TableSchema& schema, const Router& router, bool cascade) {
      for (const Destination& destination : router.DestinationsOf(schema.name)) {
        copies.push_back(router.Reshape(schema, destination, cascade));
      }
    }

    std::vector<Result<Routed>> copies;  ///< In the order of DestinationsOf.
  };

  /// Never empty: a table that no route selects keeps its name.
  [[nodiscard]] std::vector<Destination> DestinationsOf(const TableName& table) const {
    std::vector<Destination> destinations;
    for (const Route& route : routes_) {
      std::optional<TableName> name = route.Target(table);
      if (name && !std::ranges::contains(destinations, *name, &Destination::name)) {
        destinations.push_back({&route, *std::move(name)});
      }
    }
    if (destinations.empty()) destinations.push_back({&staying_, table});
    return destinations;
  }

  /// `key` with its parent's new name, which is the one on the child's own route if there are several.
  [[nodiscard]] ForeignKey Follow(ForeignKey key, const Route& route) const {
    const std::vector<Destination> parents = DestinationsOf(key.parent);
    const auto same_route = std::ranges::find(parents, &route, &Destination::route);
    const Destination& parent = same_route == parents.end() ? parents.front() : *same_route;
    key.parent = parent.name;
    if (!route.origin_column.empty() && !parent.route->origin_column.empty()) {
      // The two origins name different tables, so no columns say which parent a row belongs to.
      key.parent_columns.clear();
    }
    return key;
  }

  Result<Routed> Reshape(const TableSchema& schema, const Destination& destination, bool cascade) const {
    const Route& route = *destination.route;
    Layout layout = Layout::Of(schema);
    SchemaPtr origin;
    if (!route.origin_column.empty()) {
      layout.Add(OriginColumn(route), {.made = true});
      origin = TableSchema::Make({}, {OriginColumn(route)});
    } else if (cascade && route.merge) {
      return Fail(ErrorKind::kConfig, "a cascade in one shard would reach the rows of all")
          .Hint("give the route an `origin_column`");
    }
    LEVADA_TRY(CheckNames(layout.columns));
    std::vector<std::size_t> key = schema.key;
    if (route.scope.key() && !cascade) key = LEVADA_TRY(KeyOf(layout.columns, *route.scope.key()));
    std::vector<ForeignKey> foreign_keys;
    for (const ForeignKey& foreign_key : schema.foreign_keys) {
      ForeignKey followed = Follow(foreign_key, route);
      if (!followed.parent_columns.empty()) foreign_keys.push_back(std::move(followed));
    }
    return Routed{&route,
                  TableSchema::Make(destination.name, std::move(layout.columns), std::move(key),
                                    std::move(foreign_keys)),
                  std::move(origin), std::move(layout.sources)};
  }

  /// Adds `rows` to `batch` once for each destination, and returns their indexes.
  Result<std::vector<std::uint32_t>> AddRows(const TableRows& rows, Op op, ChangeBatch& batch) const {
    const bool cascade = IsCascade(op);
    const TableName& source = rows.schema->name;
    std::vector<std::uint32_t> indexes;
    for (const Result<Routed>& copy :
         (cascade ? cascade_plans_ : row_plans_).Get(rows.schema, *this, cascade).copies) {
      if (!copy) return copy.error();
      if (!cascade) LEVADA_TRY(register_.Admit(source, copy->schema, copy->route->merge));
      if (copy->origin && op == Op::kCascadeSetNull) {
        return Fail(ErrorKind::kConfig, "ON ... SET NULL cannot be kept to one shard of a merge")
            .Hint("have the application update those rows itself, or do not merge this table");
      }
      const TableRows origins = copy->origin ? OriginRows(copy->origin, source, rows.size()) : TableRows{};
      indexes.push_back(static_cast<std::uint32_t>(batch.tables.size()));
      batch.tables.push_back(Combine(rows, origins, copy->sources, copy->schema));
    }
    return indexes;
  }

  [[nodiscard]] bool StaysTrue(const Statement& statement) const {
    return !statement.quotes_rows && std::ranges::all_of(statement.tables, [this](const TableName& table) {
      return std::ranges::all_of(DestinationsOf(table),
                                 [this](const auto& to) { return to.route == &staying_; });
    });
  }

  void AddTruncate(const Truncate& truncate, ChangeBatch& batch) const {
    for (auto& [route, name] : DestinationsOf(truncate.table)) {
      if (!route->merge) {
        batch.entries.emplace_back(Truncate{std::move(name), truncate.origin});
      } else if (route->origin_column.empty()) {
        if (truncate.origin.time == Instant{}) continue;  // The reconciler is only asking.
        log::Warn(
            "{}: {} was truncated or is copied again, but its old rows stay in {}; with an `origin_column` "
            "they would go",
            label_, truncate.table, name);
      } else {
        const auto table = static_cast<std::uint32_t>(batch.tables.size());
        batch.tables.push_back(
            OriginRows(TableSchema::Make(name, {OriginColumn(*route)}), truncate.table, 1));
        batch.entries.emplace_back(RowRun{Op::kCascadeDelete, table, 0, 1, truncate.origin});
      }
    }
  }

  /// `schema` on `route`, or else at its first destination. Null if its shape there is not known.
  [[nodiscard]] SchemaPtr SchemaOn(const SchemaPtr& schema, const Route* route) const {
    if (!schema) return nullptr;
    const std::vector<Result<Routed>>& copies = row_plans_.Get(schema, *this, false).copies;
    const auto found =
        std::ranges::find_if(copies, [&](const auto& copy) { return copy && copy->route == route; });
    const Result<Routed>& copy = found == copies.end() ? copies.front() : *found;
    return copy ? copy->schema : nullptr;
  }

  /// A change that is withheld from the sink may yet rename a column out of a later step's hiding.
  Result<void> TryOnLater(ChangePtr change) const {
    ChangeBatch trial{.entries = {std::move(change)}};
    for (const Transform* transform : later_) trial = LEVADA_TRY(transform->Apply(std::move(trial)));
    return {};
  }

  Result<void> AddChange(const SchemaChange& change, ChangeBatch& batch) const {
    if (change.dropped) register_.Forget(change.table);
    if (change.before && change.before->name != change.table) register_.Forget(change.before->name);
    const bool left_merge = change.before && change.before->name != change.table &&
                            std::ranges::any_of(DestinationsOf(change.before->name),
                                                [](const auto& to) { return to.route->merge; });

    for (auto& [route, name] : DestinationsOf(change.table)) {
      const bool is_withheld = route->merge && !OnlyAdds(change);
      if (is_withheld && change.renamed_columns.empty()) continue;
      SchemaChange routed = change;
      routed.table = std::move(name);
      // A shard that is renamed must not take the merged table with it.
      routed.before = left_merge ? nullptr : SchemaOn(change.before, route);
      routed.after = SchemaOn(change.after, route);
      const auto same = [](const SchemaPtr& a, const SchemaPtr& b) {
        return a && b ? SameShape(*a, *b) : a == b;
      };
      if (routed.table != change.table || !same(routed.before, change.before) ||
          !same(routed.after, change.after)) {
        routed.statement.clear();
      }
      ChangePtr made = std::make_shared<const SchemaChange>(std::move(routed));
      if (is_withheld) {
        LEVADA_TRY(TryOnLater(std::move(made)));
      } else {
        batch.entries.emplace_back(std::move(made));
      }
    }
    return {};
  }

  std::vector<Route> routes_;
  Route staying_;
  std::string label_;
  std::vector<const Transform*> later_;
  mutable PlanCache<Plan> row_plans_;
  mutable PlanCache<Plan> cascade_plans_;
  mutable MergeRegister register_;
};

}  // namespace

std::unique_ptr<Transform> MakeRouter(std::vector<Route> routes, std::string label) {
  return std::make_unique<Router>(std::move(routes), std::move(label));
}

}  // namespace levada::transforms
