#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace levada::compat::flink_cdc {

struct Token {
  enum class Kind : std::uint8_t { kWord, kQuotedName, kNumber, kText, kSymbol, kEnd };

  Kind kind = Kind::kEnd;
  std::string text;  ///< Less its quotes.
};

/// The tokens of an expression in Flink CDC's SQL, read from the first to the last.
class Tokens {
 public:
  static Result<Tokens> Read(std::string_view text);

  [[nodiscard]] const Token& Peek() const { return tokens_[next_]; }
  const Token& Next();

  /// Steps over the next token if it is this keyword, in any case, or this symbol.
  bool Accept(std::string_view word);
  Result<void> Expect(std::string_view word);

  /// Says that the next token is not the `wanted` one.
  [[nodiscard]] Error Unexpected(std::string_view wanted) const;

 private:
  std::vector<Token> tokens_;  ///< The last is a kEnd.
  std::size_t next_ = 0;
};

}  // namespace levada::compat::flink_cdc
