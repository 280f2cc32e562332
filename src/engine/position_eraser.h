#pragma once

#include "base/result.h"

namespace levada {

/// What a sink also is if `levada reset` can rid it of a position that Sink::Recover finds damaged.
class PositionEraser {
 public:
  virtual ~PositionEraser() = default;

  /// Takes the pipeline over as Recover does, and removes its position without reading it. Recover follows.
  virtual Result<void> ErasePosition() = 0;
};

}  // namespace levada
