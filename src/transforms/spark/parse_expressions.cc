#include <algorithm>
#include <array>
#include <utility>

#include "base/strings.h"
#include "transforms/spark/parser.h"

namespace levada::transforms::spark {
namespace {

using Form = Expression::Form;

/// From the loosest. Predicates stand between the second and the third. No token is empty.
constexpr auto kOperatorsByPrecedence = std::to_array<std::array<std::string_view, 9>>({
    {"or"},
    {"and"},
    {"=", "==", "<>", "!=", "<", "<=", ">", ">=", "<=>"},
    {"|"},
    {"^"},
    {"&"},
    {"+", "-", "||"},
    {"*", "/", "%", "div"},
});
constexpr std::size_t kComparisons = 2;

Expression Text(std::string text) { return {.text = std::move(text), .type = Kind::kString}; }

/// An initializer list would copy whole trees.
template <typename... Parts>
std::vector<Expression> ListOf(Parts... parts) {
  std::vector<Expression> list;
  (list.push_back(std::move(parts)), ...);
  return list;
}

}  // namespace

Result<Expression> Parser::Make(Form form, std::string_view text, std::vector<Expression> arguments) {
  Expression made{.form = form, .text = std::string(text), .arguments = std::move(arguments)};
  for (const Expression& argument : made.arguments) made.depth = std::max(made.depth, argument.depth + 1);
  LEVADA_TRY(CheckDepth(made.depth));
  return made;
}

Result<Expression> Parser::ParseExpression() { return ParseBinary(0); }

Result<std::vector<Expression>> Parser::ParseExpressions() {
  std::vector<Expression> list;
  do {
    list.push_back(LEVADA_TRY(ParseExpression()));
  } while (in_.Take(","));
  return list;
}

Result<Expression> Parser::ParseBinary(std::size_t level) {
  const auto operand = [&] {
    if (level + 1 == kComparisons) return ParsePredicate();
    return level + 1 == kOperatorsByPrecedence.size() ? ParseUnary() : ParseBinary(level + 1);
  };
  Expression left = LEVADA_TRY(operand());
  while (true) {
    const auto found =
        std::ranges::find_if(kOperatorsByPrecedence[level], [this](auto one) { return in_.Take(one); });
    if (found == kOperatorsByPrecedence[level].end()) return left;
    Expression right = LEVADA_TRY(operand());
    if (level < kComparisons && left.Calls(*found)) {  // A long chain of AND or OR is not deep.
      left.depth = std::max(left.depth, right.depth + 1);
      left.arguments.push_back(std::move(right));
    } else {
      left = LEVADA_TRY(Make(Form::kCall, *found, ListOf(std::move(left), std::move(right))));
    }
  }
}

Result<Expression> Parser::ParsePredicate() {
  if (in_.TakeAny({"not", "!"})) {
    const Level level(depth_);
    LEVADA_TRY(CheckDepth(depth_));
    return Make(Form::kCall, "not", ListOf(LEVADA_TRY(ParsePredicate())));
  }
  Expression subject = LEVADA_TRY(ParseBinary(kComparisons));
  const bool is = in_.Take("is");
  bool negated = in_.Take("not");
  if (is && in_.TakeAny({"null", "unknown"})) {
    return Make(Form::kCall, negated ? "isnotnull" : "isnull", ListOf(std::move(subject)));
  }
  if (is) {
    if (in_.Take("distinct", "from")) {
      negated = !negated;
    } else if (!in_.Peek().IsAny({"true", "false"})) {
      return in_.Unexpected("NULL, TRUE, FALSE or DISTINCT FROM");
    }
    Expression other = LEVADA_TRY(ParseBinary(kComparisons));
    subject = LEVADA_TRY(Make(Form::kCall, "<=>", ListOf(std::move(subject), std::move(other))));
  } else if (negated || in_.Peek().IsAny({"between", "in", "like", "ilike", "rlike", "regexp"})) {
    subject = LEVADA_TRY(ParseTest(std::move(subject)));
  }
  if (negated) return Make(Form::kCall, "not", ListOf(std::move(subject)));
  return subject;
}

Result<Expression> Parser::ParseTest(Expression subject) {
  const auto test = in_.TakeAny({"between", "in", "like", "ilike", "rlike", "regexp"});
  if (!test) return in_.Unexpected("BETWEEN, IN, LIKE or RLIKE");
  std::vector<Expression> arguments = ListOf(std::move(subject));
  if (test == "in") {
    LEVADA_TRY(in_.Expect("("));
    if (AtQuery()) return ParseSubquery("in", std::move(arguments));
    const Level level(depth_);
    arguments.append_range(LEVADA_TRY(ParseExpressions()));
    LEVADA_TRY(in_.Expect(")"));
    return Make(Form::kCall, *test, std::move(arguments));
  }
  arguments.push_back(LEVADA_TRY(ParseBinary(kComparisons)));
  if (test == "between") LEVADA_TRY(in_.Expect("AND"));
  if (test == "between" || in_.Take("escape")) arguments.push_back(LEVADA_TRY(ParseBinary(kComparisons)));
  return Make(Form::kCall, *test, std::move(arguments));
}

Result<Expression> Parser::ParseUnary() {
  const Level level(depth_);
  LEVADA_TRY(CheckDepth(depth_));
  if (const auto sign = in_.TakeAny({"-", "+", "~"})) {
    if (sign == "-" && in_.Peek().form == Token::Form::kNumber) return ParseNumberLiteral(true);
    const std::string_view name = sign == "-" ? "negative" : sign == "+" ? "positive" : "~";
    return Make(Form::kCall, name, ListOf(LEVADA_TRY(ParseUnary())));
  }
  Expression value = LEVADA_TRY(ParsePrimary());
  while (true) {
    if (in_.Take(".", "*")) return Make(Form::kStar, "", ListOf(std::move(value)));
    if (in_.Take(".")) {
      const std::string field = LEVADA_TRY(in_.TakeName());
      value = LEVADA_TRY(Make(Form::kField, field, ListOf(std::move(value))));
    } else if (in_.Take("[")) {
      Expression index = LEVADA_TRY(ParseExpression());
      LEVADA_TRY(in_.Expect("]"));
      value = LEVADA_TRY(Make(Form::kCall, "[]", ListOf(std::move(value), std::move(index))));
    } else {
      return value;
    }
  }
}

Result<Expression> Parser::ParsePrimary() {
  if (in_.Peek().form == Token::Form::kNumber) return ParseNumberLiteral(false);
  if (in_.Peek().form == Token::Form::kString) {
    std::string text;
    while (in_.Peek().form == Token::Form::kString) text += in_.Next().text;
    return Text(std::move(text));
  }
  if (in_.Take("*")) return Expression{.form = Form::kStar};
  if (in_.Take("null")) return Expression{.text = "NULL"};
  if (const auto truth = in_.TakeAny({"true", "false"})) {
    return Expression{.text = std::string(*truth), .type = Kind::kBoolean};
  }
  if (in_.Take("(")) {
    if (AtQuery()) return ParseSubquery("", {});
    std::vector<Expression> list = LEVADA_TRY(ParseExpressions());
    LEVADA_TRY(in_.Expect(")"));
    return list.size() == 1 ? std::move(list[0]) : Make(Form::kCall, "struct", std::move(list));
  }
  if (in_.Take("case")) return ParseCase();
  if (AtQuery(2) && in_.Take("exists", "(")) return ParseSubquery("exists", {});
  const Token::Form second = in_.Peek(1).form;
  const bool has_amount = second == Token::Form::kString || second == Token::Form::kNumber ||
                          (in_.Peek(1).Is("-") && in_.Peek(2).form == Token::Form::kNumber);
  if (has_amount && in_.Take("interval")) return ParseInterval();
  if (second == Token::Form::kString && in_.Peek().IsAny({"date", "timestamp", "timestamp_ntz", "x"})) {
    if (in_.Take("x")) return Make(Form::kCall, "unhex", ListOf(Text(in_.Next().text)));
    Expression cast{.form = Form::kCast, .text = "cast", .type = LEVADA_TRY(ParseType())};
    cast.arguments.push_back(Text(in_.Next().text));
    return cast;
  }
  if (!in_.Peek().is_name() || in_.Peek().IsAny({"from", "select"})) return in_.Unexpected("an expression");
  const bool needs_no_parentheses = in_.Peek().IsAny({"current_date", "current_timestamp"});
  const std::string name = in_.Next().text;
  if (in_.Take("(")) return ParseCall(AsciiLower(name));
  return needs_no_parentheses ? Make(Form::kCall, AsciiLower(name), {}) : Make(Form::kName, name, {});
}

/// After its opening parenthesis.
Result<Expression> Parser::ParseSubquery(std::string_view use, std::vector<Expression> arguments) {
  script_.treats_rows_alone = false;
  Expression subquery = LEVADA_TRY(Make(Form::kSubquery, use, std::move(arguments)));
  subquery.query = LEVADA_TRY(ParseQuery());
  LEVADA_TRY(in_.Expect(")"));
  return subquery;
}

/// The arguments are any subject, then each condition and its value, and then the value otherwise.
Result<Expression> Parser::ParseCase() {
  std::vector<Expression> arguments;
  if (!in_.Peek().Is("when")) arguments.push_back(LEVADA_TRY(ParseExpression()));
  do {
    for (const std::string_view word : {"WHEN", "THEN"}) {
      LEVADA_TRY(in_.Expect(word));
      arguments.push_back(LEVADA_TRY(ParseExpression()));
    }
  } while (in_.Peek().Is("when"));
  arguments.push_back(in_.Take("else") ? LEVADA_TRY(ParseExpression()) : Expression{.text = "NULL"});
  LEVADA_TRY(in_.Expect("END"));
  return Make(Form::kCall, "case", std::move(arguments));
}

Result<Expression> Parser::ParseArgument() {
  std::vector<Expression> lambda;
  if (in_.Peek(1).Is("->") || (in_.Peek().Is("(") && in_.Peek(2).Is(",") && in_.Peek(5).Is("->"))) {
    const bool is_list = in_.Take("(");
    for (const std::string& name : LEVADA_TRY(in_.TakeNames()))
      lambda.push_back({.form = Form::kName, .text = name});
    if (is_list) LEVADA_TRY(in_.Expect(")"));
    LEVADA_TRY(in_.Expect("->"));
  }
  Expression value = LEVADA_TRY(ParseExpression());
  if (lambda.empty()) return value;
  lambda.push_back(std::move(value));
  return Make(Form::kLambda, "", std::move(lambda));
}

/// TRIM([BOTH | LEADING | TRAILING] [[CHARACTERS] FROM] TEXT), after its opening parenthesis.
Result<Expression> Parser::ParseTrim() {
  const auto side = in_.TakeAny({"both", "leading", "trailing"});
  std::vector<Expression> arguments;
  if (!in_.Peek().Is("from")) arguments = LEVADA_TRY(ParseExpressions());
  if (in_.Take("from")) arguments.push_back(LEVADA_TRY(ParseExpression()));
  LEVADA_TRY(in_.Expect(")"));
  return Make(Form::kCall,
              side == "leading"    ? "ltrim"
              : side == "trailing" ? "rtrim"
                                   : "trim",
              std::move(arguments));
}

/// After its opening parenthesis.
Result<Expression> Parser::ParseCall(const std::string& name) {
  if (name == "trim") return ParseTrim();
  if (name == "cast" || name == "try_cast") {
    Expression cast = LEVADA_TRY(Make(Form::kCast, name, ListOf(LEVADA_TRY(ParseExpression()))));
    LEVADA_TRY(in_.Expect("AS"));
    cast.type = LEVADA_TRY(ParseType());
    LEVADA_TRY(in_.Expect(")"));
    return cast;
  }
  const bool distinct = in_.Take("distinct");
  std::vector<Expression> arguments;
  if (name == "extract" && in_.Peek(1).Is("from")) {
    arguments.push_back(Text(in_.Next().text));
  } else if (!in_.Peek().Is(")")) {
    arguments.push_back(LEVADA_TRY(name == "position" ? ParseBinary(kComparisons) : ParseArgument()));
  }
  while (!arguments.empty()) {
    if (name == "struct" && in_.Take("as")) arguments.back().alias = LEVADA_TRY(in_.TakeName());
    if (!in_.TakeAny({",", "from", "for", "in"})) break;
    arguments.push_back(LEVADA_TRY(ParseArgument()));
  }
  Expression call = LEVADA_TRY(Make(Form::kCall, name, std::move(arguments)));
  call.distinct = distinct;
  call.ignores_nulls = in_.Take("ignore", "nulls");
  LEVADA_TRY(in_.Expect(")"));
  if (in_.Take("filter", "(", "where")) {
    call.filter.push_back(LEVADA_TRY(ParseExpression()));
    LEVADA_TRY(in_.Expect(")"));
  }
  if (in_.Take("ignore", "nulls")) call.ignores_nulls = true;
  if (in_.Take("over")) call.window = std::make_shared<const Window>(LEVADA_TRY(ParseWindow()));
  if (call.window || IsAggregate(name)) script_.treats_rows_alone = false;
  return call;
}

Result<Window> Parser::ParseWindow() {
  if (!in_.Take("(")) return Unsupported("a window that has a name");
  Window window;
  if (in_.Take("partition", "by")) window.partition = LEVADA_TRY(ParseExpressions());
  if (in_.Take("order", "by")) window.order = LEVADA_TRY(ParseOrder());
  while (!in_.Take(")")) {
    const auto word = in_.TakeAny(
        {"ROWS", "RANGE", "BETWEEN", "AND", "UNBOUNDED", "PRECEDING", "FOLLOWING", "CURRENT", "ROW"});
    window.frame +=
        " " + (word ? std::string(*word) : LEVADA_TRY(in_.TakeDigits().While("in a window's frame")));
  }
  return window;
}

}  // namespace levada::transforms::spark
