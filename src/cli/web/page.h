#pragma once

#include <optional>
#include <string_view>

#include "cli/web/http_server.h"

namespace levada::cli {

/// The part of the status page that is served at `path`, if any is.
std::optional<HttpResponse> PagePart(std::string_view path);

}  // namespace levada::cli
