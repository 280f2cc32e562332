#include "cli/machine.h"

#include <dlfcn.h>
#include <sasl/sasl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "base/authorities.h"

namespace levada::cli {
namespace {

/// Where Debian, Red Hat, SUSE and Alpine keep them.
constexpr std::array kAuthorityFiles{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                     "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

void FindAuthorities() {
  const auto* const found =
      std::ranges::find_if(kAuthorityFiles, [](const char* path) { return ::access(path, R_OK) == 0; });
  if (found != kAuthorityFiles.end()) ::setenv(kAuthoritiesVariable, *found, 0);
}

/// Kafka's Kerberos login is one of them.
void FindSaslPlugins() {
  Dl_info library{};
  if (::dladdr(reinterpret_cast<void*>(&sasl_set_path), &library) == 0) return;
  std::string folder = std::filesystem::path(library.dli_fname).replace_filename("sasl2");
  sasl_set_path(SASL_PATH_TYPE_PLUGIN, folder.data());
}

/// For hdfs://. A JVM would take over the signals that stop a pipeline. And the small stack that it gives the
/// thread which waits for Hadoop's child processes cannot hold the thread-local storage of Arrow's libraries.
void AddJvmFlags() {
  const char* given = std::getenv("LIBHDFS_OPTS");
  const std::string flags = "-Xrs -Djdk.lang.processReaperUseDefaultStackSize=true ";
  ::setenv("LIBHDFS_OPTS", (flags + (given == nullptr ? "" : given)).c_str(), 1);
}

/// For S3. TLS, or without it the signature, covers the bytes already, and not every store knows the newer
/// checksums. Arrow has no option for this.
void SpareChecksums() {
  ::setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required", 0);
  ::setenv("AWS_RESPONSE_CHECKSUM_VALIDATION", "when_required", 0);
}

}  // namespace

void AdoptMachine() {
  FindAuthorities();
  FindSaslPlugins();
  AddJvmFlags();
  SpareChecksums();
}

}  // namespace levada::cli
