#include "cli/web/http_server.h"

// With the library's 5, a few clients at once would each wait a second for the kernel to try again.
#define CPPHTTPLIB_LISTEN_BACKLOG 128
#include <httplib.h>

#include <cerrno>
#include <chrono>
#include <thread>
#include <utility>

#include "base/poll.h"
#include "base/strings.h"

namespace levada::cli {
namespace {

/// For all of a request, and for each write of its answer.
constexpr std::chrono::seconds kPatience{2};

constexpr std::size_t kLargestBody = 1024;
constexpr std::size_t kStandingThreads = 4;
constexpr std::size_t kMostThreads = 64;
constexpr std::size_t kMostWaiting = 128;

/// The page may load and fetch only from this server, and cannot turn text into markup.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

HttpRequest Translate(const httplib::Request& request) {
  HttpRequest own{request.remote_addr, request.path, {request.params.begin(), request.params.end()}};
  for (const auto& [name, value] : request.headers) own.headers.emplace(AsciiLower(name), value);
  return own;
}

class Listener final : public HttpServer, private httplib::Server {
 public:
  Listener(ListenAddress address, HttpServer::Handler handler, Doorbell closing)
      : address_(std::move(address)), handler_(std::move(handler)), closing_(std::move(closing)) {
    new_task_queue = [] { return new httplib::ThreadPool(kStandingThreads, kMostThreads, kMostWaiting); };
    // The library's SO_REUSEPORT would let a second process share the port unnoticed.
    set_socket_options([](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
    set_tcp_nodelay(true);
    set_write_timeout(kPatience);
    set_payload_max_length(kLargestBody);
    set_default_headers({{"Content-Security-Policy", kContentPolicy},
                         {"Cross-Origin-Resource-Policy", "same-origin"},
                         {"X-Content-Type-Options", "nosniff"},
                         {"Referrer-Policy", "no-referrer"},
                         {"Cache-Control", "no-store"}});
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      Answer(request, response);
      return HandlerResponse::Handled;
    });
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  ~Listener() override {
    closing_.Ring();
    stop();
  }

  Result<void> Listen() {
    errno = 0;
    const int port = address_.port == 0                           ? bind_to_any_port(address_.host)
                     : bind_to_port(address_.host, address_.port) ? address_.port
                                                                  : -1;
    if (port < 0 && (errno == EADDRINUSE || errno == EACCES))
      return FailWithErrno("listening on", address_.Text()).Hint("give --http another port");
    if (port < 0) {
      return Fail(ErrorKind::kConfig, "listening on {}: that is no address of this machine", address_.Text())
          .Hint("give --http a port alone, or 0.0.0.0:PORT for every network");
    }
    address_.port = port;
    thread_ = std::jthread([this] { listen_after_bind(); });
    wait_until_ready();  // An earlier stop would go unheard.
    return {};
  }

  [[nodiscard]] const ListenAddress& address() const override { return address_; }

 private:
  void Answer(const httplib::Request& request, httplib::Response& response) const {
    const bool only_reads = request.method == "GET" || request.method == "HEAD";
    HttpResponse answer =
        only_reads ? handler_(Translate(request)) : HttpResponse{.status = 405, .body = "read-only\n"};
    response.status = answer.status;
    if (answer.status == 401) response.set_header("WWW-Authenticate", "Bearer");
    if (answer.status == 405) response.set_header("Allow", "GET, HEAD");
    response.set_content(std::move(answer.body), answer.type);
  }

  /// The library's own gives a client new time with each byte, and polls a silent one every 10 ms.
  bool process_and_close_socket(socket_t socket) override {
    const File connection(socket, "an HTTP connection");
    const auto began = std::chrono::steady_clock::now();
    if (!WaitToRead(socket, closing_.descriptor(), kPatience)) return false;

    httplib::detail::SocketStream stream(socket, kPatience.count(), 0, kPatience.count(), 0,
                                         std::chrono::milliseconds(kPatience).count(), began);
    std::string peer;
    int peer_port = 0;
    stream.get_remote_ip_and_port(peer, peer_port);
    bool closed = false;
    // One request could ask for the whole answer in each of many ranges.
    return process_request(stream, peer, peer_port, address_.host, address_.port, true, closed,
                           [](httplib::Request& request) { request.ranges.clear(); });
  }

  ListenAddress address_;
  const HttpServer::Handler handler_;
  const Doorbell closing_;
  std::jthread thread_;
};

}  // namespace

Result<std::unique_ptr<HttpServer>> HttpServer::Start(ListenAddress address, Handler handler) {
  auto listener =
      std::make_unique<Listener>(std::move(address), std::move(handler), LEVADA_TRY(Doorbell::Make()));
  LEVADA_TRY(listener->Listen());
  return listener;
}

}  // namespace levada::cli
