#include "databases/mysql/schema/token_stream.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"

namespace levada::mysql {
namespace {

/// 64 characters of the widest kind, and the quotes.
constexpr std::size_t kLongestName = (64 * 4) + 2;

}  // namespace

bool TokenStream::At(std::string_view phrase) const { return TokenStream(*this).Accept(phrase); }

bool TokenStream::AtAny(std::initializer_list<std::string_view> phrases) const {
  return TokenStream(*this).AcceptAny(phrases);
}

bool TokenStream::Accept(std::string_view phrase) {
  for (TokenStream ahead = *this;;) {
    const std::size_t space = phrase.find(' ');
    if (!ahead.next_.Is(phrase.substr(0, space))) return false;
    ahead.Take();
    if (space == std::string_view::npos) {
      *this = ahead;
      return true;
    }
    phrase.remove_prefix(space + 1);
  }
}

bool TokenStream::AcceptAny(std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [this](std::string_view phrase) { return Accept(phrase); });
}

Result<void> TokenStream::Expect(std::string_view phrase) {
  if (!Accept(phrase)) return Unexpected();
  return {};
}

Token TokenStream::Take() { return std::exchange(next_, lexer_.Next()); }

void TokenStream::Skip() {
  std::ptrdiff_t depth = 0;
  do {
    const Token token = Take();
    if (token.Is("(") || token.Is("{")) ++depth;
    if (token.Is(")") || token.Is("}")) --depth;
  } while (depth > 0 && !AtEnd());
}

void TokenStream::SkipToItemEnd() {
  while (!AtItemEnd()) Skip();
}

Result<std::string> TokenStream::TakeName() {
  if (!next_.IsName() || next_.text.size() > kLongestName) return Unexpected();
  return dialect().charset->ToUtf8(TakeValue());
}

Result<std::vector<std::string>> TokenStream::TakeNames() {
  LEVADA_TRY(Expect("("));
  std::vector<std::string> names;
  do {
    names.push_back(LEVADA_TRY(TakeName()));
  } while (Accept(","));
  LEVADA_TRY(Expect(")"));
  return names;
}

Result<TableName> TokenStream::TakeTableName(std::string_view database) {
  Accept(".");  // Older servers read .t as t.
  TableName name{std::string(database), LEVADA_TRY(TakeName())};
  if (!At(". *") && Accept(".")) name = {std::move(name.table), LEVADA_TRY(TakeName())};
  if (name.database.empty()) return Fail(ErrorKind::kBadData, "no database is selected for {}", name.table);
  return name;
}

Result<std::uint32_t> TokenStream::TakeNumber() {
  // The server drops the fraction of a length such as 10.5.
  const auto number = ParseNumber<std::uint32_t>(next_.text.substr(0, next_.text.find('.')));
  if (next_.kind != Token::Kind::kNumber || !number) return Unexpected();
  Take();
  return *number;
}

Error TokenStream::Unexpected() const {
  if (AtEnd() || next_.kind == Token::Kind::kUnclosed) return Fail(ErrorKind::kBadData, "it ends too soon");
  if (!next_.IsName() && next_.kind != Token::Kind::kSymbol) {
    return Fail(ErrorKind::kBadData, "a literal in it is not understood");
  }
  return Fail(ErrorKind::kBadData, "'{}' is not understood",
              dialect().charset->ToUtf8(next_.text.substr(0, kLongestName)));
}

}  // namespace levada::mysql
