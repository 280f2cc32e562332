#include "compat/flink_cdc/expression.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/strings.h"
#include "compat/flink_cdc/tokens.h"

namespace levada::compat::flink_cdc {
namespace {

using Kind = Token::Kind;

constexpr int kMostDepth = 100;

/// Flink's conditions are true or false, never unknown: a comparison with NULL is false, and its negation is
/// true. One that may be unknown in SQL is left so until it is negated or used as a value, since a filter
/// takes unknown as false anyway, and a plain one runs faster.
struct Term {
  Operand operand;
  bool is_condition = false;
  bool is_constant = false;  ///< A literal other than NULL.
};

template <typename... Args>
Term Value(fmt::format_string<Args...> format, Args&&... args) {
  return {{fmt::format(format, std::forward<Args>(args)...)}};
}

template <typename... Args>
Term Condition(fmt::format_string<Args...> format, Args&&... args) {
  return {{fmt::format(format, std::forward<Args>(args)...)}, true};
}

Operand AsValue(Term term) {
  return term.is_condition ? Operand{fmt::format("({} IS TRUE)", term.operand.sql)} : std::move(term.operand);
}

Term Negated(const Term& term) { return Value("({} IS NOT TRUE)", term.operand.sql); }

Term Unequal(const Term& left, const Term& right) {
  std::string sql = fmt::format("{} <> {}", AsValue(left).sql, AsValue(right).sql);
  for (const Term* side : {&left, &right}) {
    if (!side->is_constant) sql += fmt::format(" OR {} IS NULL", AsValue(*side).sql);
  }
  return Value("({})", sql);
}

/// Descends from the loosest operator to the tightest. Every operation that it writes is in brackets.
class Parser {
 public:
  Parser(Tokens tokens, std::span<const Projected> aliases, const Scope& scope)
      : tokens_(std::move(tokens)), aliases_(aliases), scope_(scope) {}

  Result<std::vector<Projected>> Projection() {
    std::vector<Projected> items;
    do {
      items.push_back(tokens_.Accept("*") ? Projected() : LEVADA_TRY(Item()));
    } while (tokens_.Accept(","));
    if (tokens_.Peek().kind != Kind::kEnd) return tokens_.Unexpected("a comma");
    return items;
  }

  Result<std::string> Filter() {
    Term term = LEVADA_TRY(Expression());
    if (tokens_.Peek().kind != Kind::kEnd) return tokens_.Unexpected("an operator");
    return std::move(term.operand.sql);
  }

 private:
  [[nodiscard]] bool AtName() const {
    return tokens_.Peek().kind == Kind::kWord || tokens_.Peek().kind == Kind::kQuotedName;
  }

  Result<Projected> Item() {
    const Token* first = &tokens_.Peek();
    const bool starts_with_name = AtName();
    Projected item{.sql = AsValue(LEVADA_TRY(Expression())).sql, .reads = std::exchange(reads_, {})};
    const bool is_one_name = starts_with_name && &tokens_.Peek() == first + 1;
    if (tokens_.Accept("AS") || AtName() || !is_one_name) {
      if (!AtName()) return tokens_.Unexpected("AS and the column's name");
      item.name = tokens_.Next().text;
    } else {
      item.name = first->text;
    }
    return item;
  }

  /// `parse`, one level further down.
  Result<Term> Nested(Result<Term> (Parser::*parse)()) {
    if (++depth_ > kMostDepth) return Fail(ErrorKind::kConfig, "the expression is nested too deeply");
    Result<Term> term = (this->*parse)();
    --depth_;
    return term;
  }

  Result<Term> Expression() { return Nested(&Parser::Disjunction); }
  Result<Operand> Argument() { return AsValue(LEVADA_TRY(Expression())); }

  Result<Term> Disjunction() { return Logical("OR", &Parser::Conjunction); }
  Result<Term> Conjunction() { return Logical("AND", &Parser::Negation); }

  Result<Term> Logical(std::string_view word, Result<Term> (Parser::*parse)()) {
    Term left = LEVADA_TRY((this->*parse)());
    while (tokens_.Accept(word)) {
      const Term right = LEVADA_TRY((this->*parse)());
      left = Condition("({} {} {})", left.operand.sql, word, right.operand.sql);
    }
    return left;
  }

