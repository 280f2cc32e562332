#pragma once

#include <optional>
#include <string>

#include "connectors/hudi/format/metadata.h"

namespace levada::hudi {

/// What a commit says of where HoodieStreamer stands, or would.
struct StreamerMark {
  /// Nothing if the commit says none of it.
  static std::optional<StreamerMark> In(const Extra& extra);
  void AddTo(Extra& extra) const;

  std::optional<std::string> checkpoint;
  std::string reset;   ///< The `--checkpoint` of its run.
  std::string ignore;  ///< The `--ignore-checkpoint` of its run.
  std::string
      maker;  ///< The way to the journal of the pipeline whose checkpoint it is. Empty if it is no levada's.
  bool is_v2 = false;  ///< Which of Hudi's two sets of keys it is under.

  bool operator==(const StreamerMark&) const = default;
};

}  // namespace levada::hudi
