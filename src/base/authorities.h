#pragma once

#include <cstdlib>
#include <string>

namespace levada {

/// Names the file of the certificate authorities that are trusted unless an option names others.
inline constexpr const char* kAuthoritiesVariable = "SSL_CERT_FILE";

/// That file, or empty. OpenSSL finds it by itself, but every user of libcurl must pass it on.
inline std::string AuthoritiesFile() {
  const char* path = std::getenv(kAuthoritiesVariable);
  return path == nullptr ? "" : path;
}

}  // namespace levada
