#pragma once

#include <string>

#include "compat/translation.h"

namespace levada::compat::streamer {

/// The pipeline of a HoodieStreamer command line, or those of a HoodieMultiTableStreamer one. The
/// invocation's arguments are as TakeFlags gives them, and `path` is not used.
Translation Translate(const std::string& path, const Invocation& invocation, Problems& problems);

/// The error of a run, with a hint that names HoodieStreamer's flag in place of the pipeline's
/// `dead_letters`.
Error WithFlagInHint(Error error);

}  // namespace levada::compat::streamer
