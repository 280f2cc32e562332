#include "transforms/spark/tokens.h"

#include <simdutf.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/digits.h"
#include "base/strings.h"
#include "transforms/spark/syntax.h"

namespace levada::transforms::spark {
namespace {

bool IsWordPart(char c) { return IsDigit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

class Lexer {
 public:
  explicit Lexer(std::string_view text) : rest_(text) {}

  Result<Token> Next() {
    LEVADA_TRY(SkipBlanks());
    Token token{.line = line_};
    if (rest_.empty()) return token;
    const auto make = [&](Token::Form form, std::string_view text) {
      return Token{form, std::string(text), token.line};
    };
    const char first = rest_[0];
    if (first == '`') return make(Token::Form::kQuotedName, LEVADA_TRY(TakeQuotedName()));
    if (first == '\'' || first == '"') return make(Token::Form::kString, LEVADA_TRY(TakeString(true)));
    if ((first | 0x20) == 'r' && (At(1) == '\'' || At(1) == '"')) {
      Advance(1);
      return make(Token::Form::kString, LEVADA_TRY(TakeString(false)));
    }
    if (rest_.starts_with(kInputTable)) return make(Token::Form::kWord, Advance(kInputTable.size()));
    if (const std::size_t size = NumberSize(); size > 0) return make(Token::Form::kNumber, Advance(size));
    if (IsWordPart(first)) return make(Token::Form::kWord, Advance(Skip(0, IsWordPart)));
    for (const std::string_view symbol : {"<=>", "<=", ">=", "<>", "!=", "==", "||", "->"}) {
      if (rest_.starts_with(symbol)) return make(Token::Form::kSymbol, Advance(symbol.size()));
    }
    return make(Token::Form::kSymbol, Advance(Skip(1, [](char c) { return (c & 0xC0) == 0x80; })));
  }

  [[nodiscard]] int line() const { return line_; }

 private:
  [[nodiscard]] char At(std::size_t index) const { return index < rest_.size() ? rest_[index] : '\0'; }

  [[nodiscard]] std::size_t Skip(std::size_t from, bool (*is_part)(char)) const {
    while (is_part(At(from))) ++from;
    return from;
  }

  std::string_view Advance(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    line_ += static_cast<int>(std::ranges::count(taken, '\n'));
    return taken;
  }

  /// Hints are comments too, since they change no result.
  Result<void> SkipBlanks() {
    for (int comments = 0; !rest_.empty() || comments > 0;) {
      if (rest_.empty()) return Fail(ErrorKind::kConfig, "a comment is not closed");
      if (rest_.starts_with("/*") || (comments > 0 && rest_.starts_with("*/"))) {
        comments += Advance(2) == "/*" ? 1 : -1;
      } else if (comments > 0 || std::string_view(" \t\r\n").contains(rest_[0])) {
        Advance(1);
      } else if (rest_.starts_with("--")) {
        Advance(rest_.find_first_of("\r\n"));
      } else if (rest_.starts_with("\u00A0") || rest_.starts_with("\uFEFF")) {
        Advance(rest_.starts_with("\u00A0") ? 2 : 3);
      } else {
        break;
      }
    }
    return {};
  }

  /// 0 if no number comes next. A name may start with digits.
  [[nodiscard]] std::size_t NumberSize() const {
    std::size_t size = Skip(0, IsDigit);
    if (At(size) == '.' && (size > 0 || IsDigit(At(1)))) size = Skip(size + 1, IsDigit);
    if (size == 0) return 0;
    const std::size_t power = size + (At(size + 1) == '+' || At(size + 1) == '-' ? 2 : 1);
    if ((At(size) | 0x20) == 'e' && IsDigit(At(power))) size = Skip(power, IsDigit);
    const std::string suffix = AsciiLower(rest_.substr(size, Skip(size, IsWordPart) - size));
    constexpr std::array kSuffixes{"", "l", "s", "y", "d", "f", "bd"};
    return std::ranges::contains(kSuffixes, suffix) ? size + suffix.size() : 0;
  }

  Result<std::string> TakeQuotedName() {
    std::string name;
    do {
      const std::size_t end = rest_.find('`', 1);
      if (end == std::string_view::npos) return Fail(ErrorKind::kConfig, "a ` is not closed");
      name += Advance(end + 1).substr(1);
    } while (rest_.starts_with('`'));
    name.pop_back();
    return name;
  }

  Result<std::string> TakeString(bool has_escapes) {
    const char quote = Advance(1)[0];
    std::string text;
    while (!rest_.empty()) {
      const char c = Advance(1)[0];
      if (c == quote) return text;
      if (c == '\\' && has_escapes && !rest_.empty()) {
        LEVADA_TRY(TakeEscape(text));
      } else {
        text += c;
      }
    }
    return Fail(ErrorKind::kConfig, "a {} is not closed", quote);
  }

  /// Takes `prefix` and so many digits, if they come next.
  std::optional<char32_t> TakeCode(std::string_view prefix, std::size_t digits, int base) {
    if (!rest_.starts_with(prefix) || rest_.size() < prefix.size() + digits) return std::nullopt;
    const std::string_view text = rest_.substr(prefix.size(), digits);
    std::uint32_t code = 0;
    if (std::from_chars(text.begin(), text.end(), code, base).ptr != text.end()) return std::nullopt;
    Advance(prefix.size() + digits);
    return code;
  }

  Result<void> TakeEscape(std::string& text) {
    std::optional<char32_t> code = TakeCode("u", 4, 16);
    if (code && *code >> 10 == 0x36) {
      code = 0x10000 + ((*code & 0x3FF) << 10) + (TakeCode("\\u", 4, 16).value_or(0) & 0x3FF);
    }
    if (!code) code = TakeCode("U", 8, 16);
    if (!code && At(0) <= '1') code = TakeCode("", 3, 8);
    if (code) {
      std::array<char, 4> bytes{};
      const std::size_t size = simdutf::convert_utf32_to_utf8(&*code, 1, bytes.data());
      if (size == 0) return Fail(ErrorKind::kConfig, "an escape names no character");
      text.append(bytes.data(), size);
      return {};
    }
    const char c = Advance(1)[0];
    if (c == '%' || c == '_') text += '\\';
    const std::size_t known = std::string_view("0bnrtZ").find(c);
    text += known == std::string_view::npos ? c : "\0\b\n\r\t\x1A"[known];
    return {};
  }

  std::string_view rest_;
  int line_ = 1;
};

}  // namespace

bool Token::Is(std::string_view wanted) const {
  return (form == Token::Form::kWord || form == Token::Form::kSymbol) && EqualsIgnoringCase(text, wanted);
}

bool Token::IsAny(std::initializer_list<std::string_view> wanted) const {
  return std::ranges::any_of(wanted, [this](std::string_view one) { return Is(one); });
}

Result<Tokens> Tokens::Of(std::string_view text) {
  if (!simdutf::validate_utf8(text.data(), text.size()) || text.contains('\0')) {
    return Fail(ErrorKind::kConfig, "the SQL is not UTF-8");
  }
  Tokens all;
  Lexer lexer(text);
  do {
    Result<Token> token = lexer.Next();
    all.tokens_.push_back(LEVADA_TRY(std::move(token).While("line {}", lexer.line())));
  } while (all.tokens_.back().form != Token::Form::kEnd);
  return all;
}

const Token& Tokens::Peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& Tokens::Next() { return tokens_[std::min(next_++, tokens_.size() - 1)]; }

bool Tokens::TakeAll(std::initializer_list<std::string_view> wanted) {
  std::size_t count = 0;
  for (const std::string_view one : wanted) {
    if (!Peek(count++).Is(one)) return false;
  }
  next_ += count;
  return true;
}

std::optional<std::string_view> Tokens::TakeAny(std::initializer_list<std::string_view> wanted) {
  for (const std::string_view one : wanted) {
    if (Take(one)) return one;
  }
  return std::nullopt;
}

Result<void> Tokens::Expect(std::string_view wanted) {
  return Take(wanted) ? Result<void>() : Unexpected(fmt::format("'{}'", wanted));
}

Result<std::string> Tokens::TakeName() {
  if (!Peek().is_name()) return Unexpected("a name");
  return Next().text;
}

Result<std::string> Tokens::TakeDigits() {
  if (Peek().form != Token::Form::kNumber || !std::ranges::all_of(Peek().text, IsDigit))
    return Unexpected("a whole number");
  return Next().text;
}

Result<std::vector<std::string>> Tokens::TakeNames() {
  std::vector<std::string> names;
  do {
    names.push_back(LEVADA_TRY(TakeName()));
  } while (Take(","));
  return names;
}

Error Tokens::Unexpected(std::string_view wanted) const {
  const Token& found = Peek();
  const std::string seen = found.form == Token::Form::kEnd      ? "the end"
                           : found.form == Token::Form::kString ? "a string"
                                                                : fmt::format("'{}'", found.text);
  return Fail(ErrorKind::kConfig, "line {}: expected {}, not {}", found.line, wanted, seen);
}

}  // namespace levada::transforms::spark
