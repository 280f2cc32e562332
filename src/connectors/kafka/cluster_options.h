#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "config/options.h"
#include "config/url.h"
#include "connectors/kafka/properties.h"

namespace levada::kafka {

/// How to reach a cluster.
struct Cluster {
  std::string address;  ///< For messages.
  Properties properties;
  std::chrono::milliseconds timeout{};  ///< For the answer to one request.
  std::stop_token stop;                 ///< Cuts short the waits for the brokers, within seconds.

  [[nodiscard]] int timeout_ms() const { return static_cast<int>(timeout.count()); }
};

inline constexpr std::string_view kDefaultCheckpointTopic = "levada-checkpoints";

/// A property that levada's promises rest on, and what to tell a user who sets it.
struct ReservedProperty {
  std::string_view name;
  std::string_view reason;
};

/// The options that say how to reach a cluster and log in to it.
class ClusterOptions {
 public:
  /// Judges the value that a user gives a property.
  using PropertyCheck = Result<void> (*)(std::string_view name, std::string_view value);

  /// Declares librdkafka's properties too, so it comes last. `reserved` must outlive `options`.
  void Declare(OptionSet& options, std::span<const ReservedProperty> reserved, PropertyCheck check = nullptr);

  /// The user's properties win over `defaults`.
  Result<Cluster> Make(const Url& url, const Properties& defaults) const;

 private:
  enum class Mechanism : std::uint8_t { kScramSha512, kScramSha256, kPlain };

  Result<Properties> TlsFiles() const;

  std::string user_;
  Secret password_;
  Mechanism mechanism_ = Mechanism::kScramSha512;
  bool tls_ = false;
  std::string tls_ca_;
  std::string tls_cert_;
  std::string tls_key_;
  std::chrono::milliseconds timeout_ = std::chrono::seconds(15);
  Properties properties_;
};

}  // namespace levada::kafka
