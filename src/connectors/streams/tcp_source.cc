#include <netdb.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <list>
#include <optional>
#include <utility>

#include "base/file.h"
#include "base/log.h"
#include "connectors/streams/connectors.h"
#include "connectors/streams/stream_source.h"

namespace levada::streams {
namespace {

constexpr std::string_view kReply = "OK\n";
constexpr std::size_t kMostRepliesAtOnce = 4096;
constexpr std::chrono::milliseconds kPauseAfterFailedAccept{500};
constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

struct TcpSettings {
  std::string host;
  std::string port;
  bool reply = false;
  std::int64_t max_connections = 256;
};

std::string Address(std::string_view host, std::string_view port) {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

void TurnOn(const File& socket, int option) {
  const int on = 1;
  ::setsockopt(socket.descriptor(), SOL_SOCKET, option, &on, sizeof on);
}

/// A socket that is only bound takes no client, and keeps no one else from the port.
enum class Use : std::uint8_t { kBind, kListen };

/// One for each of the host's addresses that this machine has.
/// For kBind, a port that is taken is a kTransient error.
Result<std::vector<File>> OpenPort(const TcpSettings& settings, Use use) {
  const std::string address = Address(settings.host, settings.port);
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = ::getaddrinfo(settings.host.c_str(), settings.port.c_str(), &wanted, &found);
      code != 0)
    return Fail(ErrorKind::kConfig, "looking up {}: {}", settings.host, ::gai_strerror(code));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);

  std::vector<File> listeners;
  std::optional<Error> failure;
  for (const addrinfo* at = found; at != nullptr; at = at->ai_next) {
    File socket(::socket(at->ai_family, SOCK_STREAM | kSocketFlags, 0), address);
    TurnOn(socket, SO_REUSEADDR);
    if (::bind(socket.descriptor(), at->ai_addr, at->ai_addrlen) == 0 &&
        (use == Use::kBind || ::listen(socket.descriptor(), SOMAXCONN) == 0)) {
      listeners.push_back(std::move(socket));
    } else if (!failure) {
      const ErrorKind kind = errno == EADDRINUSE ? ErrorKind::kTransient : ErrorKind::kFailed;
      failure = FailWithErrno("listening on", address).As(use == Use::kBind ? kind : ErrorKind::kFailed);
    }
  }
  if (listeners.empty()) return *failure;
  return listeners;
}

class Client {
 public:
  Client(File socket, bool replies, std::shared_ptr<const lines::LineFormat> format, Backlog& backlog)
      : socket_(std::move(socket)), stream_(socket_.path(), std::move(format), backlog) {
    TurnOn(socket_, SO_KEEPALIVE);
    if (replies) stream_.CountLines();
  }

  [[nodiscard]] pollfd Wanted() const {
    return {socket_.descriptor(), static_cast<short>((ended_ ? 0 : POLLIN) | (owed_ > 0 ? POLLOUT : 0)), 0};
  }
  [[nodiscard]] Clock::time_point flush_at() const { return stream_.flush_at(); }
  [[nodiscard]] bool done() const { return ended_ && owed_ == 0; }

  void Serve(short events) {
    if (!ended_ && (events & ~POLLOUT) != 0) {
      const Stream::Input input = stream_.ReadFrom(socket_.descriptor());
      ended_ = input == Stream::Input::kEnded || input == Stream::Input::kFailed;
      if (ended_) stream_.Close(input == Stream::Input::kEnded);
      owed_ += stream_.TakeLineCount() * kReply.size();
    } else {
      stream_.FlushIfDue();
    }
    if (events != 0 && owed_ > 0) Reply();
  }

  void Stop() {
    if (ended_) return;
    stream_.Close(stream_.DrainFrom(socket_.descriptor()) == Stream::Input::kEnded);
    owed_ += stream_.TakeLineCount() * kReply.size();
    if (owed_ > 0) Reply();
  }

 private:
  /// A client that does not read its replies holds up nobody, and costs only their count.
  void Reply() {
    static const std::string kReplies = [] {
      std::string replies;
      for (std::size_t i = 0; i < kMostRepliesAtOnce; ++i) replies += kReply;
      return replies;
    }();
    const std::size_t begun = (kReply.size() - (owed_ % kReply.size())) % kReply.size();
    const std::string_view next = std::string_view(kReplies).substr(begun, owed_);
    const ssize_t sent = ::send(socket_.descriptor(), next.data(), next.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      owed_ -= sent;
    } else if (errno != EAGAIN && errno != EINTR) {
      owed_ = 0;
    }
  }

  File socket_;
  Stream stream_;
  std::size_t owed_ = 0;  ///< Bytes of replies.
  bool ended_ = false;
};

class TcpFeed final : public Feed {
 public:
  TcpFeed(TcpSettings settings, std::shared_ptr<const lines::LineFormat> format, Backlog& backlog)
      : settings_(std::move(settings)), format_(std::move(format)), backlog_(backlog) {}

