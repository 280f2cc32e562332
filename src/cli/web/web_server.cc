#include "cli/web/web_server.h"

namespace levada::cli {

Result<std::unique_ptr<WebServer>> WebServer::Start(const WebSettings& /*settings*/, Board /*board*/) {
  return Fail(ErrorKind::kFailed, "not built yet");
}

}  // namespace levada::cli
