#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "config/setting.h"

/// What every translator of another tool's configuration takes and gives.
namespace levada::compat {

/// What the command line adds to the file.
struct Invocation {
  bool once = false;
  bool print = false;  ///< Nothing will run, so this need not be the machine that the file is for.
  std::string agent;   ///< Which of a Flume file's agents to run. May be empty.
  std::vector<std::string> arguments;  ///< HoodieStreamer's flags, or Kettle's variables as NAME=VALUE.
  std::set<std::string> set_paths;     ///< The keys that flags will set, such as "source.tls_ca".
};

/// Fit for use only if the translator found no problem.
struct Translation {
  std::vector<Setting> pipelines;  ///< Each setting has the place of the line that it came from.
  std::vector<std::string> notes;  ///< What was ignored, and where the result will differ.

  /// Likely mistakes. They may explain a problem, so they are given even if there is one.
  std::vector<std::string> warnings;
};

Setting MakeMap(std::string key, Place place, std::vector<Setting> members = {});
Setting MakeList(std::string key, Place place, const std::vector<std::string>& items);

/// Pipelines' documents as a file that reads back the same. Each secret becomes a variable named after its
/// key, such as `${SOURCE_PASSWORD}`.
std::string ToYaml(std::span<const Setting> pipelines);

}  // namespace levada::compat
