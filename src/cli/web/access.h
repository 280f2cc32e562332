#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/result.h"
#include "cli/web/http_server.h"

namespace levada::cli {

/// Whether a request may see what could quote a row: dead letters, errors, positions and statements.
enum class Access : std::uint8_t {
  kRows,
  kNeedsToken,
  kWrongToken,
  kNotLocal,  ///< And there is no token that would help.
};

/// The token in `file`, else in LEVADA_HTTP_TOKEN, else none.
Result<std::optional<std::string>> LoadToken(const std::optional<std::string>& file);

/// Where there is a token everyone must show it, since a proxy on this machine can look like a local user.
/// Otherwise the request must come from loopback, be addressed to loopback, and show no sign of a proxy.
Access AccessOf(const HttpRequest& request, const std::optional<std::string>& token);

}  // namespace levada::cli
