#include "engine/identity.h"

#include <unistd.h>

#include <array>
#include <cctype>
#include <climits>
#include <cstdlib>
#include <filesystem>

#include "model/checkpoint.h"

namespace levada {
namespace {

constexpr std::size_t kMaxReadableLength = 80;
constexpr std::size_t kShortHashDigits = 16;

bool IsLocalPath(const Url& url) { return !url.has_authority && !url.path.empty(); }

std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

std::string EndpointId(Url url) {
  if (url.scheme == "exec") {
    // The rest of a command may hold a password.
    url.path = url.path.substr(0, url.path.find_first_of(" \t=")) + " " +
               Blob::Make(url.path)->hash.substr(0, kShortHashDigits);
  } else if (IsLocalPath(url)) {
    url.path = std::filesystem::absolute(url.path).lexically_normal();
  }
  return url.Identity();
}

std::string PipelineId(std::string_view name, const Url& source, const Url& sink) {
  const std::string id = name.empty() ? EndpointId(source) + " to " + EndpointId(sink) : std::string(name);
  return IsLocalPath(source) ? id + " on " + HostName() : id;
}

std::string DirectoryNameFor(std::string_view id) {
  std::string readable;
  for (const char c : id) {
    const auto byte = static_cast<unsigned char>(c);
    const bool continues_character = (byte & 0xC0) == 0x80;
    if (readable.size() >= kMaxReadableLength + (continues_character ? 3 : 0)) break;
    if (std::isalnum(byte) != 0 || c == '_' || byte >= 0x80) {
      readable += c;
    } else if (!readable.empty() && !readable.ends_with('-')) {
      readable += '-';
    }
  }
  if (readable == id) return readable;
  if (!readable.empty() && !readable.ends_with('-')) readable += '-';
  return readable + Blob::Make(std::string(id))->hash.substr(0, kShortHashDigits);
}

std::string DefaultStateHome() {
  const std::string home = Variable("XDG_STATE_HOME");
  return (home.empty() ? Variable("HOME") + "/.local/state" : home) + "/levada";
}

}  // namespace levada
