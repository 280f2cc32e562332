#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace levada::cli::testing {

/// Whether line `expected` of the one list is met by line `found` of the other.
using Meets = std::function<bool(std::size_t expected, std::size_t found)>;

/// The lines that were `expected` and not `found`, after a minus, and the reverse, after a plus, among a few
/// that were both. Empty if there are none.
std::string Difference(std::span<const std::string> expected, std::span<const std::string> found,
                       const Meets& meets);

/// The one spelling of a line that is a JSON object or array: compact, with members in order of name, and
/// without those that are `ignored`. Numbers keep their digits. Any other line stays as it is.
std::string Canonical(std::string_view line, std::span<const std::string> ignored);

/// The members in which two lines differ, a line for each, if both are JSON objects.
std::string MemberDifferences(std::string_view expected, std::string_view found);

}  // namespace levada::cli::testing
