#include <algorithm>

#include "base/strings.h"
#include "transforms/duckdb_statement.h"
#include "transforms/spark/translator.h"

namespace levada::transforms::spark {
namespace {

auto Called(std::string_view name) {
  return [name](const Value& value) { return value.name && EqualsIgnoringCase(*value.name, name); };
}

/// The type of a column that has had two. Unlike Wider, it matches fields by their names, as DuckDB's cast
/// does.
std::optional<Type> Evolved(Type a, const Type& b) {
  if (!a.is_nested() || a.kind != b.kind) return Wider(a, b);
  for (std::size_t i = 0; i < b.parts.size(); ++i) {
    const std::size_t at =
        a.kind == Kind::kStruct ? std::ranges::find(a.names, b.names[i]) - a.names.begin() : i;
    if (at == a.parts.size()) {
      a.names.push_back(b.names[i]);
      a.parts.emplace_back();
    }
    const std::optional<Type> part = Evolved(a.parts[at], b.parts[i]);
    if (!part) return std::nullopt;
    a.parts[at] = *part;
  }
  return a;
}

Result<void> Rename(std::span<Translator::Attribute> columns, std::span<const std::string> names) {
  if (!names.empty() && names.size() != columns.size()) {
    return Fail(ErrorKind::kConfig, "{} names, from '{}' on, are given to {} columns", names.size(), names[0],
                columns.size());
  }
  for (std::size_t i = 0; i < names.size(); ++i) columns[i].value.name = names[i];
  return {};
}

}  // namespace

Result<Shape> Shape::Of(const TableSchema& schema, std::string from) {
  Shape shape{std::move(from)};
  for (const Column& column : schema.columns) {
    const Type type = LEVADA_TRY(TypeOf(column).While("{}", column.name));
    Value value = type.kind == Kind::kNull ? Value::Null(type) : Typed(type, duckdb::QuoteName(column.name));
    value.name = column.name;
    value.carried = shape.columns.size();
    shape.columns.push_back(std::move(value));
  }
  return shape;
}

Result<Translator::Table> Translator::TranslateRelation(const Relation& relation, const Names* outer) {
  Table table = LEVADA_TRY(TranslateUnnamed(relation, outer));
  LEVADA_TRY(Rename(table.columns, relation.column_aliases));
  if (relation.alias.empty()) return table;
  for (Attribute& column : table.columns) column.table = relation.alias;
  return table;
}

Result<Translator::Table> Translator::TranslateUnnamed(const Relation& relation, const Names* outer) {
  switch (relation.form) {
    case Relation::Form::kNone:
      return Project({}, "");
    case Relation::Form::kQuery:
      return TranslateQuery(*relation.query, outer);
    case Relation::Form::kValues:
      return TranslateValues(relation);
    case Relation::Form::kJoin:
      return TranslateJoin(relation, outer);
    case Relation::Form::kLateral: {
      Table table = LEVADA_TRY(TranslateRelation(relation.inputs[0], outer));
      for (Value& value : LEVADA_TRY(Generate(*relation.lateral, outer, table))) {
        table.columns.push_back({std::move(value), relation.lateral->table});
      }
      return table;
    }
    default:
      return Unite(LEVADA_TRY(catalog_(relation)));
  }
}

Result<Translator::Table> Translator::Unite(const std::vector<Shape>& shapes) {
  Values all;
  for (const Shape& shape : shapes) {
    for (const Value& column : shape.columns) {
      const auto known = std::ranges::find_if(all, Called(*column.name));
      if (known == all.end()) {
        all.push_back(column);
      } else if (const std::optional<Type> type = Evolved(known->type, column.type)) {
        known->type = *type;
      } else {
        return Fail(ErrorKind::kBadData, "{} is {} in some rows, and {} in others", *column.name, known->type,
                    column.type);
      }
    }
  }
  Table united;
  for (const Shape& shape : shapes) {
    Values values = all;
    for (Value& value : values) {
      const auto own = std::ranges::find_if(shape.columns, Called(*value.name));
      value.sql = (own == shape.columns.end() ? Value::Null(value.type)
                   : own->type.is_nested()    ? Typed(value.type, own->sql)
                                              : LEVADA_TRY(casts_.Cast(*own, value.type)))
                      .sql;
    }
    Table part = Project(values, "FROM " + shape.from);
    if (united.sql.empty()) {
      united = std::move(part);
    } else {
      united.sql += " UNION ALL " + part.sql;
    }
  }
  return united;
}

Result<Translator::Table> Translator::TranslateValues(const Relation& relation) {
  std::vector<Values> columns(relation.rows[0].size());
  for (const std::vector<Expression>& row : relation.rows) {
    if (row.size() != columns.size()) return Fail(ErrorKind::kConfig, "the rows of VALUES differ in length");
    for (std::size_t i = 0; i < row.size(); ++i)
      columns[i].push_back(LEVADA_TRY(TranslateExpression(row[i], {})));
  }
  Values items;
  for (Values& column : columns) {
    column = LEVADA_TRY(casts_.Unify(std::move(column)).While("VALUES"));
    items.push_back({.type = column[0].type,
                     .sql = fmt::format("unnest([{}])", JoinSql(column)),
                     .name = fmt::format("col{}", items.size() + 1)});
  }
  return Project(items, "");
}

Result<Translator::Table> Translator::TranslateJoin(const Relation& join, const Names* outer) {
  Table left = LEVADA_TRY(TranslateRelation(join.inputs[0], outer));
  Table right = LEVADA_TRY(TranslateRelation(join.inputs[1], outer));
  const bool only_filters = join.text == "SEMI" || join.text == "ANTI";
  Table joined;
  std::string condition = "true";
  std::string added;
  for (const std::string& name : join.shared_columns) {
    const Value a = LEVADA_TRY(Find(name, {left.columns}));
    const Value b = LEVADA_TRY(Find(name, {right.columns}));
    condition += " AND " + LEVADA_TRY(Translate({"=", {a, b}, casts_})).sql;
    for (Table* side : {&left, &right}) {
      for (Attribute& column : side->columns)
        column.needs_table = column.needs_table || Called(name)(column.value);
    }
    Value shared = join.text == "FULL"    ? LEVADA_TRY(Translate({"coalesce", {a, b}, casts_}))
                   : join.text == "RIGHT" ? b
                                          : a;
    shared.name = name;
    joined.columns.push_back(Project({shared}, "").columns[0]);
    added += fmt::format(", {} AS {}", shared.sql, joined.columns.back().value.sql);
  }
  joined.columns.append_range(left.columns);
  joined.columns.append_range(right.columns);
  if (join.on) condition = LEVADA_TRY(TranslateCondition(*join.on, {joined.columns, outer}));
  if (only_filters) joined.columns.resize(joined.columns.size() - right.columns.size());
  joined.sql = fmt::format("SELECT *{} FROM ({}) {} JOIN ({}) ON {}", added, left.sql, join.text, right.sql,
                           condition);
  return joined;
}

/// Makes `table` give the generator's columns too, and returns them. No name finds them yet.
Result<Values> Translator::Generate(const Lateral& lateral, const Names* outer, Table& table) {
  const Expression& call = lateral.generator.value;
  if (call.form != Expression::Form::kCall || !IsGenerator(call.text))
    return Unsupported("the generator " + call.text);
  const Call translated{call.text, LEVADA_TRY(TranslateList(call.arguments, {table.columns, outer})), casts_};
  const Values arrays = LEVADA_TRY(TranslateGenerator(translated).While("{}", call.text));
  const bool keeps_row = lateral.outer || call.text.ends_with("_outer");
  Table made;
  std::string added;
  for (const Value& array : arrays) {
    const std::string sql = Fill(
        keeps_row ? "unnest(CASE WHEN len({0}) > 0 THEN {0} ELSE [NULL] END)" : "unnest({0})", {&array, 1});
    made.columns.push_back(Project({{.type = array.type.parts[0], .name = array.name}}, "").columns[0]);
    added += fmt::format(", {} AS {}", sql, made.columns.back().value.sql);
  }
  LEVADA_TRY(Rename(made.columns, lateral.generator.aliases));
  table.sql = fmt::format("SELECT *{} FROM ({})", added, table.sql);
  return made.values();
}

}  // namespace levada::transforms::spark
