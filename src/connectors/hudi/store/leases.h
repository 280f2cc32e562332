#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "base/random_token.h"
#include "base/result.h"
#include "connectors/hudi/store/volume.h"

namespace levada::hudi {

/// One pipeline's locks in a store, which a thread renews. Between levadas nothing depends on their clocks
/// agreeing. docs/hudi-stores.md describes the files. Check is safe to call from many threads, and the rest
/// is for one at a time.
class Leases {
 public:
  /// `volume` must outlive this.
  Leases(const Volume& volume, std::chrono::milliseconds length) : volume_(volume), length_(length) {}

  // Both are false if another writer is alive and holds the lock. Finding that out may take its lease.
  Result<bool> TakePipeline(const std::string& path);
  Result<bool> TakeTable(const std::string& path);

  /// Fails unless no other writer can have taken any of the locks by now.
  Result<void> Check();

  /// Lets go of all, as far as the store can be reached.
  void Release();

 private:
  /// Since this machine started, with the time that it slept.
  using Moment = std::chrono::milliseconds;

  struct Held {
    std::string owner;
    std::chrono::milliseconds length{0};
    std::string tag;
    Moment renewed{0};  ///< When the request was made.

    /// Somewhat early, since clocks differ in pace.
    [[nodiscard]] Moment deadline() const { return renewed + (length * 9 / 10); }
  };

  Result<bool> Take(const std::string& path, Held held);
  Result<bool> Store(const std::string& path, Held& held, bool expired) const;
  Result<std::optional<std::string>> AwaitFree(const std::string& path) const;
  Result<bool> IsAbandoned(const std::string& path, const std::string& owner) const;

  // These two need the mutex.
  Result<bool> RenewOne();
  void FindDeadline();

  void Keep(const std::stop_token& stop);

  const Volume& volume_;
  const std::chrono::milliseconds length_;
  const std::string owner_ = "levada " + RandomToken();
  std::string pipeline_;  ///< The path of its lock.

  std::mutex mutex_;
  std::map<std::string, Held> held_;
  std::string lost_;  ///< The path of a lock that another has taken.
  std::atomic<Moment> deadline_{Moment(0)};
  std::jthread keeper_;
};

}  // namespace levada::hudi
