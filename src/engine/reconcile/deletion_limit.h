#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/result.h"

namespace levada::reconcile {

/// How much of a table one comparison may delete. A source that is empty, half restored or the wrong one
/// looks just like a source whose rows were deleted.
class DeletionLimit {
 public:
  /// Half of a table, or any ten rows that leave something of it.
  DeletionLimit() = default;

  /// A number of rows, or a share such as `80%`.
  static Result<DeletionLimit> Parse(std::string_view text);

  /// Fails unless `deleted` of the `kept` rows of `place` may go, when its source has `fed` rows.
  [[nodiscard]] Result<void> Check(std::string_view place, std::uint64_t deleted, std::uint64_t kept,
                                   std::uint64_t fed) const;

 private:
  std::optional<std::uint64_t> rows_;
  std::optional<double> percent_;
};

}  // namespace levada::reconcile
