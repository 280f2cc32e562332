#include "compat/kettle/query.h"

#include <re2/re2.h>

#include <algorithm>
#include <initializer_list>

#include "base/strings.h"

namespace levada::compat::kettle {
namespace {

using Tokens = std::span<const Token>;
using Words = std::initializer_list<std::string_view>;

std::string Unquote(std::string_view quoted) {
  std::string text;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    text += quoted[i];
    if (quoted[i] == quoted.front()) ++i;
  }
  return text;
}

Result<std::vector<Token>> Tokenize(const std::string& sql, bool is_mysql) {
  static const RE2 kGap(R"((?s)(?:\s+|--[^\n]*|/\*.*?\*/)+)");
  static const RE2 kMySqlGap(R"((?s)(?:\s+|(?:--\s|#)[^\n]*|/\*.*?\*/)+)");
  static const RE2 kText(R"('(?:[^']|'')*')");
  static const RE2 kMySqlText(R"((?s)'(?:[^'\\]|''|\\.)*'|"(?:[^"\\]|""|\\.)*")");
  static const RE2 kName(R"("(?:[^"]|"")*"|`(?:[^`]|``)*`)");
  static const RE2 kNumber(R"(\d+(?:\.\d+)?\b)");
  static const RE2 kWord(R"([\w$\x{80}-\x{10FFFF}]+)");
  static const RE2 kSign(R"(<=|>=|<>|!=|[^'"`])");

  std::vector<Token> tokens;
  absl::string_view rest = sql;
  for (int depth = 0;;) {
    RE2::Consume(&rest, is_mysql ? kMySqlGap : kGap);
    if (rest.empty()) return tokens;
    Token token{.begin = sql.size() - rest.size()};
    if (RE2::Consume(&rest, is_mysql ? kMySqlText : kText)) {
      token.kind = Token::Kind::kText;
    } else if (RE2::Consume(&rest, kName)) {
      token.kind = Token::Kind::kQuotedName;
    } else if (RE2::Consume(&rest, kNumber)) {
      token.kind = Token::Kind::kNumber;
    } else if (RE2::Consume(&rest, kWord)) {
      token.kind = Token::Kind::kWord;
    } else if (!RE2::Consume(&rest, kSign)) {
      return Fail(ErrorKind::kConfig, "a quote in its SQL is never closed");
    }
    token.end = sql.size() - rest.size();
    token.text = sql.substr(token.begin, token.end - token.begin);
    if (token.kind == Token::Kind::kText || token.kind == Token::Kind::kQuotedName)
      token.text = Unquote(token.text);
    if (token.Is(")")) --depth;
    token.depth = depth;
    if (token.Is("(")) ++depth;
    tokens.push_back(std::move(token));
  }
}

bool IsAny(const Token& token, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return token.Is(word); });
}

/// The place of the first of `words` that is in no bracket, or else the number of tokens.
std::size_t FindOutside(Tokens tokens, Words words) {
  const auto is_it = [&](const Token& token) { return token.depth == 0 && IsAny(token, words); };
  return std::ranges::find_if(tokens, is_it) - tokens.begin();
}

bool HasOutside(Tokens tokens, Words words) { return FindOutside(tokens, words) < tokens.size(); }

std::vector<Tokens> SplitAt(Tokens tokens, std::string_view word) {
  std::vector<Tokens> parts;
  while (!tokens.empty()) {
    std::size_t end = FindOutside(tokens, {word});
    if (word == "and" && end < tokens.size() && HasOutside(tokens.first(end), {"between"})) {
      end += 1 + FindOutside(tokens.subspan(end + 1), {word});
    }
    if (end > 0) parts.push_back(tokens.first(end));
    tokens = tokens.subspan(std::min(end + 1, tokens.size()));
  }
  return parts;
}

std::string TextOf(const std::string& sql, Tokens tokens) {
  return tokens.empty() ? "" : sql.substr(tokens.front().begin, tokens.back().end - tokens.front().begin);
}

std::size_t CountParameters(Tokens tokens) {
  return std::ranges::count_if(tokens, [](const Token& token) { return token.Is("?"); });
}

