#pragma once

#include <string>

#include "config/options.h"
#include "transforms/spark/syntax.h"

namespace levada::transforms::spark {

/// A user's Spark SQL, and the session that it runs in.
struct Job {
  /// Binds `query`, `file` and `time_zone`.
  void Declare(OptionSet& options);

  /// Called once the options are set. Reads any file into `text`, and parses that.
  Result<void> Prepare();

  std::string text;
  std::string file;
  std::string zone = "UTC";
  Script script;
};

}  // namespace levada::transforms::spark
