#include "databases/mysql/schema/lexer.h"

#include <algorithm>

#include "base/digits.h"
#include "base/strings.h"

namespace levada::mysql {
namespace {

using TokenKind = Token::Kind;

constexpr std::string_view kDigits = "0123456789";

bool IsSpace(char c) { return static_cast<unsigned char>(c) <= ' '; }

bool IsWordByte(char c) {
  return IsDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
         static_cast<unsigned char>(c) >= 0x80;
}

char CharAt(std::string_view text, std::size_t index) { return index < text.size() ? text[index] : '\0'; }

std::size_t SkipDigits(std::string_view text, std::size_t from) {
  return std::min(text.find_first_not_of(kDigits, from), text.size());
}

/// The size of the number that `text` starts with; 0 if it starts with none, or with a name such as 1st.
std::size_t NumberSize(std::string_view text) {
  std::size_t size = SkipDigits(text, 0);
  const bool has_point = CharAt(text, size) == '.' && (size > 0 || IsDigit(CharAt(text, 1)));
  if (has_point) size = SkipDigits(text, size + 1);
  if (size > 0 && (CharAt(text, size) == 'e' || CharAt(text, size) == 'E')) {
    const std::size_t exponent =
        size + (CharAt(text, size + 1) == '-' || CharAt(text, size + 1) == '+' ? 2 : 1);
    if (IsDigit(CharAt(text, exponent))) return SkipDigits(text, exponent);
  }
  return has_point || !IsWordByte(CharAt(text, size)) ? size : 0;
}

bool IsBareBytes(std::string_view word) {
  const std::string_view digits = word.starts_with("0x") ? "0123456789abcdefABCDEF" : "01";
  return word.size() > 2 && (word.starts_with("0x") || word.starts_with("0b")) &&
         word.find_first_not_of(digits, 2) == std::string_view::npos;
}

std::string BytesOf(std::string_view literal) {
  const bool quoted = literal.ends_with('\'');
  const bool hex = (literal[quoted ? 0 : 1] | ' ') == 'x';
  std::string digits(literal.substr(2, literal.size() - (quoted ? 3 : 2)));
  const std::size_t per_byte = hex ? 2 : 8;
  digits.insert(0, (per_byte - (digits.size() % per_byte)) % per_byte, '0');
  if (hex) return FromHex(digits).value_or("");

  std::string bytes(digits.size() / per_byte, '\0');
  for (std::size_t i = 0; i < digits.size(); ++i) {
    if (digits[i] == '1') bytes[i / 8] = static_cast<char>(bytes[i / 8] | (0x80 >> (i % 8)));
  }
  return bytes;
}

void AppendEscaped(char escape, std::string& out) {
  constexpr std::string_view kEscapes = "0bnrtZ";
  constexpr std::string_view kMeanings{"\0\b\n\r\t\x1a", kEscapes.size()};
  if (escape == '%' || escape == '_') out += '\\';  // Kept for LIKE.
  const std::size_t index = kEscapes.find(escape);
  out += index == std::string_view::npos ? escape : kMeanings[index];
}

/// `text` after the end of the comment that it lies in. A versioned comment may hold plain ones.
std::string_view AfterComment(std::string_view text, bool nests) {
  bool nested = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (nests && !nested && text.starts_with("/*")) {
      nested = true;
      text.remove_prefix(1);
    } else if (text.starts_with("*/")) {
      if (!nested) return text.substr(2);
      nested = false;
      text.remove_prefix(1);
    }
  }
  return text;
}

}  // namespace

bool Token::Is(std::string_view spelling) const {
  return (kind == TokenKind::kWord || kind == TokenKind::kSymbol) && EqualsIgnoringCase(text, spelling);
}

Token Lexer::Next() {
  SkipSpaceAndComments();
  previous_ = Scan();
  rest_.remove_prefix(previous_.text.size());
  return previous_;
}

