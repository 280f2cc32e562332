#include "compat/flink_cdc/tokens.h"

#include <re2/re2.h>

#include <array>
#include <utility>

#include "base/strings.h"

namespace levada::compat::flink_cdc {
namespace {

using Kind = Token::Kind;

Result<Token> Consume(std::string_view& rest) {
  static const std::array<std::pair<Kind, RE2>, 5> kForms{{
      {Kind::kNumber, R"(((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?))"},
      {Kind::kWord, R"(([\pL_$][\pL\pN_$]*))"},
      {Kind::kQuotedName, "`((?:[^`]|``)+)`"},
      {Kind::kText, "'((?:[^']|'')*)'"},
      {Kind::kSymbol, R"((<>|!=|<=|>=|\|\||[-+*/%=<>(),]))"},
  }};
  for (const auto& [kind, form] : kForms) {
    Token token{kind};
    if (!RE2::Consume(&rest, form, &token.text)) continue;
    if (kind == Kind::kText) RE2::GlobalReplace(&token.text, "''", "'");
    if (kind == Kind::kQuotedName) RE2::GlobalReplace(&token.text, "``", "`");
    return token;
  }
  return Fail(ErrorKind::kConfig, "cannot read the expression from {}", rest)
      .Hint("write text in single quotes, and a column in backticks");
}

}  // namespace

Result<Tokens> Tokens::Read(std::string_view text) {
  Tokens tokens;
  for (std::string_view rest = TrimSpace(text); !rest.empty(); rest = TrimSpace(rest)) {
    // A star that starts a YAML value needs a backslash.
    if (rest.starts_with("\\*")) rest.remove_prefix(1);
    tokens.tokens_.push_back(LEVADA_TRY(Consume(rest)));
  }
  tokens.tokens_.emplace_back();
  return tokens;
}

const Token& Tokens::Next() { return Peek().kind == Kind::kEnd ? Peek() : tokens_[next_++]; }

bool Tokens::Accept(std::string_view word) {
  const Token& token = Peek();
  if ((token.kind != Kind::kWord && token.kind != Kind::kSymbol) || !EqualsIgnoringCase(token.text, word)) {
    return false;
  }
  ++next_;
  return true;
}

Result<void> Tokens::Expect(std::string_view word) {
  if (Accept(word)) return {};
  return Unexpected(word);
}

Error Tokens::Unexpected(std::string_view wanted) const {
  if (Peek().kind == Kind::kEnd) return Fail(ErrorKind::kConfig, "it ends where {} should be", wanted);
  return Fail(ErrorKind::kConfig, "'{}' stands where {} should be", Peek().text, wanted);
}

}  // namespace levada::compat::flink_cdc
