#pragma once

#include <memory>
#include <string>

#include "engine/transform.h"
#include "transforms/scope.h"
#include "transforms/spark/job.h"

namespace levada::transforms::spark {

/// A RoundTransform that runs `job` once for each table of `scope` that a round has rows of. `label` starts
/// its errors.
std::unique_ptr<Transform> MakeRoundQuery(Job job, Scope scope, std::string label);

}  // namespace levada::transforms::spark
