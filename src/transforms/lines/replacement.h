#pragma once

#include "transforms/lines/regex.h"

namespace levada::transforms {

/// Text, and then a group if there is one.
struct Substitute {
  std::string text;
  std::optional<std::size_t> group;
};

/// Reads what replaces a match of `regex`, in Java's syntax.
Result<std::vector<Substitute>> ParseReplacement(std::string_view rest, const Regex& regex);

}  // namespace levada::transforms
