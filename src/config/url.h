#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace levada {

/// An endpoint: `scheme://user:password@host:port,host:port/path?key=value`, `scheme:path?key=value` or `-`.
/// Parts are held percent-decoded.
struct Url {
  struct Host {
    std::string name;  ///< An IPv6 address has no brackets.
    std::optional<std::uint16_t> port;
  };

  /// Errors never repeat the password.
  static Result<Url> Parse(std::string_view text);

  /// The URL less its user, password and options: safe to show, and stable when those change.
  [[nodiscard]] std::string Identity() const;

  std::string scheme;  ///< "-" for the standard streams.
  std::string user;
  std::optional<std::string> password;
  std::vector<Host> hosts;
  std::string path;  ///< Starts with '/' if it follows hosts and is not empty.
  std::vector<std::pair<std::string, std::string>> query;
  bool has_authority = false;  ///< Whether `//` follows the scheme, even with no host after it.
};

}  // namespace levada
