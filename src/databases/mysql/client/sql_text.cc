#include "databases/mysql/client/sql_text.h"

#include <fmt/format.h>

#include "base/strings.h"

namespace levada::mysql {

std::string QuoteName(std::string_view name) {
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + "`";
}

std::string QuoteName(std::string_view database, std::string_view table) {
  return QuoteName(database) + "." + QuoteName(table);
}

std::string QuoteText(std::string_view bytes, std::string_view charset) {
  return fmt::format("_{} x'{}'", charset, ToHex(bytes));
}

}  // namespace levada::mysql
