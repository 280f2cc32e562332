#include "compat/kettle/kettle.h"

namespace levada::compat::kettle {

Translation Translate(const std::string& path, const Invocation& /*invocation*/, Problems& problems) {
  problems.Add({path}, Fail(ErrorKind::kConfig, "UNBUILT"));
  return {};
}

}  // namespace levada::compat::kettle
