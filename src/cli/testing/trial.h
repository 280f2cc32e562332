#pragma once

#include <string>

#include "cli/testing/test_case.h"
#include "config/pipeline_spec.h"

namespace levada::cli::testing {

/// Takes the test's input through the pipeline's transforms, and tells in lines how what came of it differs
/// from what the test expects. Empty if it does not. An error is a fault of the test or of the pipeline.
Result<std::string> Try(const TestCase& test, const PipelineSpec& pipeline);

}  // namespace levada::cli::testing
