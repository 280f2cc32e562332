#include "config/secrets.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/strings.h"
#include "config/spelling.h"

namespace levada {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr auto kSecretEndings = std::to_array<std::string_view>(
    {"password", "passphrase", "secret", "secret_key", "token", ".pem", "authorization"});

}  // namespace

bool NamesSecret(std::string_view key) {
  const std::string name = AsciiLower(key);
  return (name.starts_with("sasl.") && name.ends_with("config")) ||
         std::ranges::any_of(kSecretEndings, [&](std::string_view ending) { return name.ends_with(ending); });
}

std::string_view WithoutFileSuffix(std::string_view key) {
  constexpr std::string_view kSuffix = "_file";
  if (key.ends_with(kSuffix)) key.remove_suffix(kSuffix.size());
  return key;
}

bool HasSecretInUrl(std::string_view text) {
  for (std::size_t at = text.find("://"); at != kNowhere; at = text.find("://", at + 1)) {
    const std::string_view rest = text.substr(at + 3);
    const std::string_view url = rest.substr(0, rest.find_first_of(" \n"));
    if (url.contains('@') && url.find(':') < url.rfind('@')) return true;
  }
  for (std::size_t at = text.find_first_of("?&"); at != kNowhere; at = text.find_first_of("?&", at + 1)) {
    const std::string_view key = LeadingName(text.substr(at + 1));
    if (NamesSecret(key) && text.substr(at + 1 + key.size()).starts_with('=')) return true;
  }
  return false;
}

}  // namespace levada
