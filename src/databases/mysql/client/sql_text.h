#pragma once

#include <string>
#include <string_view>

/// The only ways in which users' text enters a statement. None depends on the session's sql_mode.
namespace levada::mysql {

std::string QuoteName(std::string_view name);
std::string QuoteName(std::string_view database, std::string_view table);

/// A string literal of `bytes`, which are in `charset`.
std::string QuoteText(std::string_view bytes, std::string_view charset = "utf8mb4");

}  // namespace levada::mysql
