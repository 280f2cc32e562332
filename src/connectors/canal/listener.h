#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "connectors/canal/destination.h"
#include "connectors/canal/socket.h"

namespace levada::canal {

/// One port, which the destinations that name it share. Each connection gets a thread. Safe to call from any
/// thread.
class Listener : public std::enable_shared_from_this<Listener> {
 public:
  /// The listener for `address` in the configuration that this thread is reading, which now expects the
  /// destination `name`. It does not listen yet.
  static Result<std::shared_ptr<Listener>> For(const Address& address, const ListenerSettings& settings,
                                               const std::string& name);

  Listener(const Address& address, ListenerSettings settings)
      : address_(address), settings_(std::move(settings)) {}

  [[nodiscard]] const Address& address() const { return address_; }

  /// The listener that is to serve `name`, and expects it: this, or after a reload the one that has the port.
  Result<std::shared_ptr<Listener>> InService(const std::string& name);

  /// Serves an expected destination. The first opens the port; until the others come, their clients wait.
  Result<void> Offer(const std::string& name, std::shared_ptr<Destination> destination);

  /// Takes back a destination that was expected or offered. The last closes the port and its connections.
  void Withdraw(const std::string& name);

 private:
  Result<void> Expect(const std::string& name, const ListenerSettings& settings);
  void Accept(const File& listening, const std::stop_token& stop);
  std::shared_ptr<Destination> Find(const std::string& name, const std::stop_token& stop);

  const Address address_;
  const ListenerSettings settings_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::string, std::shared_ptr<Destination>> destinations_;  ///< Null while it is expected.
  std::jthread acceptor_;
};

}  // namespace levada::canal
