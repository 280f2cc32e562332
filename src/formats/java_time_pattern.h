#pragma once

#include <cstddef>
#include <string_view>

namespace levada::java {

/// A run of one letter, or text that stands for itself.
struct TimeToken {
  char letter = 0;        ///< 0 for text.
  std::string_view text;  ///< Without its quotes.
  bool is_quoted = false;
};

/// Takes apart a pattern such as `yyyy-MM-dd'T'HH`, as java.time, SimpleDateFormat and Joda-Time all do. Two
/// quotes stand for one, within quoted text and outside it. The pattern must outlive it and its tokens.
class TimeTokens {
 public:
  explicit TimeTokens(std::string_view pattern) : rest_(pattern) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool is_in_quotes() const { return is_in_quotes_; }

  /// There must be one. Signs come one at a time, and quoted text as far as the next quote.
  TimeToken Take();

 private:
  /// Takes `size` characters, and drops the `skipped` after them.
  std::string_view TakeText(std::size_t size, std::size_t skipped = 0);

  std::string_view rest_;
  bool is_in_quotes_ = false;
};

}  // namespace levada::java
