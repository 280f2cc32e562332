#include "compat/kettle/password.h"

#include <algorithm>

#include "base/strings.h"

namespace levada::compat::kettle {
namespace {

/// Numbers here are strings of bytes, the lowest first.
void MultiplyAdd(std::string& number, unsigned factor, unsigned carry) {
  for (char& byte : number) {
    carry += factor * static_cast<unsigned char>(byte);
    byte = static_cast<char>(carry);
    carry >>= 8;
  }
}

}  // namespace

Result<std::string> RevealPassword(std::string_view saved, std::string_view seed) {
  if (saved.starts_with("AES ") || saved.starts_with("AES2 ")) {
    return Fail(ErrorKind::kConfig, "its password is encrypted by a plugin")
        .Hint("put a variable in its place, such as ${{DB_PASSWORD}}");
  }
  constexpr std::string_view kPrefix = "Encrypted ";
  if (TrimSpace(saved) == TrimSpace(kPrefix)) return std::string();
  if (!saved.starts_with(kPrefix)) return std::string(saved);

  std::string_view digits = TrimSpace(saved.substr(kPrefix.size()));
  const bool is_negative = digits.starts_with('-');
  digits.remove_prefix(is_negative ? 1 : 0);
  const auto bytes = FromHex(std::string(digits.size() % 2, '0').append(digits));
  if (!bytes) return Fail(ErrorKind::kConfig, "its encrypted password is damaged");

  std::string number(bytes->rbegin(), bytes->rend());
  number.resize(number.size() + seed.size());
  if (is_negative) {
    for (char& byte : number) byte = static_cast<char>(~byte);
    MultiplyAdd(number, 1, 1);
  }
  std::string mask(number.size(), '\0');
  for (const char digit : seed) MultiplyAdd(mask, 10, digit - '0');
  std::ranges::transform(number, mask, number.begin(),
                         [](char a, char b) { return static_cast<char>(a ^ b); });
  number.erase(number.find_last_not_of(is_negative ? '\xFF' : '\0') + 1);
  return std::string(number.rbegin(), number.rend());
}

}  // namespace levada::compat::kettle
