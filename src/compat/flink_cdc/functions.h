#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

/// Flink CDC's built-in functions, casts and metadata columns in DuckDB's SQL.
namespace levada::compat::flink_cdc {

/// What an expression may know of its pipeline.
struct Scope {
  std::string zone = "UTC";  ///< In which instants become local times.
  bool has_op_ts = false;
};

struct Operand {
  std::string sql;
  std::optional<std::string> text;  ///< If it is a literal text.
};

std::string QuoteText(std::string_view text);
std::string QuoteName(std::string_view name);

/// What a bare `word` stands for, if it is a metadata column or a function that needs no brackets.
std::optional<std::string> TranslateWord(std::string_view word, const Scope& scope);

/// The unit that TIMESTAMPADD and TIMESTAMPDIFF take first is passed as a text.
Result<std::string> TranslateCall(std::string_view name, std::span<const Operand> arguments,
                                  const Scope& scope);

/// `size` is what follows the type in brackets, such as "10, 2".
Result<std::string> TranslateCast(std::string_view value, std::string_view type, std::string_view size,
                                  const Scope& scope);

}  // namespace levada::compat::flink_cdc