  Result<Term> Negation() {
    if (tokens_.Accept("NOT")) return Negated(LEVADA_TRY(Nested(&Parser::Negation)));
    Term term = LEVADA_TRY(Comparison());
    if (!tokens_.Accept("IS")) return term;
    const std::string_view negation = tokens_.Accept("NOT") ? "NOT " : "";
    for (const std::string_view what : {"NULL", "TRUE", "FALSE"}) {
      if (tokens_.Accept(what)) return Value("({} IS {}{})", AsValue(std::move(term)).sql, negation, what);
    }
    return tokens_.Unexpected("NULL, TRUE or FALSE");
  }

  Result<Term> Comparison() {
    Term left = LEVADA_TRY(Sum());
    if (tokens_.Accept("<>") || tokens_.Accept("!=")) return Unequal(left, LEVADA_TRY(Sum()));
    const std::string value = AsValue(left).sql;
    for (const std::string_view sign : {"=", "<", ">", "<=", ">="}) {
      if (!tokens_.Accept(sign)) continue;
      const Operand right = AsValue(LEVADA_TRY(Sum()));
      return Condition("({} {} {})", value, sign, right.sql);
    }
    const bool negated = tokens_.Accept("NOT");
    if (tokens_.Accept("BETWEEN")) {
      left = LEVADA_TRY(Between(value));
    } else if (tokens_.Accept("IN")) {
      left = LEVADA_TRY(In(value));
    } else if (tokens_.Accept("LIKE")) {
      left = LEVADA_TRY(Like(value));
    } else if (negated) {
      return tokens_.Unexpected("BETWEEN, IN or LIKE");
    }
    return negated ? Negated(left) : left;
  }

  Result<Term> Between(const std::string& value) {
    const Operand least = AsValue(LEVADA_TRY(Sum()));
    LEVADA_TRY(tokens_.Expect("AND"));
    const Operand most = AsValue(LEVADA_TRY(Sum()));
    return Condition("({} BETWEEN {} AND {})", value, least.sql, most.sql);
  }

  Result<Term> In(const std::string& value) {
    LEVADA_TRY(tokens_.Expect("("));
    const std::vector<Operand> items = LEVADA_TRY(Arguments({}));
    return Condition("({} IN ({}))", value, fmt::join(std::views::transform(items, &Operand::sql), ", "));
  }

  Result<Term> Like(const std::string& value) {
    const Operand pattern = AsValue(LEVADA_TRY(Sum()));
    if (pattern.text.value_or("").contains('%')) {
      return Fail(ErrorKind::kConfig,
                  "Flink CDC reads a LIKE pattern as a regular expression, where % is no wildcard")
          .Hint(R"(write '^abc' for what starts with abc, or \x25 for a percent sign)");
    }
    return Condition("regexp_matches({}, {})", value, pattern.sql);
  }

  Result<Term> Sum() { return Arithmetic({"+", "-"}, &Parser::Product); }
  Result<Term> Product() { return Arithmetic({"*", "/", "%", "||"}, &Parser::Signed); }

  Result<Term> Arithmetic(std::initializer_list<std::string_view> signs, Result<Term> (Parser::*parse)()) {
    Term left = LEVADA_TRY((this->*parse)());
    while (true) {
      const auto* const sign =
          std::ranges::find_if(signs, [this](auto word) { return tokens_.Accept(word); });
      if (sign == signs.end()) return left;
      const Operand right = AsValue(LEVADA_TRY((this->*parse)()));
      // Like Java's /, DuckDB's // keeps whole numbers whole and divides others in full.
      left = Value("({} {} {})", AsValue(std::move(left)).sql, *sign == "/" ? "//" : *sign, right.sql);
    }
  }

  Result<Term> Signed() {
    if (tokens_.Accept("+")) return Nested(&Parser::Signed);
    if (!tokens_.Accept("-")) return Primary();
    Term term = LEVADA_TRY(Nested(&Parser::Signed));
    term.operand = {fmt::format("(- {})", term.operand.sql)};
    return term;
  }

