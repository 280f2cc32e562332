#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace levada::compat::kettle {

/// The decimal number with which Kettle and Hop hide passwords, unless they are given another.
inline constexpr std::string_view kUsualSeed = "0933910847463829827159347601486730416058";

/// What follows "Encrypted " is the password's bytes, as one signed number, XORed with `seed` and written in
/// hexadecimal. Any other text is the password itself.
Result<std::string> RevealPassword(std::string_view saved, std::string_view seed);

}  // namespace levada::compat::kettle
