#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "config/options.h"
#include "config/url.h"
#include "connectors/kafka/properties.h"

namespace levada::kafka {

/// How to reach a cluster.
struct Cluster {
  std::string address;  ///< For messages.
  Properties properties;
  std::chrono::milliseconds timeout{};  ///< For the answer to one request.

  [[nodiscard]] int timeout_ms() const { return static_cast<int>(timeout.count()); }
};

/// The options that say how to reach a cluster and log in to it.
class ClusterOptions {
 public:
  void Declare(OptionSet& options);

  Result<Cluster> Make(const Url& url) const;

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
};

}  // namespace levada::kafka
