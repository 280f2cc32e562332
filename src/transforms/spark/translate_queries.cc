#include <algorithm>

#include "base/strings.h"
#include "transforms/duckdb_statement.h"
#include "transforms/images.h"
#include "transforms/spark/translator.h"

namespace levada::transforms::spark {
namespace {

constexpr int kDeepest = 100;
constexpr std::size_t kMostSpent = 64 << 20;

}  // namespace

Values Translator::Table::values() const {
  Values all;
  for (const Attribute& column : columns) all.push_back(column.value);
  return all;
}

Result<Translation> Translation::Of(const Query& query, const Casts& casts, const Catalog& catalog,
                                    bool numbers_rows) {
  const Translator::Table table =
      LEVADA_TRY(Translator(casts, catalog, numbers_rows).TranslateQuery(query, nullptr));
  Translation translation{table.sql, table.values()};
  const auto unnamed =
      std::ranges::find_if(translation.columns, [](const Value& column) { return !column.name; });
  if (unnamed == translation.columns.end()) return translation;
  return Fail(ErrorKind::kConfig, "column {} of the result needs a name",
              unnamed - translation.columns.begin() + 1)
      .Hint("give it one with AS");
}

Result<void> Translator::Spend(std::size_t bytes) {
  spent_ += bytes;
  if (spent_ <= kMostSpent && depth_ <= kDeepest) return {};
  return Fail(ErrorKind::kConfig, "the query is too large or too deep to translate")
      .Hint("split it into several steps");
}

/// SELECT `values` and then `rest`.
Translator::Table Translator::Project(const Values& values, std::string_view rest, bool distinct) {
  Table table;
  Values items;
  if (numbers_rows_) items.push_back({.sql = std::string(kRowColumn)});
  for (const Value& value : values) {
    // The number shows in DuckDB's messages, as it does in Spark's.
    const std::string name =
        duckdb::QuoteName(fmt::format("{}#{}", value.name.value_or("").c_str(), ++columns_));
    items.push_back({.sql = fmt::format("{} AS {}", value.sql, name)});
    table.columns.push_back(
        {{.type = value.type, .sql = name, .name = value.name, .carried = value.carried}});
  }
  table.sql =
      fmt::format("SELECT {}{} {}", distinct ? "DISTINCT " : "", items.empty() ? "1" : JoinSql(items), rest);
  return table;
}

Result<Translator::Table> Translator::TranslateQuery(const Query& query, const Names* outer) {
  ++depth_;
  LEVADA_TRY(Spend(0));
  Table table =
      LEVADA_TRY(query.sides.empty() ? TranslateSelect(query, outer) : TranslateSetOperation(query, outer));
  --depth_;
  LEVADA_TRY(Spend(table.sql.size()));
  return table;
}

Result<Values> Translator::TranslateItems(const Query& query, const Names* outer, Table& from) {
  Values items;
  for (const Item& item : query.items) {
    if (item.value.form == Expression::Form::kCall && IsGenerator(item.value.text)) {
      items.append_range(LEVADA_TRY(Generate({.generator = item}, outer, from)));
      continue;
    }
    Values values = LEVADA_TRY(
        TranslateList({&item.value, 1}, {.columns = from.columns, .outer = outer, .aliases = items}));
    if (!item.aliases.empty()) {
      if (item.aliases.size() > 1 || item.value.form == Expression::Form::kStar) {
        return Fail(ErrorKind::kConfig, "the name {} is not that of one value", item.aliases[0]);
      }
      values[0].name = item.aliases[0];
    }
    items.append_range(values);
  }
  if (items.empty()) return Fail(ErrorKind::kConfig, "* stands for no column");
  return items;
}

Result<Translator::Table> Translator::TranslateSelect(const Query& query, const Names* outer) {
  Table from = LEVADA_TRY(TranslateRelation(query.from, outer));
  const Values items = LEVADA_TRY(TranslateItems(query, outer, from));
  Names names{.columns = from.columns, .outer = outer};
  std::string rest = fmt::format("FROM ({})", from.sql);
  if (query.where) rest += " WHERE " + LEVADA_TRY(TranslateCondition(*query.where, names));
  names.aliases = items;
  for (const Expression& group : query.groups) {
    rest +=
        (&group == query.groups.data() ? " GROUP BY " : ", ") + LEVADA_TRY(TranslateKey(group, names)).sql;
  }
  names.prefers_aliases = true;
  if (query.having) rest += " HAVING " + LEVADA_TRY(TranslateCondition(*query.having, names));
  rest += LEVADA_TRY(TranslateOrder(query.order, names)) + query.limit;
  return Project(items, rest, query.distinct);
}

Result<Translator::Table> Translator::TranslateSetOperation(const Query& query, const Names* outer) {
  const Table left = LEVADA_TRY(TranslateQuery(*query.sides[0], outer));
  const Table right = LEVADA_TRY(TranslateQuery(*query.sides[1], outer));
  if (left.columns.size() != right.columns.size()) {
    return Fail(ErrorKind::kConfig, "the sides of {} have {} and {} columns", query.operation,
                left.columns.size(), right.columns.size());
  }
  Values lefts;
  Values rights;
  for (std::size_t i = 0; i < left.columns.size(); ++i) {
    const Values pair = LEVADA_TRY(
        casts_.Unify({left.columns[i].value, right.columns[i].value}).While("{}", query.operation));
    lefts.push_back(pair[0]);
    lefts.back().name = left.columns[i].value.name;
    rights.push_back(pair[1]);
  }
  const Table first = Project(lefts, fmt::format("FROM ({})", left.sql));
  const Table second = Project(rights, fmt::format("FROM ({})", right.sql));
  const Values items = first.values();
  const std::string order =
      LEVADA_TRY(TranslateOrder(query.order, {.columns = first.columns, .aliases = items}));
  return Project(items, fmt::format("FROM (({}) {} ({})){}{}", first.sql, query.operation, second.sql, order,
                                    query.limit));
}

/// Of GROUP BY or ORDER BY, where a number is the place of an item.
Result<Value> Translator::TranslateKey(const Expression& key, const Names& names) {
  if (key.form != Expression::Form::kLiteral || key.type.kind != Kind::kInt || names.aliases.empty()) {
    return TranslateExpression(key, names);
  }
  const std::size_t place = ParseNumber<std::size_t>(key.text).value_or(0);
  if (place >= 1 && place <= names.aliases.size()) return names.aliases[place - 1];
  return Fail(ErrorKind::kConfig, "the SELECT has no item {}", key.text);
}

Result<std::string> Translator::TranslateOrder(std::span<const Ordering> order, const Names& names) {
  std::string sql;
  for (const auto& [by, descending, nulls_first] : order) {
    const Value key = LEVADA_TRY(TranslateKey(by, names));
    if (key.type.is_nested()) return Unsupported(fmt::format("ordering by {}", key.type));
    sql += fmt::format("{} {} {} NULLS {}", sql.empty() ? " ORDER BY" : ",", key.sql,
                       descending ? "DESC" : "ASC", nulls_first ? "FIRST" : "LAST");
  }
  return sql;
}

}  // namespace levada::transforms::spark
