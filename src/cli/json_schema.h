#pragma once

#include <string>

/// JSON Schemas (draft 7) for editors, made from the options as they are declared. They know names and
/// shapes, and leave the rest to `levada validate`.
namespace levada::cli {

/// Of one document of a pipeline file.
std::string PipelineSchema();

/// Of one case of `levada test`.
std::string TestsSchema();

}  // namespace levada::cli
