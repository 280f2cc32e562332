#pragma once

#include <string>
#include <string_view>

#include "databases/mysql/schema/lexer.h"

/// Forms of a statement that are safe to show. All are valid UTF-8.
namespace levada::mysql {

/// All of it, less the credentials that FEDERATED, CONNECT and Spider tables carry in their options.
std::string WithoutSecrets(std::string_view sql, const Dialect& dialect);

/// Its first words, up to any literal.
std::string HeadOf(std::string_view sql, const Dialect& dialect);

/// `utf8` on one line and cut short, for a message.
std::string Abridge(std::string_view utf8);

}  // namespace levada::mysql
