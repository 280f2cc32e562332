#include "config/variables.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace levada {
namespace {

Error MalformedReference() {
  return Fail(ErrorKind::kConfig, "a ${{ starts neither ${{NAME}} nor ${{NAME:-default}}")
      .Hint("write $$ for a dollar sign");
}

/// The value of what stands between the braces.
Result<std::string> Resolve(std::string_view reference) {
  const std::size_t separator = reference.find(":-");
  const std::string name(reference.substr(0, separator));
  const bool is_name = std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; });
  if (name.empty() || !is_name || reference.contains("${")) return MalformedReference();

  const char* value = std::getenv(name.c_str());
  if (separator != std::string_view::npos && (value == nullptr || *value == '\0')) {
    return std::string(reference.substr(separator + 2));
  }
  if (value == nullptr) {
    return Fail(ErrorKind::kConfig, "the environment variable {} is not set", name)
        .Hint("set it, or give a default as in ${{{}:-value}}", name);
  }
  return std::string(value);
}

}  // namespace

Result<std::string> ExpandVariables(std::string_view text) {
  std::string expanded;
  while (!text.empty()) {
    if (text.starts_with("${")) {
      const std::size_t close = text.find('}');
      if (close == std::string_view::npos) return MalformedReference();
      expanded += LEVADA_TRY(Resolve(text.substr(2, close - 2)));
      text.remove_prefix(close + 1);
    } else {
      expanded += text.front();
      text.remove_prefix(text.starts_with("$$") ? 2 : 1);
    }
  }
  return expanded;
}

}  // namespace levada
