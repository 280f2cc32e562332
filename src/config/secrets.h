#pragma once

#include <string_view>

/// Telling secrets by their looks, where no declaration says which they are.
namespace levada {

/// Whether the option or property called `key` is a secret.
bool NamesSecret(std::string_view key);

/// The option whose value the option `key` reads from a file; `key` itself if it is no such option.
std::string_view WithoutFileSuffix(std::string_view key);

/// Whether `text` has a URL with a password, or one with an option that is a secret.
bool HasSecretInUrl(std::string_view text);

}  // namespace levada
