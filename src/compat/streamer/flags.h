#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "config/setting.h"

/// HoodieStreamer's own flags.
namespace levada::compat::streamer {

/// Takes them and their values out of `arguments`, and gives each as NAME=VALUE by its present name. A switch
/// has the value "true". No error quotes a value.
Result<std::vector<std::string>> TakeFlags(std::vector<std::string>& arguments);

/// What TakeFlags gave, as a map. --hoodie-conf may be in it more than once.
Setting FlagsAsMap(std::span<const std::string> taken);

/// Every spelling of each.
std::vector<std::string> FlagNames();

std::string FlagsHelp();

}  // namespace levada::compat::streamer
