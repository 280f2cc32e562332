#include "formats/java_time_pattern.h"

namespace levada::java {

TimeToken TimeTokens::Take() {
  if (!is_in_quotes_) {
    const char first = rest_.front();
    if ((first >= 'a' && first <= 'z') || (first >= 'A' && first <= 'Z'))
      return {first, TakeText(rest_.find_first_not_of(first))};
    if (first != '\'') return {.text = TakeText(1)};
    if (rest_.starts_with("''")) return {.text = TakeText(1, 1)};
    rest_.remove_prefix(1);
  }
  const std::size_t quote = rest_.find('\'');
  if (quote == std::string_view::npos) {
    is_in_quotes_ = true;
    return {.text = TakeText(rest_.size()), .is_quoted = true};
  }
  is_in_quotes_ = rest_.substr(quote).starts_with("''");
  return {.text = TakeText(is_in_quotes_ ? quote + 1 : quote, 1), .is_quoted = true};
}

std::string_view TimeTokens::TakeText(std::size_t size, std::size_t skipped) {
  const std::string_view text = rest_.substr(0, size);
  rest_.remove_prefix(text.size() + skipped);
  return text;
}

}  // namespace levada::java
