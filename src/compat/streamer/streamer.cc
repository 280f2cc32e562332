#include "compat/streamer/streamer.h"

namespace levada::compat::streamer {

Translation Translate(const std::string& path, const Invocation& /*invocation*/, Problems& problems) {
  problems.Add({path}, Fail(ErrorKind::kConfig, "UNBUILT"));
  return {};
}

}  // namespace levada::compat::streamer
