#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compat/streamer/job.h"

namespace levada::compat::streamer {

/// One item of a pipeline's `transforms`. Its rows have no key of their own: the sink's option says which.
Setting MakeTransform(std::string name, Options options);

std::vector<Setting> TranslateTransformers(Job& job);

/// The options of a Spark SQL query that is `text`, or else in `file`.
Options QueryOptions(Job& job, const Setting* text, const Setting* file);

}  // namespace levada::compat::streamer
