#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/byte_buffer.h"
#include "base/result.h"

namespace levada::lines {

inline constexpr std::size_t kLongestByteOrderMark = 3;

/// How the text of a file or stream is stored. The views that it searches must start on a code unit.
struct Encoding {
  /// Takes iconv's names. With an empty one, bytes pass as they are.
  static Result<Encoding> Named(std::string_view name);

  /// The one that a byte-order mark at the start of `head` stands for, and else this one.
  [[nodiscard]] const Encoding& OrMarkedIn(std::string_view head) const;

  [[nodiscard]] std::size_t unit() const { return newline.size(); }
  [[nodiscard]] std::size_t WholeUnits(std::size_t bytes) const { return bytes - (bytes % unit()); }

  /// Where the line that starts at `from` ends, its newline included; npos if it has none.
  [[nodiscard]] std::size_t EndOfLine(std::string_view bytes, std::size_t from) const;

  /// Where the last line that has a newline ends; 0 if none has.
  [[nodiscard]] std::size_t EndOfLastLine(std::string_view bytes) const;

  /// `line` less its LF or CRLF.
  [[nodiscard]] std::string_view Chomp(std::string_view line) const {
    for (const std::string_view end : {newline, carriage_return}) {
      // Comparing one byte first spares nearly every call of memcmp.
      if (line.ends_with(end.back()) && (unit() == 1 || line.ends_with(end))) line.remove_suffix(unit());
    }
    return line;
  }

  std::string name;
  std::string_view newline = "\n";
  std::string_view carriage_return = "\r";
  std::string_view mark = "\xEF\xBB\xBF";
};

/// Turns text of one encoding into UTF-8. Called from one thread at a time.
class Transcoder {
 public:
  explicit Transcoder(const Encoding& encoding);
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder();

  /// Says whether all of `text` is valid. If not, some of it may have been appended.
  bool Append(std::string_view text, ByteBuffer& out);

 private:
  void* converter_ = nullptr;  ///< Null if the bytes stay as they are.
  bool validates_;
};

}  // namespace levada::lines
