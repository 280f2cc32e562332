#include "cli/web/web_server.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/log.h"
#include "base/pause.h"
#include "base/strings.h"
#include "cli/web/access.h"
#include "cli/web/history.h"
#include "cli/web/http_server.h"
#include "cli/web/metrics.h"
#include "cli/web/page.h"
#include "cli/web/status_json.h"

namespace levada::cli {
namespace {

using Clock = std::chrono::system_clock;

/// A pipeline that has done all its work does not count against the others.
HttpResponse Readiness(std::span<const Sighting> sightings) {
  HttpResponse response{.status = sightings.empty() ? 503 : 200};
  for (const auto& [pipeline, report] : sightings) {
    if (!report.ready() && report.phase != ProgressReport::Phase::kDone) response.status = 503;
    response.body += fmt::format("{}: {}\n", AsUtf8(pipeline.name), NameOf(report.phase));
  }
  return response;
}

class Site final : public WebServer {
 public:
  Site(Board board, std::optional<std::string> token) : board_(std::move(board)), token_(std::move(token)) {}

  Result<void> Listen(ListenAddress address) {
    server_ = LEVADA_TRY(HttpServer::Start(std::move(address),
                                           [this](const HttpRequest& request) { return Answer(request); }));
    sampler_ = std::jthread([this](const std::stop_token& stop) {
      while (Pause(History::kInterval, stop)) history_.Record(LookAt(board_), Clock::now());
    });
    log::Info("status page at http://{}/", server_->address().Text());
    return {};
  }

 private:
  [[nodiscard]] HttpResponse Answer(const HttpRequest& request) const {
    if (request.path == "/livez") return {.body = "alive\n"};
    if (request.path == "/readyz") return Readiness(LookAt(board_));
    if (request.path == "/status.json") return Status(request);
    if (request.path == "/metrics")
      return {.type = "text/plain; version=0.0.4; charset=utf-8",
              .body = MetricsText(LookAt(board_), began_)};
    return PagePart(request.path)
        .value_or(HttpResponse{.status = 404,
                               .body = "the paths are /, /status.json, /metrics, /livez and /readyz\n"});
  }

  [[nodiscard]] HttpResponse Status(const HttpRequest& request) const {
    const Access access = AccessOf(request, token_);
    if (access == Access::kWrongToken) return {.status = 401, .body = "that is not the token\n"};

    using std::chrono::milliseconds;
    constexpr milliseconds kLatest = floor<milliseconds>(Clock::duration::max());
    milliseconds since{};
    if (const auto given = request.query.find("since"); given != request.query.end()) {
      since = milliseconds(ParseNumber<std::int64_t>(given->second).value_or(-1));
      if (since.count() < 0) return {.status = 400, .body = "since takes milliseconds from 1970\n"};
    }
    return {
        .type = "application/json",
        .body = StatusJson(LookAt(board_), access, history_, Clock::time_point(std::min(since, kLatest)))};
  }

  const Board board_;
  const std::optional<std::string> token_;
  const Clock::time_point began_ = Clock::now();
  History history_;
  std::jthread sampler_;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace

Result<std::unique_ptr<WebServer>> WebServer::Start(const WebSettings& settings, Board board) {
  ListenAddress address = LEVADA_TRY(ListenAddress::Parse(settings.address));
  auto site = std::make_unique<Site>(std::move(board), LEVADA_TRY(LoadToken(settings.token_file)));
  LEVADA_TRY(site->Listen(std::move(address)));
  return site;
}

}  // namespace levada::cli