  [[nodiscard]] Finding Check() const override {
    const std::string address = Address(settings_.host, settings_.port);
    Result<std::vector<File>> bound = OpenPort(settings_, Use::kBind);
    if (bound) return {"port", address + " is free"};
    if (bound.error().kind() != ErrorKind::kTransient) return {"port", std::move(bound).error()};
    return {"port", address + " is taken, which is right only if this pipeline is running", true};
  }

  Result<bool> Open(bool once) override {
    if (once) return false;  // A port holds nothing at the start.
    listeners_ = LEVADA_TRY(OpenPort(settings_, Use::kListen));
    log::Info("reading lines from clients of {}", listeners_.front().path());
    return true;
  }

  Clock::time_point Prepare(std::vector<pollfd>& waits) override {
    Clock::time_point until = Clock::time_point::max();
    for (const Client& client : clients_) {
      waits.push_back(client.Wanted());
      until = std::min(until, client.flush_at());
    }
    if (Clock::now() < accept_at_) return std::min(until, accept_at_);
    // Past the limit clients wait in the kernel's queue, since to refuse one would lose what it has sent.
    if (has_room()) {
      for (const File& listener : listeners_) waits.push_back({listener.descriptor(), POLLIN, 0});
    }
    return until;
  }

  Result<bool> Pump(std::span<const pollfd> waits) override {
    auto wait = waits.begin();
    for (Client& client : clients_) client.Serve(wait++->revents);
    clients_.remove_if([](const Client& client) { return client.done(); });
    for (; wait != waits.end(); ++wait) {
      if (wait->revents != 0 && has_room()) Accept(wait->fd);
    }
    return true;
  }

  void Stop() override {
    for (Client& client : clients_) client.Stop();
    clients_.clear();
    // Those in the kernel's queue believe that they are connected, and may have sent lines.
    for (const File& listener : listeners_) {
      for (int waiting = 0; waiting < SOMAXCONN && Accept(listener.descriptor()); ++waiting) {
        clients_.back().Stop();
        clients_.clear();
      }
    }
    listeners_.clear();
  }

 private:
  [[nodiscard]] bool has_room() const { return std::ssize(clients_) < settings_.max_connections; }

  bool Accept(int listener) {
    sockaddr_storage storage{};
    auto* peer = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof storage;
    const int socket = ::accept4(listener, peer, &size, kSocketFlags);
    if (socket < 0) {
      if (errno == EAGAIN || errno == ECONNABORTED || errno == EINTR) return false;
      log::Warn("{}", FailWithErrno("accepting a client on", listeners_.front().path()).message());
      accept_at_ = Clock::now() + kPauseAfterFailedAccept;
      return false;
    }
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    ::getnameinfo(peer, size, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV);
    clients_.emplace_back(File(socket, Address(host.data(), port.data())), settings_.reply, format_,
                          backlog_);
    if (!has_room() && !std::exchange(warned_full_, true))
      log::Warn("max_connections, {}, is reached; further clients wait", settings_.max_connections);
    return true;
  }

  const TcpSettings settings_;
  std::shared_ptr<const lines::LineFormat> format_;
  Backlog& backlog_;
  std::vector<File> listeners_;
  std::list<Client> clients_;
  Clock::time_point accept_at_;
  bool warned_full_ = false;
};

class TcpConnector final : public SourceConnector {
 public:
  void Declare(OptionSet& options) override {
    options.Add("reply", &settings_.reply,
                "Whether to answer each line with `OK`, which means that it was received, not committed.");
    options.AddInteger("max_connections", &settings_.max_connections, 1, 65'536,
                       "How many clients are served at once. Others wait.");
    options_.Declare(options);
  }

  Result<std::unique_ptr<Source>> Make(const Url& url, const PipelineContext& context) override {
    if (url.hosts.size() != 1 || !url.hosts.front().port || url.path.size() > 1 || !url.user.empty()) {
      return Fail(ErrorKind::kConfig, "the URL must be one host and port to listen on")
          .Hint("write tcp://127.0.0.1:5140, or tcp://0.0.0.0:5140 to let other machines in");
    }
    settings_.host = url.hosts.front().name;
    settings_.port = std::to_string(*url.hosts.front().port);
    return options_.MakeSource(url.scheme, context, [this](auto format, Backlog& backlog) {
      return std::make_unique<TcpFeed>(settings_, std::move(format), backlog);
    });
  }

 private:
  TcpSettings settings_;
  StreamOptions options_;
};

}  // namespace

std::unique_ptr<SourceConnector> MakeTcpConnector() { return std::make_unique<TcpConnector>(); }

}  // namespace levada::streams