/// How many tokens at the start are a name, with those that qualify it.
std::size_t NameLength(Tokens tokens) {
  if (tokens.empty() || !tokens[0].is_name()) return 0;
  std::size_t length = 1;
  while (length + 1 < tokens.size() && tokens[length].Is(".") && tokens[length + 1].is_name()) length += 2;
  return length;
}

std::string Fold(const Token& name, const Connection& connection) {
  return connection.Fold(name.text, name.kind != Token::Kind::kWord);
}

bool IsNow(const std::string& expression) {
  static const RE2 kNow(
      R"((?i)(now|curdate|sysdate)\s*\(\s*\d?\s*\)|(current_(date|timestamp)|localtimestamp)\s*(\(\s*\d?\s*\))?|)"
      R"(date(time)?\s*\(\s*'now'\s*\))");
  return RE2::FullMatch(expression, kNow);
}

/// Its name is empty if the database makes one up.
Field ParseField(const std::string& sql, Tokens item, const Connection& connection) {
  Field field{.kind = Field::Kind::kExpression};
  if (item.size() > 1) {
    const Token& last = item.back();
    const Token& before = item[item.size() - 2];
    const bool is_bare_alias =
        last.is_name() && !IsAny(last, {"end", "null", "true", "false"}) &&
        (before.Is(")") || (item.size() == 2 && !before.Is("-")) || NameLength(item) == item.size() - 1);
    if (before.Is("as") || is_bare_alias) {
      field.name = Fold(last, connection);
      item = item.first(item.size() - (before.Is("as") ? 2 : 1));
    }
  }
  if (IsNow(TextOf(sql, item))) {
    field.kind = Field::Kind::kNow;
  } else if (item.size() == 1 && item[0].Is("?")) {
    field.kind = Field::Kind::kParameter;
  } else if (item.size() == 1 && item[0].is_literal() && !item[0].text.contains('\\')) {
    field.kind = Field::Kind::kConstant;
    field.value = item[0].text;
    field.is_number = item[0].kind == Token::Kind::kNumber;
  } else if (item.size() == 1 && IsAny(item[0], {"true", "false"})) {
    field.kind = Field::Kind::kConstant;
    field.value = AsciiLower(item[0].text);
    field.is_number = true;
  } else if (!item.empty() && NameLength(item) == item.size() && !item[0].Is("null")) {
    field.kind = Field::Kind::kColumn;
    field.value = Fold(item.back(), connection);
    if (field.name.empty()) field.name = field.value;
  }
  field.output = field.name;
  return field;
}

std::optional<Table> ParseTable(Tokens from, const Connection& connection) {
  const std::size_t length = NameLength(from);
  if (length != 1 && length != 3) return std::nullopt;
  Tokens alias = from.subspan(length);
  if (!alias.empty() && alias[0].Is("as")) alias = alias.subspan(1);
  if (alias.size() > 1) return std::nullopt;
  return connection.Locate(length == 3 ? Fold(from[0], connection) : "", Fold(from[length - 1], connection));
}

Condition ParseCondition(const std::string& sql, Tokens tokens, const Connection& connection) {
  Condition condition{.sql = TextOf(sql, tokens), .parameters = CountParameters(tokens)};
  const auto is_inside = [](const Token& token) { return token.depth > 0; };
  if (tokens.size() > 2 && tokens[0].Is("(") &&
      std::ranges::all_of(tokens.subspan(1, tokens.size() - 2), is_inside)) {
    tokens = tokens.subspan(1, tokens.size() - 2);
  }
  const std::size_t length = NameLength(tokens);
  if (length > 0 && length + 1 < tokens.size() &&
      IsAny(tokens[length], {"=", ">", ">=", "<", "<=", "in", "between"})) {
    condition.column = Fold(tokens[length - 1], connection);
    condition.spelling = TextOf(sql, tokens.first(length));
    condition.relation = AsciiLower(tokens[length].text);
    condition.operand.assign_range(tokens.subspan(length + 1));
  }
  return condition;
}

