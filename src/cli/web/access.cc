#include "cli/web/access.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "base/file.h"
#include "base/strings.h"

namespace levada::cli {
namespace {

constexpr const char* kTokenVariable = "LEVADA_HTTP_TOKEN";
constexpr std::size_t kShortestToken = 16;
constexpr std::size_t kLongestToken = 1024;

Result<std::optional<std::string>> CheckToken(std::string_view text, std::string_view place) {
  const std::string_view token = TrimSpace(text);
  if (token.size() < kShortestToken || token.size() > kLongestToken ||
      !std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; })) {
    return Fail(ErrorKind::kConfig, "the token in {} must be {} to {} ASCII letters, digits or marks", place,
                kShortestToken, kLongestToken)
        .Hint("`openssl rand -hex 16` makes one");
  }
  return std::string(token);
}

bool IsLoopback(const std::string& address) {
  if (in_addr v4{}; ::inet_pton(AF_INET, address.c_str(), &v4) == 1)
    return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  in6_addr v6{};
  if (::inet_pton(AF_INET6, address.c_str(), &v6) != 1) return false;
  return IN6_IS_ADDR_LOOPBACK(&v6) || (IN6_IS_ADDR_V4MAPPED(&v6) && v6.s6_addr[12] == IN_LOOPBACKNET);
}

/// Any other name may be a web site's, which its owner has pointed here to read this server from a browser.
bool NamesLoopback(const std::string& host) {
  if (host.starts_with(':')) return false;
  const bool has_port = host.contains(':') && !host.ends_with(']');
  const Result<ListenAddress> named = ListenAddress::Parse(has_port ? host : host + ":80");
  return !host.empty() && named && (EqualsIgnoringCase(named->host, "localhost") || IsLoopback(named->host));
}

bool IsOfProxy(std::string_view header) {
  return header == "forwarded" || header == "via" || header == "x-real-ip" ||
         header.starts_with("x-forwarded-");
}

}  // namespace

Result<std::optional<std::string>> LoadToken(const std::optional<std::string>& file) {
  if (file) {
    Result<std::string> text = ReadFile(*file, 2 * kLongestToken);
    if (!text) return std::move(text).error().While("--http-token-file").As(ErrorKind::kConfig);
    return CheckToken(*text, *file);
  }
  const char* text = std::getenv(kTokenVariable);
  return text == nullptr ? std::nullopt : CheckToken(text, kTokenVariable);
}

Access AccessOf(const HttpRequest& request, const std::optional<std::string>& token) {
  const auto& headers = request.headers;
  if (token) {
    constexpr std::string_view kScheme = "Bearer ";
    const auto header = headers.find("authorization");
    // Another scheme is a proxy's own login.
    if (header == headers.end() || !EqualsIgnoringCase(header->second.substr(0, kScheme.size()), kScheme))
      return Access::kNeedsToken;
    const std::string_view shown = TrimSpace(std::string_view(header->second).substr(kScheme.size()));
    const bool is_right =
        shown.size() == token->size() && CRYPTO_memcmp(shown.data(), token->data(), shown.size()) == 0;
    return is_right ? Access::kRows : Access::kWrongToken;
  }
  const bool is_local = IsLoopback(request.peer) && headers.count("host") == 1 &&
                        NamesLoopback(headers.find("host")->second) &&
                        std::ranges::none_of(headers | std::views::keys, IsOfProxy);
  return is_local ? Access::kRows : Access::kNotLocal;
}

}  // namespace levada::cli
