#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "cli/board.h"

namespace levada::cli {

struct WebSettings {
  std::string address;  ///< As typed after --http.
  std::optional<std::string> token_file;
};

/// Serves the metrics, the health checks and the status page on threads of its own, until it is destroyed.
class WebServer {
 public:
  static Result<std::unique_ptr<WebServer>> Start(const WebSettings& settings, Board board);

  virtual ~WebServer() = default;
};

}  // namespace levada::cli
