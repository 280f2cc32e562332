#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

namespace levada::cli {

struct ListenAddress {
  /// From `[HOST:]PORT`. With no host it is the loopback address.
  static Result<ListenAddress> Parse(std::string_view text);

  /// As it stands in a URL.
  [[nodiscard]] std::string Text() const;

  std::string host;
  std::uint16_t port = 0;
};

struct HttpRequest {
  std::string peer;  ///< The address that it came from.
  std::string path;
  std::multimap<std::string, std::string> query;
  std::multimap<std::string, std::string> headers;  ///< Their names are in lower case.
};

struct HttpResponse {
  int status = 200;
  std::string type = "text/plain; charset=utf-8";
  std::string body;
};

/// Answers GET and HEAD on threads of its own, one request to a connection, until it is destroyed. A request
/// that is slow or large is dropped.
class HttpServer {
 public:
  /// Called from many threads at once.
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  static Result<std::unique_ptr<HttpServer>> Start(ListenAddress address, Handler handler);

  virtual ~HttpServer() = default;

  /// With the port that the system chose, if 0 was asked for.
  [[nodiscard]] virtual const ListenAddress& address() const = 0;
};

}  // namespace levada::cli
