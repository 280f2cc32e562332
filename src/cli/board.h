#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace levada {
class Progress;
}

namespace levada::cli {

/// What those who watch a pipeline know of it. Holds no secret.
struct Watched {
  std::string name;    ///< Unique in the process.
  std::string source;  ///< Its URL, less the user and the options.
  std::vector<std::string> transforms;
  std::string sink;
  std::shared_ptr<Progress> progress;
};

/// The pipelines of the process as they are now, which a reload may change. Safe from any thread.
using Board = std::function<std::vector<Watched>()>;

}  // namespace levada::cli
