#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace levada::transforms::spark {

struct Token {
  enum class Form : std::uint8_t { kEnd, kWord, kQuotedName, kString, kNumber, kSymbol };

  /// Whether it is that symbol, or that keyword in any case.
  [[nodiscard]] bool Is(std::string_view wanted) const;
  [[nodiscard]] bool IsAny(std::initializer_list<std::string_view> wanted) const;
  [[nodiscard]] bool is_name() const { return form == Form::kWord || form == Form::kQuotedName; }

  Form form = Form::kEnd;
  std::string text;  ///< Less its quotes and escapes.
  int line = 0;
};

/// A place among the tokens of a script.
class Tokens {
 public:
  static Result<Tokens> Of(std::string_view text);

  [[nodiscard]] const Token& Peek(std::size_t ahead = 0) const;
  const Token& Next();

  /// Takes the keywords or symbols if they all come next.
  template <typename... More>
  bool Take(std::string_view first, const More&... more) {
    return TakeAll({first, more...});
  }

  /// Takes whichever comes next, and gives it as it is spelled here.
  std::optional<std::string_view> TakeAny(std::initializer_list<std::string_view> wanted);

  Result<void> Expect(std::string_view wanted);
  Result<std::string> TakeName();
  Result<std::string> TakeDigits();

  /// Takes names with commas between them.
  Result<std::vector<std::string>> TakeNames();

  /// The error for the next token, which is not `wanted`.
  [[nodiscard]] Error Unexpected(std::string_view wanted) const;

 private:
  bool TakeAll(std::initializer_list<std::string_view> wanted);

  std::vector<Token> tokens_;  ///< The last is the end.
  std::size_t next_ = 0;
};

}  // namespace levada::transforms::spark
