#include "databases/mysql/client/sql_text.h"

#include <fmt/format.h>

#include "base/strings.h"

namespace levada::mysql {

std::string QuoteName(std::string_view name) { return Enclosed(name, '`'); }

std::string QuoteName(std::string_view database, std::string_view table) {
  return QuoteName(database) + "." + QuoteName(table);
}

std::string QuoteText(std::string_view bytes, std::string_view charset) {
  return fmt::format("_{} x'{}'", charset, ToHex(bytes));
}

}  // namespace levada::mysql
