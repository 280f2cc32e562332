#pragma once

#include <memory>
#include <span>

#include "base/result.h"
#include "model/change_batch.h"

namespace levada {

/// A pure function of a batch.
class Transform {
 public:
  virtual ~Transform() = default;

  /// Runs on many batches at once and in any order. Its result must not depend on where batches end.
  virtual Result<ChangeBatch> Apply(ChangeBatch batch) const = 0;

  /// Tells it, before the first batch, of the transforms that follow it. They last as long as it does.
  virtual void Precede(std::span<const std::unique_ptr<Transform>> /*later*/) {}

  /// Whether it keeps values from the sink that are secret. The dead letters then hold no record's bytes.
  [[nodiscard]] virtual bool masks() const { return false; }
};

}  // namespace levada
