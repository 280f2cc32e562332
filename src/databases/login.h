#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "config/options.h"
#include "config/url.h"

namespace levada::sql {

/// How to be let in by a database server of any kind.
struct Login {
  enum class Tls : std::uint8_t { kAuto, kOff, kOn, kVerifyCa };

  void Declare(OptionSet& options);

  /// Checks the options, and takes from `url` what they leave out. The timeout becomes whole seconds.
  [[nodiscard]] Result<Login> With(const Url& url) const;

  std::string user;
  Secret password;
  std::string socket;
  Tls tls = Tls::kAuto;
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
};

/// The database that the path of a server's URL names. Empty if it names none.
std::string DatabaseOf(const Url& url);

}  // namespace levada::sql
