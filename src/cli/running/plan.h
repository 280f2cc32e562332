#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/assembly.h"
#include "config/setting.h"

namespace levada::cli {

/// A job that has yet to run, with what tells it from an earlier one of its name.
struct Plan {
  Job job;
  std::string fingerprint;
};

/// For each pipeline, a hash of its settings and of the local files that they name: secrets, certificates,
/// schemas, SQL and the programs of transforms. Comments and places do not count, nor do the files that it
/// reads or writes as data.
std::vector<std::string> FingerprintsOf(std::span<const Setting> documents);

std::vector<Plan> MakePlans(std::vector<Job> jobs, std::span<const std::string> fingerprints);

}  // namespace levada::cli
