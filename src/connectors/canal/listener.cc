#include "connectors/canal/listener.h"

#include <atomic>
#include <list>
#include <utility>

#include "base/guarded.h"
#include "base/log.h"
#include "base/poll.h"
#include "connectors/canal/session.h"

namespace levada::canal {
namespace {

using namespace std::chrono_literals;

struct Connection {
  std::atomic<bool> ended = false;
  std::jthread thread;
};

}  // namespace

Result<std::shared_ptr<Listener>> Listener::For(const Address& address, const ListenerSettings& settings,
                                                const std::string& name) {
  thread_local std::map<std::string, std::weak_ptr<Listener>> configured;
  std::weak_ptr<Listener>& known = configured[address.ToString()];
  std::shared_ptr<Listener> listener = known.lock();
  if (!listener) known = listener = std::make_shared<Listener>(address, settings);
  LEVADA_TRY(listener->Expect(name, settings));
  return listener;
}

Result<std::shared_ptr<Listener>> Listener::InService(const std::string& name) {
  static std::mutex serving_mutex;
  static std::map<std::string, std::weak_ptr<Listener>> serving;
  const std::scoped_lock lock(serving_mutex);
  std::weak_ptr<Listener>& known = serving[address_.ToString()];
  std::shared_ptr<Listener> listener = known.lock();
  if (!listener) known = listener = shared_from_this();
  if (listener.get() != this) {
    Withdraw(name);
    LEVADA_TRY(listener->Expect(name, settings_));
  }
  return listener;
}

Result<void> Listener::Expect(const std::string& name, const ListenerSettings& settings) {
  if (settings_ != settings) {
    return Fail(ErrorKind::kConfig, "another pipeline serves {} with other settings", address_.ToString())
        .Hint("give both the same user, password, max_connections, auth_timeout and idle_timeout");
  }
  const std::scoped_lock lock(mutex_);
  if (!destinations_.emplace(name, nullptr).second)
    return Fail(ErrorKind::kConfig, "another pipeline serves {} on {}", name, address_.ToString());
  return {};
}

Result<void> Listener::Offer(const std::string& name, std::shared_ptr<Destination> destination) {
  const std::scoped_lock lock(mutex_);
  if (!acceptor_.joinable()) {
    File listening = LEVADA_TRY(Socket::Listen(address_));
    acceptor_ = std::jthread(
        [this, listening = std::move(listening)](const std::stop_token& stop) { Accept(listening, stop); });
  }
  destinations_[name] = std::move(destination);
  changed_.notify_all();
  log::Info("serving the destination {} on {}", name, address_.ToString());
  return {};
}

void Listener::Withdraw(const std::string& name) {
  std::jthread ending;  // Is joined after the lock is released.
  const std::scoped_lock lock(mutex_);
  destinations_.erase(name);
  changed_.notify_all();
  if (destinations_.empty()) ending = std::move(acceptor_);
}

void Listener::Accept(const File& listening, const std::stop_token& stop) {
  const std::stop_callback wake(stop, [&] { ::shutdown(listening.descriptor(), SHUT_RD); });
  const DestinationFinder find = std::bind_front(&Listener::Find, this);
  std::list<Connection> connections;

  const auto admit = [&]() -> Result<void> {
    std::optional<Socket> socket = LEVADA_TRY(Socket::Accept(listening));
    if (!socket) return {};
    if (std::cmp_greater_equal(connections.size(), settings_.max_connections)) {
      return Fail(ErrorKind::kFailed,
                  "turning connections to {} away: it has {}, which is its max_connections", listening.path(),
                  connections.size());
    }
    std::list<Connection> added(1);
    added.front().thread = std::jthread(
        [&, &ended = added.front().ended, socket = *std::move(socket)](const std::stop_token& own) mutable {
          RunSession(socket, settings_, find, own);
          ended = true;
        });
    connections.splice(connections.end(), added);
    return {};
  };

  for (Clock::time_point quiet_until; !stop.stop_requested();) {
    WaitToRead(listening.descriptor(), -1, 1s);
    connections.remove_if([](const Connection& connection) { return connection.ended.load(); });
    const Result<void> admitted = Guarded(admit);
    if (admitted || stop.stop_requested()) continue;
    if (Clock::now() >= quiet_until) {
      log::Warn("{}", admitted.error().message());
      quiet_until = Clock::now() + 30s;
    }
    std::this_thread::sleep_for(1ms);  // With no descriptor to spare, the same connection is still waiting.
  }
}

std::shared_ptr<Destination> Listener::Find(const std::string& name, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Destination> destination;
  changed_.wait(lock, stop, [&] {
    const auto found = destinations_.find(name);
    if (found == destinations_.end()) return true;
    destination = found->second;
    return destination != nullptr;
  });
  return destination;
}

}  // namespace levada::canal
