#pragma once

#include <optional>
#include <string_view>

/// What becomes of the properties that translate to nothing. Hudi has some 800, nearly all for tuning, and
/// passes over any that it does not know, so those that matter are the ones listed. Keys are in their present
/// spelling.
namespace levada::compat::streamer {

/// Why the property cannot have this value, if it would change the result in a way that levada does not have.
std::optional<std::string_view> WhyRefused(std::string_view key, std::string_view value);

/// Whether `key` is `wanted` but for its case, or two letters in one place.
bool IsSlipFor(std::string_view key, std::string_view wanted);

}  // namespace levada::compat::streamer
