#include "base/strings.h"
#include "cli/web/http_server.h"

namespace levada::cli {

Result<ListenAddress> ListenAddress::Parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const bool has_host = colon != std::string_view::npos;
  const auto port = ParseNumber<std::uint16_t>(has_host ? text.substr(colon + 1) : text);
  std::string_view host = has_host ? text.substr(0, colon) : "";
  const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
  if (is_bracketed) host = host.substr(1, host.size() - 2);
  if (!port || (is_bracketed && host.empty()) ||
      host.find_first_of(is_bracketed ? "/@[] " : "/@[] :") != std::string_view::npos) {
    return Fail(ErrorKind::kConfig, "--http takes a port from 0 to 65535, or a host and a port")
        .Hint("write 9464 for this machine alone, or 0.0.0.0:9464 or [::]:9464 for every network");
  }
  return ListenAddress{host.empty() ? "127.0.0.1" : std::string(host), *port};
}

std::string ListenAddress::Text() const {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

}  // namespace levada::cli
