#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/pipeline.h"

namespace levada {

/// What a user wants of a pipeline's position. With neither, that it be forgotten.
struct ResetWish {
  std::optional<std::string> position;
  std::vector<std::string> tables;  ///< To be copied again.
};

/// A change of one pipeline's position.
struct ResetPlan {
  std::optional<Checkpoint> from;  ///< Nothing if the source could go on from none.
  std::optional<Error> unfit;      ///< Why what is saved instead is of no use.
  std::optional<Checkpoint> to;    ///< Nothing to start afresh.

  [[nodiscard]] bool changes_nothing() const;
};

/// What Reset would do now. Changes nothing, and disturbs no owner.
Result<ResetPlan> PlanReset(const Pipeline& pipeline, const ResetWish& wish);

/// Takes the pipeline over as a run does, so that its owner refuses this or is fenced, and commits the new
/// position. The dead letters stay. Returns `plan`, made anew if the owner has moved on since.
Result<ResetPlan> Reset(const Pipeline& pipeline, const ResetWish& wish, ResetPlan plan);

}  // namespace levada
