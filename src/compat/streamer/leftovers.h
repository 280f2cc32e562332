#pragma once

#include <optional>
#include <string_view>

/// What becomes of the properties that translate to nothing. Keys are in their present spelling.
namespace levada::compat::streamer {

/// Why the property cannot have this value, if it would change the result in a way that levada does not have.
std::optional<std::string_view> WhyRefused(std::string_view key, std::string_view value);

/// Whether it cannot change the table's rows.
bool IsTuning(std::string_view key);

/// Whether it belongs to one source, provider, transformer or tool, and means nothing without that.
bool IsOfAnotherPart(std::string_view key);

}  // namespace levada::compat::streamer
