#include <fmt/ranges.h>

#include <algorithm>

#include "base/strings.h"
#include "config/spelling.h"
#include "transforms/spark/translator.h"

namespace levada::transforms::spark {
namespace {

using Form = Expression::Form;
using Names = Translator::Names;

bool IsCalled(const Value& value, std::string_view name) {
  return value.name && EqualsIgnoringCase(*value.name, name);
}

/// With no `table`, the columns that need none.
Values ColumnsOf(const Names& names, std::string_view table = "") {
  Values values;
  for (const auto& [value, its_table, needs_table] : names.columns) {
    if (table.empty() ? !needs_table : EqualsIgnoringCase(table, its_table)) values.push_back(value);
  }
  return values;
}

/// The one of `values` that has the name, which then has it as it was written.
Result<std::optional<Value>> Pick(std::span<const Value> values, const std::string& name) {
  std::optional<Value> found;
  for (const Value& value : values) {
    if (!IsCalled(value, name)) continue;
    if (found && found->sql != value.sql) return Fail(ErrorKind::kConfig, "the name '{}' is ambiguous", name);
    found = value;
    found->name = name;
    found->literal.reset();
  }
  return found;
}

Error NoSuch(std::string_view what, const std::string& name, const Values& values) {
  std::vector<std::string_view> known;
  for (const Value& value : values) {
    if (value.name) known.emplace_back(*value.name);
  }
  Error error = Fail(ErrorKind::kConfig, "there is no {} '{}'", what, name);
  if (const auto nearest = NearestSpelling(name, known))
    return std::move(error).Hint("did you mean '{}'?", *nearest);
  return std::move(error).Hint("the {}s are: {}", what, fmt::join(known, ", "));
}

Result<Values> FieldsOf(const Value& record) {
  if (record.type.kind != Kind::kStruct) return Fail(ErrorKind::kConfig, "{} has no fields", record.type);
  Values fields;
  for (std::size_t i = 0; i < record.type.parts.size(); ++i) fields.push_back(FieldOf(record, i));
  return fields;
}

Result<Value> Member(const Casts& casts, const Value& whole, const std::string& name) {
  Value member = Value::Null(Kind::kNull);
  if (whole.type.kind == Kind::kMap) {
    member = LEVADA_TRY(Translate({"[]", {whole, Value::Text(name)}, casts}));
  } else if (whole.type.kind == Kind::kArray) {
    member = MapItems(whole, LEVADA_TRY(Member(casts, ItemOf(whole), name)));
  } else if (whole.type.kind != Kind::kNull) {
    const Values fields = LEVADA_TRY(FieldsOf(whole).While("reading .{}", name));
    const std::optional<Value> field = LEVADA_TRY(Pick(fields, name));
    if (!field) return NoSuch("field", name, fields);
    member = *field;
  }
  member.name = name;
  return member;
}

/// What Spark calls an expression within another. Nothing where its rule is not plain.
std::optional<std::string> Spelled(const Expression& expression) {
  if (expression.form == Form::kName) return expression.text;
  if (expression.form == Form::kLiteral) {
    const Type& type = expression.type;
    return type.kind <= Kind::kLong || type.kind == Kind::kString ? std::optional(expression.text)
                                                                  : std::nullopt;
  }
  if (expression.form != Form::kCall || expression.window || !expression.filter.empty()) return std::nullopt;
  std::vector<std::string> parts;
  for (const Expression& argument : expression.arguments) {
    const auto part = argument.form == Form::kStar && expression.Calls("count") ? "1" : Spelled(argument);
    if (!part) return std::nullopt;
    parts.push_back(*part);
  }
  if (IsAmong(expression.text, "+ - * / % = < <= > >="))
    return fmt::format("({} {} {})", parts[0], expression.text, parts[1]);
  if (!IsAmong(expression.text,
               "count sum avg min max upper lower length concat concat_ws coalesce nvl abs md5 year month")) {
    return std::nullopt;
  }
  return fmt::format("{}({}{})", expression.text, expression.distinct ? "DISTINCT " : "",
                     fmt::join(parts, ", "));
}

}  // namespace

Result<Value> Translator::Find(const std::string& name, const Names& names) {
  for (const Names* at = &names; at != nullptr; at = at->outer) {
    const std::optional<Value> alias =
        at->prefers_aliases ? LEVADA_TRY(Pick(at->aliases, name)) : std::nullopt;
    if (alias) return *alias;
    if (const auto column = LEVADA_TRY(Pick(ColumnsOf(*at), name))) return *column;
    if (const auto earlier = LEVADA_TRY(Pick(at->aliases, name))) return *earlier;
  }
  return NoSuch("column", name, ColumnsOf(names));
}

Result<Value> Translator::TranslateExpression(const Expression& expression, const Names& names) {
  Value value = LEVADA_TRY(TranslateForm(expression, names));
  LEVADA_TRY(Spend(value.sql.size()));
  if (expression.form == Form::kName || expression.form == Form::kField) return value;
  const bool casts_column = expression.form == Form::kCast && expression.arguments[0].form == Form::kName;
  value.name = casts_column ? expression.arguments[0].text : Spelled(expression);
  value.carried.reset();
  return value;
}

Result<Value> Translator::TranslateForm(const Expression& expression, const Names& names) {
  switch (expression.form) {
    case Form::kLiteral: {
      if (expression.type.kind == Kind::kNull) return Value::Null(Kind::kNull);
      Value literal = Value::Text(expression.text);
      if (expression.type.kind != Kind::kString)
        literal = Typed(expression.type, "'" + expression.text + "'");
      literal.literal = expression.text;
      return literal;
    }
    case Form::kName:
      return Find(expression.text, names);
    case Form::kField:
      return TranslateField(expression, names);
    case Form::kCall:
      return TranslateCall(expression, names);
    case Form::kCast: {
      const Value value = LEVADA_TRY(TranslateExpression(expression.arguments[0], names));
      return expression.text == "cast" ? casts_.Cast(value, expression.type)
                                       : casts_.TryCast(value, expression.type);
    }
    case Form::kSubquery:
      return TranslateSubquery(expression, names);
    default:
      return Fail(ErrorKind::kConfig, "{} cannot stand here",
                  expression.form == Form::kStar ? "*" : "a lambda");
  }
}

Result<std::string> Translator::TranslateCondition(const Expression& condition, const Names& names) {
  return LEVADA_TRY(casts_.Coerce(LEVADA_TRY(TranslateExpression(condition, names)), Kind::kBoolean)
                        .While("a condition"))
      .sql;
}

Result<Values> Translator::TranslateList(std::span<const Expression> expressions, const Names& names) {
  Values values;
  for (const Expression& expression : expressions) {
    if (expression.form == Form::kStar) {
      values.append_range(LEVADA_TRY(ExpandStar(expression, names)));
    } else {
      values.push_back(LEVADA_TRY(TranslateExpression(expression, names)));
    }
  }
  return values;
}

Result<Values> Translator::ExpandStar(const Expression& star, const Names& names) {
  if (star.arguments.empty()) return ColumnsOf(names);
  const Expression& whole = star.arguments[0];
  if (whole.form == Form::kName) {
    if (Values columns = ColumnsOf(names, whole.text); !columns.empty()) return columns;
  }
  return FieldsOf(LEVADA_TRY(TranslateExpression(whole, names)));
}

Result<Value> Translator::TranslateField(const Expression& field, const Names& names) {
  const Expression& whole = field.arguments[0];
  for (const Names* at = &names; at != nullptr && whole.form == Form::kName; at = at->outer) {
    const Values columns = ColumnsOf(*at, whole.text);
    if (const auto column = LEVADA_TRY(Pick(columns, field.text))) return *column;
    if (!columns.empty() && !Find(whole.text, names)) return NoSuch("column", field.text, columns);
  }
  return Member(casts_, LEVADA_TRY(TranslateExpression(whole, names)), field.text);
}

Result<Value> Translator::TranslateCall(const Expression& call, const Names& names) {
  if (call.window || IsAggregate(call.text)) return TranslateOverRows(call, names);
  if (call.distinct || call.ignores_nulls || !call.filter.empty())
    return Unsupported("the aggregate " + call.text);
  if (call.Calls("struct")) return TranslateStruct(call, names);
  if (call.arguments.size() == 2 && call.arguments[1].form == Form::kLambda)
    return TranslateLambdaCall(call, names);
  const Call translated{call.text, LEVADA_TRY(TranslateList(call.arguments, names)), casts_};
  if (call.Calls("[]") && translated.size() == 2 && translated[0].type.kind == Kind::kStruct) {
    return Member(casts_, translated[0], LEVADA_TRY(translated.Literal(1)));
  }
  Value value = LEVADA_TRY(Translate(translated));
  value.literal.reset();
  return value;
}

Result<Value> Translator::TranslateStruct(const Expression& call, const Names& names) {
  std::vector<std::string> field_names;
  Values fields;
  for (const Expression& argument : call.arguments) {
    const bool has_name =
        argument.form == Form::kName || argument.form == Form::kField || argument.form == Form::kStar;
    for (Value& field : LEVADA_TRY(TranslateList({&argument, 1}, names))) {
      const std::string own = has_name && field.name ? *field.name : fmt::format("col{}", fields.size() + 1);
      field_names.push_back(argument.alias.empty() ? own : argument.alias);
      fields.push_back(std::move(field));
    }
  }
  if (fields.empty()) return Unsupported("a struct with no fields");
  return StructOf(std::move(field_names), fields);
}

Result<Value> Translator::TranslateOverRows(const Expression& call, const Names& names) {
  Names inner = names;
  inner.prefers_aliases = false;
  Aggregation aggregation{.distinct = call.distinct, .ignores_nulls = call.ignores_nulls};
  if (!call.filter.empty()) aggregation.filter = LEVADA_TRY(TranslateCondition(call.filter[0], inner));
  if (call.window) {
    const std::string partition = JoinSql(LEVADA_TRY(TranslateList(call.window->partition, inner)));
    Names unnumbered = inner;
    unnumbered.aliases = {};
    aggregation.window =
        fmt::format(" OVER ({}{}{}{})", partition.empty() ? "" : "PARTITION BY ", partition,
                    LEVADA_TRY(TranslateOrder(call.window->order, unnumbered)), call.window->frame);
  }
  const bool counts_rows = call.Calls("count") && call.arguments.size() == 1 &&
                           call.arguments[0].form == Form::kStar && call.arguments[0].arguments.empty() &&
                           !call.distinct;
  Values arguments = counts_rows ? Values() : LEVADA_TRY(TranslateList(call.arguments, inner));
  return TranslateAggregate({call.text, std::move(arguments), casts_}, std::move(aggregation));
}

Result<Value> Translator::TranslateLambdaCall(const Expression& call, const Names& names) {
  if (!IsAmong(call.text, "transform filter exists forall")) return Unsupported("the function " + call.text);
  const Call first{call.text, {LEVADA_TRY(TranslateExpression(call.arguments[0], names))}, casts_};
  const Value list = LEVADA_TRY(first.Array(0).While("{}", call.text));
  const std::vector<Expression>& lambda = call.arguments[1].arguments;
  const std::string item = fmt::format("each{}", names.lambdas);
  const std::string place = fmt::format("place{}", names.lambdas);
  std::vector<Attribute> parameters{{{.type = list.type.parts[0], .sql = item, .name = lambda[0].text}}};
  if (lambda.size() > 2)
    parameters.push_back(
        {{.type = Kind::kInt, .sql = fmt::format("({} - 1)::INTEGER", place), .name = lambda[1].text}});
  Value body = LEVADA_TRY(TranslateExpression(
      lambda.back(), {.columns = parameters, .outer = &names, .lambdas = names.lambdas + 1}));
  if (!call.Calls("transform")) body = LEVADA_TRY(casts_.Coerce(body, Kind::kBoolean).While("{}", call.text));

  const std::string sql =
      fmt::format("list_{}({}, lambda {}, {}: {})", call.Calls("filter") ? "filter" : "transform", list.sql,
                  item, place, body.sql);
  if (call.Calls("filter")) return Typed(list.type, sql);
  Value results = Typed(Type::Array(body.type), sql);
  if (call.Calls("transform")) return results;
  const Value decisive = Typed(Kind::kBoolean, call.Calls("exists") ? "true" : "false");
  const Value found = LEVADA_TRY(first.Other("array_contains", {results, decisive}));
  return call.Calls("exists") ? found : first.Other("not", {found});
}

Result<Value> Translator::TranslateSubquery(const Expression& subquery, const Names& names) {
  const Table table = LEVADA_TRY(TranslateQuery(*subquery.query, &names));
  if (subquery.text == "exists") return Typed(Kind::kBoolean, fmt::format("EXISTS ({})", table.sql));
  if (table.columns.size() != 1) return Unsupported("a subquery of several columns in an expression");
  if (subquery.text.empty()) return Typed(table.columns[0].value.type, fmt::format("({})", table.sql));
  const Value subject = LEVADA_TRY(TranslateExpression(subquery.arguments[0], names));
  const Values sides = LEVADA_TRY(casts_.Unify({subject, table.columns[0].value}));
  return Typed(Kind::kBoolean,
               fmt::format("{} IN (SELECT {} FROM ({}))", sides[0].sql, sides[1].sql, table.sql));
}

}  // namespace levada::transforms::spark
