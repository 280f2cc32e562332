#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "connectors/tail/roster.h"

namespace levada::tail {

/// The directories that rotation has moved logs to, and those that it may have moved the lost and once empty
/// ones to, as logrotate's `olddir` does, and those behind the links that lost ones were read through. Each
/// comes with the directory of such a log. None of them is in `listed`.
std::map<std::string, std::string> FindOldDirectories(Roster& roster,
                                                      const std::set<std::string, std::less<>>& listed);

}  // namespace levada::tail
