#pragma once

#include <chrono>
#include <string_view>

#include "base/result.h"

namespace levada::mysql {

struct RawEvent {
  std::string_view bytes;       ///< One whole event, unchecked. Empty if there is none yet.
  std::string_view opens_file;  ///< The name of the file that it starts, if the events themselves do not say.
};

/// Binlog events in order, from a server or from files.
class EventFeed {
 public:
  virtual ~EventFeed() = default;

  /// Waits until Next has something to read, which it reports, or until `timeout` passes or the descriptor
  /// `wake` becomes readable. A `wake` of -1 is none.
  virtual Result<bool> Wait(std::chrono::microseconds timeout, int wake) = 0;

  /// The next event, valid until the next call. May block for one that is on its way.
  virtual Result<RawEvent> Next() = 0;
};

}  // namespace levada::mysql
