#include "transforms/row_query.h"

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "transforms/duckdb_input.h"
#include "transforms/duckdb_statement.h"
#include "transforms/syntax_tree.h"

namespace levada::transforms {
namespace {

using Layer = RowQuery::Layer;

/// Those that only unfold their arguments. Others read the catalog, or run a query that we could not check.
constexpr std::array<std::string_view, 5> kTableFunctions{"unnest", "range", "generate_series", "json_each",
                                                          "json_tree"};

std::string NameIn(const Syntax& text) { return AsciiLower(text.get_ref<const std::string&>()); }

Error DependsOnBatches(std::string_view what) {
  return Fail(ErrorKind::kConfig, "{} would make the result depend on where batches end", what)
      .Hint("each row's result must follow from that row alone");
}

bool IsTable(const Syntax& node) { return Has(node, "type", "BASE_TABLE"); }
bool HoldsTable(const Syntax& node) { return AnyNode(node, IsTable); }

/// Puts each WITH query in the places that name it, so that `input` is found by looking at FROM alone.
void InlineWith(Syntax& node, std::map<std::string, Syntax> known) {
  if (!node.is_structured()) return;
  if (IsTable(node)) {
    const auto found = known.find(NameIn(node["table_name"]));
    if (found == known.end()) return;
    node = {{"type", "SUBQUERY"},
            {"alias", Has(node, "alias", "") ? node["table_name"] : node["alias"]},
            {"sample", node["sample"]},
            {"subquery", found->second["query"]},
            {"column_name_alias",
             node["column_name_alias"].empty() ? found->second["aliases"] : node["column_name_alias"]}};
    return;
  }
  if (node.contains("cte_map")) {
    for (Syntax& with : std::exchange(node["cte_map"]["map"], Syntax::array())) {
      InlineWith(with["value"], known);
      known[NameIn(with["key"])] = with["value"];
    }
  }
  for (Syntax& child : node) InlineWith(child, known);
}

Result<void> CheckTables(const Syntax& root) {
  Result<void> outcome;
  int reads = 0;
  AnyNode(root, [&](const Syntax& node) {
    if (IsTable(node) && (NameIn(node["table_name"]) != "input" || !Has(node, "schema_name", ""))) {
      outcome = Fail(ErrorKind::kConfig, "there is no table '{}'", NameIn(node["table_name"]))
                    .Hint("the rows are in `input`");
    } else if (IsTable(node) && ++reads > 1) {
      outcome = DependsOnBatches("reading `input` twice");
    } else if (Has(node, "type", "TABLE_FUNCTION")) {
      const std::string name = AsciiLower(node["function"].value("function_name", ""));
      if (!std::ranges::contains(kTableFunctions, name)) {
        outcome = Fail(ErrorKind::kConfig, "the table function {} is not allowed", name);
      }
    } else if (Has(node, "class", "COLUMN_REF") && NameIn(node["column_names"].back()) == kRowColumn) {
      outcome = DependsOnBatches(kRowColumn);
    } else if (Has(node, "class", "PARAMETER") || Has(node, "class", "POSITIONAL_REFERENCE")) {
      outcome = Fail(ErrorKind::kConfig, "it holds a ?, $ or #, which stands for nothing here");
    }
    return !outcome;
  });
  if (outcome && reads == 0) return Fail(ErrorKind::kConfig, "it must read FROM input");
  return outcome;
}

/// Some, such as geomean, are macros over others.
Result<bool> IsAggregate(const std::string& function) {
  static const Result<std::vector<std::string>> kAggregates = duckdb::QueryTexts(
      R"sql(
      WITH known AS (SELECT DISTINCT function_name AS name, function_type, macro_definition AS body
                     FROM duckdb_functions()),
           plain AS (SELECT name FROM known WHERE function_type = 'aggregate')
      FROM plain UNION
      SELECT name FROM known, unnest(regexp_extract_all(body, '(\w+)\(', 1)) calls(called)
      WHERE body NOT LIKE '%SELECT%' AND called IN (FROM plain))sql");
  if (!kAggregates) return kAggregates.error();
  return std::ranges::contains(*kAggregates, function);
}

/// Notes the columns that `node` reads. In a subquery, aggregates are over that subquery's own rows.
Result<void> CheckExpression(const Syntax& node, bool in_subquery, Layer& layer) {
  if (!node.is_structured()) return {};
  if (Has(node, "class", "COLUMN_REF")) {
    for (const Syntax& name : node["column_names"]) layer.read.insert(NameIn(name));
  } else if (!in_subquery && Has(node, "class", "WINDOW")) {
    return DependsOnBatches("a window function");
  } else if (!in_subquery && Has(node, "class", "STAR")) {
    return Fail(ErrorKind::kConfig, "* and COLUMNS cannot be part of an expression").Hint("name the columns");
  } else if (!in_subquery && Has(node, "class", "FUNCTION") && node["is_operator"] == false) {
    const std::string name = NameIn(node["function_name"]);
    if (LEVADA_TRY(IsAggregate(name))) {
      return DependsOnBatches(fmt::format("the aggregate {}", name == "count_star" ? "count" : name));
    }
  }
  for (auto child = node.begin(); child != node.end(); ++child) {
    const bool enters_subquery = node.is_object() && child.key() == "subquery";
    LEVADA_TRY(CheckExpression(*child, in_subquery || enters_subquery, layer));
  }
  return {};
}

Result<void> CheckClauses(const Syntax& select) {
  if (!Has(select, "type", "SELECT_NODE")) return DependsOnBatches("UNION, INTERSECT or EXCEPT");
  for (const Syntax& modifier : select["modifiers"]) {
    if (Has(modifier, "type", "DISTINCT_MODIFIER")) return DependsOnBatches("DISTINCT");
    return DependsOnBatches(Has(modifier, "type", "ORDER_MODIFIER") ? "ORDER BY" : "LIMIT or OFFSET");
  }
  if (!select["group_sets"].empty() || !Has(select, "aggregate_handling", "STANDARD_HANDLING") ||
      !select["having"].is_null()) {
    return DependsOnBatches("GROUP BY or HAVING");
  }
  if (!select["qualify"].is_null()) return DependsOnBatches("QUALIFY");
  if (!select["sample"].is_null()) return DependsOnBatches("sampling");
  if (!HoldsTable(select["from_table"])) return DependsOnBatches("reading `input` in a subquery");
  return {};
}

/// The relation in `from` that holds the input, which every join must keep row by row.
Result<Syntax*> FindInput(Syntax& from, Layer& layer) {
  if (!from["sample"].is_null()) return DependsOnBatches("sampling");
  if (IsTable(from) || Has(from, "type", "SUBQUERY")) {
    if (from["column_name_alias"].empty()) return &from;
    return Fail(ErrorKind::kConfig, "the input's columns cannot be named by position")
        .Hint("name each with AS");
  }
  if (!Has(from, "type", "JOIN")) return DependsOnBatches("PIVOT, or describing `input`,");

  const bool on_left = HoldsTable(from["left"]);
  if (!on_left && !HoldsTable(from["right"])) return DependsOnBatches("reading `input` in a subquery");
  const bool keeps_other =
      Has(from, "join_type", "RIGHT") ? on_left : !on_left && !Has(from, "join_type", "INNER");
  if (keeps_other || Has(from, "join_type", "FULL") || Has(from, "ref_type", "POSITIONAL") ||
      (Has(from, "ref_type", "ASOF") && !on_left)) {
    return DependsOnBatches("a join that looks at several rows of `input` at once");
  }
  layer.reads_all = layer.reads_all || Has(from, "ref_type", "NATURAL");
  for (const Syntax& name : from["using_columns"]) layer.read.insert(NameIn(name));
  LEVADA_TRY(CheckExpression(from["condition"], false, layer));
  LEVADA_TRY(CheckExpression(from[on_left ? "right" : "left"], true, layer));
  return FindInput(from[on_left ? "left" : "right"], layer);
}

/// Notes what `star` passes on, and keeps `hidden` out of it.
Result<void> ReadStar(Syntax& star, std::span<const std::string_view> hidden, Layer& layer) {
  for (const Syntax& name : star["exclude_list"]) layer.excluded.insert(NameIn(name));
  for (const Syntax& name : star["qualified_exclude_list"]) layer.excluded.insert(NameIn(name["column"]));
  for (const Syntax& entry : star["rename_list"])
    layer.renamed[NameIn(entry["key"]["column"])] = entry["value"];
  for (const Syntax& entry : star["replace_list"]) {
    layer.ambiguous.insert(NameIn(entry["key"]));
    LEVADA_TRY(CheckExpression(entry["value"], false, layer));
  }
  for (const std::string_view name : hidden) star["exclude_list"].push_back(name);
  return {};
}

/// A row taken as one value would hold `__row__`.
Result<void> RefuseWholeRow(const Syntax& select, const std::string& alias) {
  const auto is_row = [&](const Syntax& node) {
    return Has(node, "class", "COLUMN_REF") && node["column_names"].size() == 1 &&
           NameIn(node["column_names"][0]) == alias;
  };
  if (!AnyNode(select["select_list"], is_row) && !AnyNode(select["where_clause"], is_row)) return {};
  return Fail(ErrorKind::kConfig, "the row `{}` cannot be used as one value", alias)
      .Hint("name its columns; a column of the same name is {0}.{0}", alias);
}

/// Checks `select` and those under it, adds their layers, and makes each pass on `__row__` as its first
/// column.
Result<void> Thread(Syntax& select, bool outermost, std::vector<Layer>& layers) {
  LEVADA_TRY(CheckClauses(select));
  Layer layer;
  Syntax& relation = *LEVADA_TRY(FindInput(select["from_table"], layer));
  const bool innermost = IsTable(relation);
  if (innermost && Has(relation, "alias", "")) relation["alias"] = "input";
  if (!innermost) LEVADA_TRY(Thread(relation["subquery"]["node"], false, layers));
  const std::string alias = NameIn(relation["alias"]);
  // The outermost SELECT may not repeat a name. In the others, a * over the other side of a join could
  // win.
  const auto is_star = [](const Syntax& item) { return Has(item, "class", "STAR"); };
  const bool sure_of_names =
      outermost || &relation == &select["from_table"] || std::ranges::none_of(select["select_list"], is_star);

  std::set<std::string> names;
  for (Syntax& item : select["select_list"]) {
    std::string name = NameIn(item["alias"]);
    if (is_star(item) && item["columns"] == false && item["expr"].is_null()) {
      if (!Has(item, "relation_name", "") && NameIn(item["relation_name"]) != alias) continue;
      LEVADA_TRY(ReadStar(
          item,
          std::span(duckdb::Input::kExtraColumns).first(innermost ? duckdb::Input::kExtraColumns.size() : 1),
          layer));
      layer.star = true;
      continue;
    }
    const bool is_column = Has(item, "class", "COLUMN_REF");
    const Syntax path = is_column ? item["column_names"] : Syntax::array();
    if (is_column && name.empty()) name = NameIn(path.back());
    if (path.size() == 1 || (path.size() == 2 && NameIn(path[0]) == alias)) {
      layer.copies.emplace(NameIn(path.back()), item["alias"].get<std::string>());
    } else {
      LEVADA_TRY(CheckExpression(item, false, layer));
      layer.ambiguous.insert(name);
    }
    if (!names.insert(name).second) layer.ambiguous.insert(name);
  }
  LEVADA_TRY(CheckExpression(select["where_clause"], false, layer));
  LEVADA_TRY(RefuseWholeRow(select, alias));
  layers.push_back(sure_of_names ? std::move(layer) : Layer{.reads_all = true});

  const Syntax row_from_input =
      LEVADA_TRY(ParseSelect(fmt::format("SELECT {} FROM {}()", kRowColumn, duckdb::Input::kFunction)));
  select["select_list"].insert(select["select_list"].begin(), row_from_input["select_list"][0]);
  if (innermost) {
    relation = row_from_input["from_table"];
    relation["alias"] = alias;
  }
  return {};
}

bool IsInput(const Syntax& node) { return Has(node, "function_name", duckdb::Input::kFunction); }

/// MakeDivisionsExact, for each SELECT on the way from the input.
Result<void> MakeLayersExact(Syntax& node) {
  if (!AnyNode(node, IsInput)) return {};
  for (Syntax& child : node) LEVADA_TRY(MakeLayersExact(child));
  return Has(node, "type", "SELECT_NODE") ? MakeDivisionsExact(node) : Result<void>();
}

}  // namespace

Result<RowQuery> RowQuery::Parse(std::string_view sql) {
  Syntax root = LEVADA_TRY(ParseSelect(sql));
  InlineWith(root, {});
  LEVADA_TRY(CheckTables(root));
  RowQuery query;
  LEVADA_TRY(Thread(root, true, query.layers_));
  query.selected_ = root["select_list"].size() - 1;
  query.tree_ = root.dump();
  return query;
}

Result<std::string> RowQuery::ToSql() const {
  Syntax root = Syntax::parse(tree_);
  LEVADA_TRY(MakeLayersExact(root));
  return WriteSelect(root);
}

std::vector<std::string> Layer::Carry(const std::vector<std::string>& columns) const {
  std::vector<std::string> carriers;
  for (const std::string& column : columns) {
    const std::string key = AsciiLower(column);
    if (star && !excluded.contains(key)) carriers.push_back(renamed.contains(key) ? renamed.at(key) : column);
    for (auto [copy, end] = copies.equal_range(key); copy != end; ++copy) {
      carriers.push_back(copy->second.empty() ? column : copy->second);
    }
  }
  std::erase_if(carriers, [&](const std::string& name) { return ambiguous.contains(AsciiLower(name)); });
  return carriers;
}

std::vector<std::string> RowQuery::Carriers(std::string_view column) const {
  std::vector<std::string> names{std::string(column)};
  for (const Layer& layer : layers_) names = layer.Carry(names);
  return names;
}

bool RowQuery::Reads(std::string_view column) const {
  std::vector<std::string> names{std::string(column)};
  for (const Layer& layer : layers_) {
    const auto is_read = [&](const std::string& name) {
      return layer.reads_all || layer.read.contains(AsciiLower(name));
    };
    if (std::ranges::any_of(names, is_read)) return true;
    names = layer.Carry(names);
    // A second copy of a column, or one under a name that an expression reads, is worked out from it too.
    if (names.size() > 1 || std::ranges::any_of(names, is_read)) return true;
  }
  return false;
}

}  // namespace levada::transforms
