#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "databases/mysql/schema/lexer.h"
#include "model/table_schema.h"

namespace levada::mysql {

/// A place in a statement, with the steps that every parser here is made of. A phrase is keywords and symbols
/// with single spaces between them, such as "IF NOT EXISTS". A copy reads on by itself.
class TokenStream {
 public:
  TokenStream(std::string_view sql, const Dialect& dialect) : lexer_(sql, dialect), next_(lexer_.Next()) {}

  [[nodiscard]] const Dialect& dialect() const { return lexer_.dialect(); }
  [[nodiscard]] const Token& next() const { return next_; }

  /// Whether the statement is over, as it is at a semicolon.
  [[nodiscard]] bool AtEnd() const { return next_.kind == Token::Kind::kEnd || next_.Is(";"); }

  /// Whether an item of a list is over: at a comma, a closing bracket or the end.
  [[nodiscard]] bool AtItemEnd() const { return AtEnd() || next_.Is(",") || next_.Is(")"); }

  [[nodiscard]] bool At(std::string_view phrase) const;
  [[nodiscard]] bool AtAny(std::initializer_list<std::string_view> phrases) const;

  /// Steps over the phrase if it is next.
  bool Accept(std::string_view phrase);
  bool AcceptAny(std::initializer_list<std::string_view> phrases);
  Result<void> Expect(std::string_view phrase);

  Token Take();

  /// Steps over one token, or over brackets and all within them.
  void Skip();
  void SkipToItemEnd();

  /// The bytes that the next token stands for, not converted.
  std::string TakeValue() { return lexer_.Unquote(Take()); }

  /// A name, in UTF-8.
  Result<std::string> TakeName();

  /// Names in brackets.
  Result<std::vector<std::string>> TakeNames();

  /// A table's name, which is in `database` unless it says otherwise. It is not folded.
  Result<TableName> TakeTableName(std::string_view database);

  Result<std::uint32_t> TakeNumber();

  /// The error for a next token that has no place here. It never quotes a literal.
  [[nodiscard]] Error Unexpected() const;

 private:
  Lexer lexer_;
  Token next_;
};

}  // namespace levada::mysql