void Lexer::SkipSpaceAndComments() {
  while (!rest_.empty()) {
    if (IsSpace(rest_[0])) {
      rest_.remove_prefix(1);
    } else if (rest_[0] == '#' || (rest_.starts_with("--") && IsSpace(CharAt(rest_, 2)))) {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else if (in_versioned_comment_ && rest_.starts_with("*/")) {
      in_versioned_comment_ = false;
      rest_.remove_prefix(2);
    } else if (rest_.starts_with("/*")) {
      EnterOrSkipComment();
    } else {
      return;
    }
  }
}

void Lexer::EnterOrSkipComment() {
  const ServerVersion server = dialect_->version;
  const bool for_mariadb = server.mariadb && rest_.starts_with("/*M!");
  if (!for_mariadb && !rest_.starts_with("/*!")) {
    rest_ = AfterComment(rest_.substr(2), false);
    return;
  }
  rest_.remove_prefix(for_mariadb ? 4 : 3);

  std::size_t digits = SkipDigits(rest_.substr(0, 6), 0);
  if (digits == 6 && !server.mariadb && !IsSpace(CharAt(rest_, 6))) digits = 5;
  if (digits < 5) digits = 0;
  const int wanted = ParseNumber<int>(rest_.substr(0, digits)).value_or(0);
  rest_.remove_prefix(digits);

  const bool only_for_mysql = server.mariadb && !for_mariadb && wanted >= 50700 && wanted <= 99999;
  if (wanted <= server.number && !only_for_mysql) {
    in_versioned_comment_ = true;
  } else {
    rest_ = AfterComment(rest_, true);
  }
}

Token Lexer::Scan() const {
  if (rest_.empty()) return {TokenKind::kEnd, rest_};
  const char first = rest_[0];
  const bool bracketed = first == '[' && dialect_->version.mariadb && dialect_->Has(SqlMode::kMsSql);
  if (first == '`' || bracketed || (first == '"' && dialect_->Has(SqlMode::kAnsiQuotes))) {
    return ScanQuoted(TokenKind::kQuotedName, 0);
  }
  if (first == '\'' || first == '"') return ScanQuoted(TokenKind::kString, 0);
  if (CharAt(rest_, 1) == '\'' && std::string_view("xXbB").contains(first))
    return ScanQuoted(TokenKind::kBytes, 1);

  // In shop.2024 neither the point nor the digits are part of a number.
  const bool in_path = previous_.text.end() == rest_.begin() && (previous_.IsName() || previous_.Is("."));
  if (const std::size_t size = in_path ? 0 : NumberSize(rest_))
    return {TokenKind::kNumber, rest_.substr(0, size)};
  if (!IsWordByte(first)) return {TokenKind::kSymbol, rest_.substr(0, 1)};
  const std::string_view word = rest_.substr(0, WordSize());
  return {!in_path && IsBareBytes(word) ? TokenKind::kBytes : TokenKind::kWord, word};
}

Token Lexer::ScanQuoted(TokenKind kind, std::size_t opening) const {
  const char closing = rest_[opening] == '[' ? ']' : rest_[opening];
  for (std::size_t i = opening + 1; i < rest_.size();) {
    if ((rest_[i] == closing && CharAt(rest_, i + 1) == closing) || (rest_[i] == '\\' && HasEscapes(kind))) {
      i += 2;
    } else if (rest_[i] == closing) {
      return {kind, rest_.substr(0, i + 1)};
    } else {
      i += CharacterSize(rest_.substr(i));
    }
  }
  return {TokenKind::kUnclosed, rest_};
}

std::size_t Lexer::WordSize() const {
  std::size_t size = 0;
  while (IsWordByte(CharAt(rest_, size))) size += CharacterSize(rest_.substr(size));
  return size;
}

std::size_t Lexer::CharacterSize(std::string_view text) const {
  return static_cast<unsigned char>(text[0]) < 0x80 ? 1 : dialect_->charset->IndivisiblePrefix(text);
}

bool Lexer::HasEscapes(TokenKind kind) const {
  return kind == TokenKind::kString && !dialect_->Has(SqlMode::kNoBackslashEscapes);
}

std::string Lexer::Unquote(const Token& token) const {
  if (token.kind == TokenKind::kBytes) return BytesOf(token.text);
  if (token.kind != TokenKind::kString && token.kind != TokenKind::kQuotedName)
    return std::string(token.text);

  std::string value;
  for (std::string_view inside = token.text.substr(1, token.text.size() - 2); !inside.empty();) {
    std::size_t size = 2;
    if (inside[0] == '\\' && HasEscapes(token.kind)) {
      AppendEscaped(CharAt(inside, 1), value);
    } else if (inside[0] == token.text.back()) {
      value += inside[0];
    } else {
      size = CharacterSize(inside);
      value += inside.substr(0, size);
    }
    inside.remove_prefix(std::min(size, inside.size()));
  }
  return value;
}

}  // namespace levada::mysql
