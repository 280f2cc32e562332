#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "connectors/canal/client.h"

namespace levada::canal {

/// The clients of one pipeline. Find and Enrol are safe to call from any thread, between Open and
/// destruction; the rest belongs to the thread that serves.
class Destination {
 public:
  /// `run` must last until Close.
  Destination(DestinationSettings settings, const ServiceRun& run)
      : settings_(std::move(settings)), run_(run) {}

  /// On the very first start, waits for the source to say where that is. Then starts each known client's run.
  Result<void> Open();

  /// Saves cursors as they move. Returns when a stop is requested, or every client's run is done or has
  /// failed.
  Result<void> Watch();

  /// Ends all runs and connections, and saves the cursors.
  Result<void> Close();

  /// Null if that client has never subscribed.
  [[nodiscard]] std::shared_ptr<Client> Find(ClientId id) const;

  /// The client that is about to subscribe with `filter`, which is made if it is new.
  Result<std::shared_ptr<Client>> Enrol(ClientId id, const std::string& filter);

 private:
  using Clients = std::map<ClientId, std::shared_ptr<Client>>;

  Result<void> PinStart();
  Result<void> LoadClients();
  [[nodiscard]] Result<StateStore> OpenStore(ClientId id) const;
  [[nodiscard]] Clients Running() const;
  [[nodiscard]] Error Explain(ClientId id, Error failure) const;

  const DestinationSettings settings_;
  const ServiceRun& run_;
  std::optional<StateStore> store_;  ///< Holds `start_`, and keeps other processes out.
  Cursor start_;                     ///< Of a new client.

  mutable std::mutex mutex_;
  Clients clients_;
  /// Reads ahead under the usual id until some client subscribes, which also shows the source's faults.
  std::shared_ptr<Client> expected_;
  bool closed_ = false;
};

}  // namespace levada::canal
