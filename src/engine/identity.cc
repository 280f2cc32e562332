#include "engine/identity.h"

#include <unistd.h>

#include <array>
#include <cctype>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "base/log.h"

namespace levada {
namespace {

constexpr std::size_t kMaxReadableLength = 80;
constexpr std::size_t kShortHashDigits = 16;

bool IsLocalPath(const Url& url) { return !url.has_authority && !url.path.empty(); }

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string HostName() {
  if (std::string chosen = Variable("LEVADA_HOST_NAME"); !chosen.empty()) return chosen;
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

/// The hash of the definition, and the name of the file.
std::pair<std::string_view, std::string_view> PartsOfSignature(std::string_view signature) {
  const std::size_t blank = signature.find(' ');
  return {signature.substr(0, blank), signature.substr(blank + 1)};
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

std::shared_ptr<const Blob> SignatureOf(const std::string& path, std::string definition) {
  return Blob::Make(Blob::Make(std::move(definition))->hash + " " +
                    std::filesystem::path(path).filename().string());
}

Result<void> CheckSignature(const Blob& own, const Checkpoint& saved) {
  const auto found = saved.blobs.find(kSignatureBlob);
  if (found == saved.blobs.end()) return {};
  const auto [own_hash, own_file] = PartsOfSignature(own.bytes);
  const auto [hash, file] = PartsOfSignature(found->second->bytes);
  if (hash == own_hash) return {};
  if (file != own_file) {
    return Fail(ErrorKind::kConfig, "{} would share its position with another pipeline, that of {}", own_file,
                file)
        .Hint("give each its own pipeline.name; or if they are one pipeline, run it once as {}", file);
  }
  log::Warn(
      "going on from the position of a {} that said something else; if that is another pipeline, each will "
      "miss changes until it has its own pipeline.name",
      file);
  return {};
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