/// The column of `MAX(column)`, which may have a default for an empty table.
std::string GreatestOf(Tokens item, const Connection& connection) {
  if (item.size() > 2 && IsAny(item[0], {"coalesce", "ifnull"})) item = item.subspan(2);
  if (item.size() < 4 || !item[0].Is("max")) return "";
  const std::size_t length = NameLength(item.subspan(2));
  if (length == 0 || length + 2 >= item.size() || !item[length + 2].Is(")")) return "";
  const Tokens rest = item.subspan(length + 3);
  return rest.empty() || rest[0].Is(",") || rest[0].is_name() ? Fold(item[length + 1], connection) : "";
}

}  // namespace

bool Token::Is(std::string_view word) const {
  return (kind == Kind::kWord || kind == Kind::kSign) && EqualsIgnoringCase(text, word);
}

Result<Query> Query::Parse(const std::string& sql, const Connection& connection) {
  const std::vector<Token> all = LEVADA_TRY(Tokenize(sql, connection.scheme == "mysql"));
  Tokens tokens = all;
  while (!tokens.empty() && tokens.back().Is(";")) tokens = tokens.first(tokens.size() - 1);
  if (tokens.empty() || !IsAny(tokens[0], {"select", "with", "("}) || HasOutside(tokens, {";", "into"})) {
    Error error = Fail(ErrorKind::kConfig, "its SQL must be one SELECT");
    return sql.contains("\u00A0") ? std::move(error).Hint("replace its non-breaking spaces with plain ones")
                                  : error;
  }
  const bool is_cut = HasOutside(tokens, {"limit", "offset", "fetch", "distinct"});
  const Tokens order = is_cut ? Tokens() : tokens.subspan(FindOutside(tokens, {"order"}));
  tokens = tokens.first(tokens.size() - order.size());

  Query query{.text = TextOf(sql, tokens),
              .order = TextOf(sql, order.first(FindOutside(order, {"for", "lock"}))),
              .parameters = CountParameters(tokens)};
  for (const Token& token : tokens) {
    if (token.is_name()) query.names.push_back(token.text);
  }
  const std::size_t from = FindOutside(tokens, {"from"});
  const std::size_t where = FindOutside(tokens, {"where"});
  query.is_plain = tokens[0].Is("select") && !is_cut && from < where &&
                   !HasOutside(tokens, {"group", "having", "window", "union", "except", "intersect", "for"});
  query.has_others = !query.is_plain;
  if (!query.is_plain) return query;

  query.select_sql = TextOf(sql, tokens.first(from));
  query.from_sql = TextOf(sql, tokens.subspan(from, where - from));
  query.table = ParseTable(tokens.subspan(from + 1, where - from - 1), connection);
  const std::vector<Tokens> items = SplitAt(tokens.subspan(1, from - 1), ",");
  for (const Tokens item : items) {
    Field field = item.back().Is("*") ? Field() : ParseField(sql, item, connection);
    query.has_star = query.has_star || item.back().Is("*");
    query.has_others = query.has_others || field.name.empty();
    if (!field.name.empty()) query.fields.push_back(std::move(field));
  }
  const Tokens test = tokens.subspan(std::min(where + 1, tokens.size()));
  if (HasOutside(test, {"or", "xor", "case"})) {
    query.conditions.push_back({.sql = "(" + TextOf(sql, test) + ")", .parameters = CountParameters(test)});
  } else {
    for (const Tokens part : SplitAt(test, "and"))
      query.conditions.push_back(ParseCondition(sql, part, connection));
  }
  if (items.size() == 1 && test.empty()) query.greatest_of = GreatestOf(items[0], connection);
  return query;
}

std::string Query::Rewrite(std::span<const Condition> kept, std::string_view extra_column) const {
  std::string sql =
      fmt::format("{}{}{} {}", select_sql, extra_column.empty() ? "" : ", ", extra_column, from_sql);
  for (const Condition& condition : kept)
    sql += (&condition == kept.data() ? " WHERE " : " AND ") + condition.sql;
  return sql;
}

}  // namespace levada::compat::kettle
