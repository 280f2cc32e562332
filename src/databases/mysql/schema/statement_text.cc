#include "databases/mysql/schema/statement_text.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/strings.h"

namespace levada::mysql {
namespace {

constexpr std::size_t kExcerptSize = 300;

bool IntroducesSecret(const Token& option) {
  constexpr auto kOptions =
      std::to_array<std::string_view>({"connection", "password", "remote_password", "option_list"});
  const bool quoted = option.kind == Token::Kind::kQuotedName;
  return std::ranges::contains(
      kOptions, AsciiLower(quoted ? option.text.substr(1, option.text.size() - 2) : option.text));
}

bool IsSpiderLogin(const Token& option, const Token& value) {
  if (!option.Is("COMMENT")) return false;
  const std::string comment = AsciiLower(value.text);
  return comment.contains("password \"") || comment.contains("password '") || comment.contains("password \\");
}

}  // namespace

std::string WithoutSecrets(std::string_view sql, const Dialect& dialect) {
  std::string kept;
  const char* copied = sql.begin();
  Lexer lexer(sql, dialect);
  Token option;
  for (Token token = lexer.Next(); token.kind != Token::Kind::kEnd; token = lexer.Next()) {
    if (token.kind == Token::Kind::kString && (IntroducesSecret(option) || IsSpiderLogin(option, token))) {
      kept.append(copied, token.text.begin()).append("'***'");
      copied = token.text.end();
    }
    if (!token.Is("=")) option = token;
  }
  return dialect.charset->ToUtf8(kept.append(copied, sql.end()));
}

std::string HeadOf(std::string_view sql, const Dialect& dialect) {
  Lexer lexer(sql, dialect);
  Token token = lexer.Next();
  const char* start = token.text.begin();
  while ((token.IsName() || token.kind == Token::Kind::kSymbol) &&
         std::cmp_less(token.text.end() - start, kExcerptSize)) {
    token = lexer.Next();
  }
  const std::string head = dialect.charset->ToUtf8({start, token.text.begin()});
  return token.kind == Token::Kind::kEnd ? head : head + "...";
}

std::string Abridge(std::string_view utf8) {
  std::string line;
  for (const char c : TrimSpace(utf8)) {
    const bool continues_character = (c & 0xC0) == 0x80;
    if (line.size() >= kExcerptSize && !continues_character) return line + "...";
    const bool is_space = static_cast<unsigned char>(c) <= ' ';
    if (!is_space || !line.ends_with(' ')) line += is_space ? ' ' : c;
  }
  return line;
}

}  // namespace levada::mysql
