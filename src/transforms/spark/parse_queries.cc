#include <algorithm>
#include <ranges>

#include "base/strings.h"
#include "transforms/spark/parser.h"

namespace levada::transforms::spark {
namespace {

QueryPtr Share(Query query) { return std::make_shared<const Query>(std::move(query)); }

/// SELECT * FROM `relation`.
Query AllOf(Relation relation) {
  return {.items = {Item{{.form = Expression::Form::kStar}}}, .from = std::move(relation)};
}

bool StartsClause(const Token& token) {
  return token.IsAny({"from",    "where",      "group", "having",    "order",   "limit",       "offset",
                      "union",   "except",     "minus", "intersect", "join",    "inner",       "left",
                      "right",   "full",       "cross", "semi",      "anti",    "on",          "using",
                      "lateral", "window",     "sort",  "cluster",   "natural", "tablesample", "pivot",
                      "unpivot", "distribute", "as"});
}

}  // namespace

Error Unsupported(std::string_view what) {
  return Fail(ErrorKind::kConfig, "levada does not run {} as Spark does, and so refuses it", what)
      .Hint("docs/spark-sql.md lists what it runs");
}

Result<Script> Script::Parse(std::string_view text) {
  return Parser(LEVADA_TRY(Tokens::Of(text))).ParseScript();
}

Result<void> Parser::CheckDepth(int depth) {
  if (depth <= kDeepest) return {};
  return Fail(ErrorKind::kConfig, "the SQL nests more than {} levels deep", kDeepest);
}

Result<Script> Parser::ParseScript() {
  while (in_.Peek().form != Token::Form::kEnd) {
    if (in_.Take(";")) continue;
    script_.result = LEVADA_TRY(ParseStatement());
    if (in_.Peek().IsAny(
            {"window", "sort", "cluster", "distribute", "tablesample", "pivot", "unpivot", "natural"})) {
      return Unsupported(fmt::format("the {} clause", in_.Peek().text));
    }
    if (in_.Peek().form != Token::Form::kEnd && !in_.Peek().Is(";"))
      return in_.Unexpected("the statement's end");
  }
  if (!script_.result) return Fail(ErrorKind::kConfig, "the last statement must be a query");
  return std::move(script_);
}

/// Null unless it is a query.
Result<QueryPtr> Parser::ParseStatement() {
  if (AtQuery() || in_.Peek().Is("(")) return ParseQuery();
  if (in_.Take("set")) {
    LEVADA_TRY(ParseSetting());
  } else if (in_.Take("cache", "table") || in_.Take("cache", "lazy", "table") ||
             ((in_.Take("create", "or", "replace") || in_.Take("create")) &&
              (in_.Take("temporary", "view") || in_.Take("temp", "view")))) {
    LEVADA_TRY(ParseView());
  } else {
    return Unsupported(fmt::format("the statement at line {}, with '{}',", in_.Peek().line, in_.Peek().text));
  }
  return QueryPtr();
}

/// Passes over a setting that only tunes Spark.
Result<void> Parser::ParseSetting() {
  std::string key;
  while (in_.Peek().is_name() || in_.Peek().Is(".")) key += in_.Next().text;
  const auto tunes = [&](std::string_view start) { return key.starts_with(start); };
  if (!std::ranges::any_of(std::array{"spark.sql.shuffle.", "spark.sql.adaptive.", "spark.sql.autoBroadcast"},
                           tunes)) {
    return Unsupported("SET " + key);
  }
  while (in_.Peek().form != Token::Form::kEnd && !in_.Peek().Is(";")) in_.Next();
  return {};
}

/// NAME [(COLUMNS)] [AS] QUERY.
Result<void> Parser::ParseView() {
  std::string name = LEVADA_TRY(in_.TakeName());
  Relation view{.form = Relation::Form::kQuery};
  if (!AtQuery(1) && in_.Take("(")) {
    view.column_aliases = LEVADA_TRY(in_.TakeNames());
    LEVADA_TRY(in_.Expect(")"));
  }
  in_.Take("as");
  if (in_.Take("(")) {
    view.query = LEVADA_TRY(ParseQuery());
    LEVADA_TRY(in_.Expect(")"));
  } else {
    view.query = LEVADA_TRY(ParseQuery());
  }
  views_.emplace_back(std::move(name), view.column_aliases.empty() ? view.query : Share(AllOf(view)));
  return {};
}

bool Parser::AtQuery(std::size_t ahead) const { return in_.Peek(ahead).IsAny({"select", "with", "values"}); }

Result<QueryPtr> Parser::ParseQuery() {
  const Level level(depth_);
  LEVADA_TRY(CheckDepth(depth_));
  const std::size_t outer_views = views_.size();
  if (in_.Take("with")) {
    do {
      LEVADA_TRY(ParseView());
    } while (in_.Take(","));
  }
  Query query = LEVADA_TRY(ParseSetOperations(false));
  if (in_.Take("order", "by")) query.order = LEVADA_TRY(ParseOrder());
  if (in_.Take("limit") && !in_.Take("all")) query.limit = " LIMIT " + LEVADA_TRY(in_.TakeDigits());
  if (in_.Take("offset")) query.limit += " OFFSET " + LEVADA_TRY(in_.TakeDigits());
  if (!query.order.empty() || !query.limit.empty()) script_.treats_rows_alone = false;
  views_.resize(outer_views);
  return Share(std::move(query));
}

Result<Query> Parser::ParseSetOperations(bool binds_tightly) {
  const auto side = [&] { return binds_tightly ? ParseSelect() : ParseSetOperations(true); };
  Query query = LEVADA_TRY(side());
  for (int depth = depth_;; ++depth) {
    const auto word = binds_tightly ? in_.TakeAny({"INTERSECT"}) : in_.TakeAny({"UNION", "EXCEPT", "MINUS"});
    if (!word) return query;
    LEVADA_TRY(CheckDepth(depth));
    Query joined{.operation = std::string(word == "MINUS" ? "EXCEPT" : *word)};
    if (in_.TakeAny({"all", "distinct"}) == "all") joined.operation += " ALL";
    joined.sides.push_back(Share(std::move(query)));
    joined.sides.push_back(Share(LEVADA_TRY(side())));
    query = std::move(joined);
    script_.treats_rows_alone = false;
  }
}

Result<Query> Parser::ParseSelect() {
  if (in_.Peek().IsAny({"(", "values"})) return AllOf(LEVADA_TRY(ParseTable()));
  LEVADA_TRY(in_.Expect("SELECT"));
  Query query{.distinct = in_.TakeAny({"all", "distinct"}) == "distinct"};
  do {
    query.items.push_back(LEVADA_TRY(ParseItem()));
  } while (in_.Take(","));
  if (in_.Take("from")) query.from = LEVADA_TRY(ParseFrom());
  if (in_.Take("where")) query.where = LEVADA_TRY(ParseExpression());
  if (in_.Take("group", "by")) {
    if (in_.Peek().IsAny({"all", "rollup", "cube", "grouping"}))
      return Unsupported("GROUP BY " + in_.Peek().text);
    query.groups = LEVADA_TRY(ParseExpressions());
    if (in_.Take("with")) return Unsupported("GROUP BY … WITH " + in_.Peek().text);
  }
  if (in_.Take("having")) query.having = LEVADA_TRY(ParseExpression());
  if (query.distinct || !query.groups.empty() || query.having || query.from.form == Relation::Form::kNone) {
    script_.treats_rows_alone = false;
  }
  return query;
}

/// Empty if none comes next.
Result<std::string> Parser::TakeAlias() {
  if (in_.Take("as") || (in_.Peek().is_name() && !StartsClause(in_.Peek()))) return in_.TakeName();
  return "";
}

Result<Item> Parser::ParseItem() {
  Item item{LEVADA_TRY(ParseExpression())};
  if (in_.Take("as", "(")) {
    item.aliases = LEVADA_TRY(in_.TakeNames());
    LEVADA_TRY(in_.Expect(")"));
  } else if (std::string alias = LEVADA_TRY(TakeAlias()); !alias.empty()) {
    item.aliases.push_back(std::move(alias));
  }
  return item;
}

std::optional<std::string_view> Parser::TakeJoin() {
  if (in_.Take("join") || in_.Take("inner", "join") || in_.Take("cross", "join")) return "INNER";
  for (const std::string_view kind : {"SEMI", "ANTI"}) {
    if (in_.Take(kind, "join") || in_.Take("left", kind, "join")) return kind;
  }
  for (const std::string_view kind : {"LEFT", "RIGHT", "FULL"}) {
    if (in_.Take(kind, "join") || in_.Take(kind, "outer", "join")) return kind;
  }
  return in_.Take(",") ? std::optional("CROSS") : std::nullopt;
}

Result<Relation> Parser::ParseFrom() {
  Relation relation = LEVADA_TRY(ParseTable());
  for (int depth = depth_;; ++depth) {
    LEVADA_TRY(CheckDepth(depth));
    if (in_.Take("lateral", "view")) {
      relation = LEVADA_TRY(ParseLateral(std::move(relation)));
    } else if (const auto kind = TakeJoin()) {
      relation = LEVADA_TRY(ParseJoin(std::move(relation), *kind));
    } else {
      return relation;
    }
  }
}

Result<Relation> Parser::ParseJoin(Relation left, std::string_view kind) {
  script_.treats_rows_alone = false;
  Relation join{.form = Relation::Form::kJoin, .text = std::string(kind == "CROSS" ? "INNER" : kind)};
  join.inputs.push_back(std::move(left));
  // A comma binds less tightly than JOIN.
  const Level level(depth_);
  join.inputs.push_back(LEVADA_TRY(kind == "CROSS" ? ParseFrom() : ParseTable()));
  if (in_.Take("on")) {
    join.on = LEVADA_TRY(ParseExpression());
  } else if (in_.Take("using", "(")) {
    join.shared_columns = LEVADA_TRY(in_.TakeNames());
    LEVADA_TRY(in_.Expect(")"));
  }
  return join;
}

Result<Relation> Parser::ParseLateral(Relation input) {
  Lateral lateral{.outer = in_.Take("outer")};
  lateral.generator.value = LEVADA_TRY(ParseExpression());
  if (!in_.Peek().Is("as")) lateral.table = LEVADA_TRY(in_.TakeName());
  if (in_.Take("as") || (in_.Peek().is_name() && !StartsClause(in_.Peek()))) {
    lateral.generator.aliases = LEVADA_TRY(in_.TakeNames());
  }
  Relation relation{.form = Relation::Form::kLateral, .lateral = std::move(lateral)};
  relation.inputs.push_back(std::move(input));
  return relation;
}

Result<Relation> Parser::ParseTable() {
  Relation relation;
  if (in_.Take("(")) {
    relation = {.form = Relation::Form::kQuery, .query = LEVADA_TRY(ParseQuery())};
    LEVADA_TRY(in_.Expect(")"));
  } else if (in_.Take("values")) {
    relation.form = Relation::Form::kValues;
    script_.treats_rows_alone = false;
    for (Expression& row : LEVADA_TRY(ParseExpressions())) {
      relation.rows.push_back(row.Calls("struct") ? std::move(row.arguments) : std::vector{std::move(row)});
    }
  } else {
    relation = LEVADA_TRY(ParseNamedTable());
  }
  if (std::string alias = LEVADA_TRY(TakeAlias()); !alias.empty()) {
    relation.alias = std::move(alias);
    if (in_.Take("(")) {
      relation.column_aliases = LEVADA_TRY(in_.TakeNames());
      LEVADA_TRY(in_.Expect(")"));
    }
  }
  return relation;
}

Result<Relation> Parser::ParseNamedTable() {
  const std::string name = LEVADA_TRY(in_.TakeName());
  if (name == kInputTable) {
    script_.reads_input = true;
    return Relation{.form = Relation::Form::kInput, .alias = name};
  }
  if (in_.Peek().Is("(")) return Unsupported(name + "(…) in FROM");
  if (in_.Take(".")) {
    const bool is_path = in_.Peek().form == Token::Form::kQuotedName && in_.Peek().text.contains('/');
    const std::string path = LEVADA_TRY(in_.TakeName());
    if (!is_path)
      return Fail(ErrorKind::kConfig, "{}.{} is in Spark's catalog, which levada does not read", name, path);
    const std::pair files(AsciiLower(name), path);
    if (!std::ranges::contains(script_.files, files)) script_.files.push_back(files);
    return Relation{.form = Relation::Form::kFiles, .text = files.first, .path = path};
  }
  for (const auto& [known, query] : views_ | std::views::reverse) {
    if (EqualsIgnoringCase(known, name))
      return Relation{.form = Relation::Form::kQuery, .query = query, .alias = name};
  }
  return Fail(ErrorKind::kConfig, "there is no table or view '{}'", name)
      .Hint("a step's input is {}; levada does not read Spark's catalog", kInputTable);
}

Result<std::vector<Ordering>> Parser::ParseOrder() {
  std::vector<Ordering> order;
  do {
    Ordering& ordering = order.emplace_back(LEVADA_TRY(ParseExpression()));
    ordering.descending = in_.TakeAny({"asc", "desc"}) == "desc";
    ordering.nulls_first = in_.Take("nulls", "first") || (!in_.Take("nulls", "last") && !ordering.descending);
  } while (in_.Take(","));
  return order;
}

}  // namespace levada::transforms::spark
