#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "databases/mysql/client/server_version.h"
#include "databases/mysql/text/charset.h"

namespace levada::mysql {

/// The bits of sql_mode that change how a statement reads.
enum class SqlMode : std::uint32_t {
  kRealAsFloat = 1U << 0,
  kAnsiQuotes = 1U << 2,
  kOracle = 1U << 9,
  kMsSql = 1U << 10,
  kMaxDb = 1U << 12,
  kNoBackslashEscapes = 1U << 20,
};

/// The server and session that a statement was written for.
struct Dialect {
  [[nodiscard]] bool Has(SqlMode mode) const { return (sql_mode & static_cast<std::uint64_t>(mode)) != 0; }

  ServerVersion version;
  std::uint64_t sql_mode = 0;
  const Charset* charset = Charset::Named("utf8mb4");  ///< Of the statement's text.
  const Charset* literal_charset = charset;            ///< The server passes strings through this one.
  bool explicit_defaults_for_timestamp = true;
};

struct Token {
  enum class Kind : std::uint8_t {
    kEnd,
    kWord,  ///< A keyword or a bare name.
    kQuotedName,
    kString,
    kBytes,  ///< x'..', 0x.., b'..' or 0b..
    kNumber,
    kSymbol,    ///< One character.
    kUnclosed,  ///< A quote that runs to the end of the text.
  };

  [[nodiscard]] bool IsName() const { return kind == Kind::kWord || kind == Kind::kQuotedName; }

  /// Whether it is this keyword, in any case, or this symbol.
  [[nodiscard]] bool Is(std::string_view spelling) const;

  Kind kind = Kind::kEnd;
  std::string_view text;  ///< As written, with its quotes.
};

/// Splits SQL into tokens. It drops comments, and reads on inside the versioned ones that the server would.
/// Copying one is cheap, and is the way to look ahead. `sql` and `dialect` must outlive it.
class Lexer {
 public:
  Lexer(std::string_view sql, const Dialect& dialect) : rest_(sql), dialect_(&dialect) {}

  Token Next();

  /// The bytes that a name or a literal stands for. Those of a name or string are in the dialect's character
  /// set.
  [[nodiscard]] std::string Unquote(const Token& token) const;

  [[nodiscard]] const Dialect& dialect() const { return *dialect_; }

 private:
  void SkipSpaceAndComments();
  void EnterOrSkipComment();
  [[nodiscard]] Token Scan() const;
  [[nodiscard]] Token ScanQuoted(Token::Kind kind, std::size_t opening) const;
  [[nodiscard]] std::size_t WordSize() const;
  [[nodiscard]] std::size_t CharacterSize(std::string_view text) const;
  [[nodiscard]] bool HasEscapes(Token::Kind kind) const;

  std::string_view rest_;
  const Dialect* dialect_;
  Token previous_;
  bool in_versioned_comment_ = false;
};

}  // namespace levada::mysql
