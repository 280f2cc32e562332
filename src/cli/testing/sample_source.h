#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "cli/testing/test_case.h"
#include "config/pipeline_spec.h"
#include "engine/source.h"

namespace levada::cli::testing {

/// A test's input, in the place of a pipeline's source.
struct Samples {
  std::unique_ptr<Source> source;  ///< Emits all of it, decoded as the real one would.
  std::function<std::size_t(std::uint64_t offset)> line_at;  ///< The input's line for an offset, from 1.
};

Result<Samples> MakeSamples(const TestCase& test, const PipelineSpec& pipeline);

}  // namespace levada::cli::testing
