#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace levada {

/// The one of `known` that `word` is most likely a slip for, if any is close.
std::optional<std::string_view> NearestSpelling(std::string_view word,
                                                std::span<const std::string_view> known);

/// The start of `text` that could be the name of an option. What follows may be a value that ran into the
/// name, and so a secret.
std::string_view LeadingName(std::string_view text);

}  // namespace levada