  Result<Term> Primary() {
    if (tokens_.Accept("(")) {
      Term term = LEVADA_TRY(Expression());
      LEVADA_TRY(tokens_.Expect(")"));
      return term;
    }
    if (tokens_.Accept("CASE")) return Case();
    if (tokens_.Accept("NULL")) return Value("NULL");
    for (const std::string_view truth : {"TRUE", "FALSE"}) {
      if (tokens_.Accept(truth)) return Term{{std::string(truth)}, false, true};
    }
    if (tokens_.Peek().kind == Kind::kSymbol || tokens_.Peek().kind == Kind::kEnd) {
      return tokens_.Unexpected("a value");
    }
    const Token& token = tokens_.Next();
    if (token.kind == Kind::kNumber) return Term{{token.text}, false, true};
    if (token.kind == Kind::kText) return Term{{QuoteText(token.text), token.text}, false, true};
    if (token.kind == Kind::kWord && tokens_.Accept("(")) return Call(token.text);
    return Name(token);
  }

  Term Name(const Token& token) {
    const auto alias = std::ranges::find(aliases_, token.text, &Projected::name);
    if (alias != aliases_.end()) return {{alias->sql}};
    if (token.kind == Kind::kWord || token.text.starts_with("__") || token.text == "op_ts") {
      if (std::optional<std::string> sql = TranslateWord(token.text, scope_)) return {{*std::move(sql)}};
    }
    reads_.insert(AsciiLower(token.text));
    return {{QuoteName(token.text)}};
  }

  Result<Term> Case() {
    std::string sql = "CASE";
    if (!tokens_.Accept("WHEN")) {
      sql += " " + LEVADA_TRY(Argument()).sql;
      LEVADA_TRY(tokens_.Expect("WHEN"));
    }
    do {
      sql += " WHEN " + LEVADA_TRY(Argument()).sql;
      LEVADA_TRY(tokens_.Expect("THEN"));
      sql += " THEN " + LEVADA_TRY(Argument()).sql;
    } while (tokens_.Accept("WHEN"));
    if (tokens_.Accept("ELSE")) sql += " ELSE " + LEVADA_TRY(Argument()).sql;
    LEVADA_TRY(tokens_.Expect("END"));
    return Value("{} END", sql);
  }

  /// After the opening bracket.
  Result<Term> Call(const std::string& name) {
    if (EqualsIgnoringCase(name, "CAST")) return Cast();
    std::vector<Operand> arguments;
    if (EqualsIgnoringCase(name, "TIMESTAMPADD") || EqualsIgnoringCase(name, "TIMESTAMPDIFF")) {
      arguments.push_back({.text = tokens_.Next().text});
      LEVADA_TRY(tokens_.Expect(","));
    }
    if (!tokens_.Accept(")")) arguments = LEVADA_TRY(Arguments(std::move(arguments)));
    return Term{{LEVADA_TRY(TranslateCall(name, arguments, scope_))}};
  }

  /// Up to and with the closing bracket. SUBSTRING parts its own with words.
  Result<std::vector<Operand>> Arguments(std::vector<Operand> arguments) {
    do {
      arguments.push_back(LEVADA_TRY(Argument()));
    } while (tokens_.Accept(",") || tokens_.Accept("FROM") || tokens_.Accept("FOR"));
    LEVADA_TRY(tokens_.Expect(")"));
    return arguments;
  }

  Result<Term> Cast() {
    const Operand value = LEVADA_TRY(Argument());
    LEVADA_TRY(tokens_.Expect("AS"));
    if (!AtName()) return tokens_.Unexpected("a type");
    const std::string type = tokens_.Next().text;
    std::vector<Operand> size;
    if (tokens_.Accept("(")) size = LEVADA_TRY(Arguments({}));
    LEVADA_TRY(tokens_.Expect(")"));
    const std::string size_text = fmt::to_string(fmt::join(std::views::transform(size, &Operand::sql), ", "));
    return Term{{LEVADA_TRY(TranslateCast(value.sql, type, size_text, scope_))}};
  }

  Tokens tokens_;
  std::span<const Projected> aliases_;
  const Scope& scope_;
  std::set<std::string> reads_;
  int depth_ = 0;
};

}  // namespace

Result<std::vector<Projected>> TranslateProjection(std::string_view text, const Scope& scope) {
  return Parser(LEVADA_TRY(Tokens::Read(text)), {}, scope).Projection();
}

Result<std::string> TranslateFilter(std::string_view text, std::span<const Projected> projection,
                                    const Scope& scope) {
  return Parser(LEVADA_TRY(Tokens::Read(text)), projection, scope).Filter();
}

}  // namespace levada::compat::flink_cdc
