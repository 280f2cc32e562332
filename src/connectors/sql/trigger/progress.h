#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "connectors/sql/trigger/design.h"
#include "model/checkpoint.h"

namespace levada::sql::trigger {

/// How far the capture of one table has come.
struct Progress {
  enum class Phase : std::uint8_t {
    kNew,
    kStale,  ///< The sink has rows of it, and changes were missed.
    kCopying,
    kFollowing,
  };

  /// Takes `now` as the marks, and says whether the triggers have missed nothing since the last.
  bool Remark(std::span<const Mark> now);

  Phase phase = Phase::kNew;
  std::string log;                  ///< Its name. Empty if there is none.
  std::int64_t batch = 0;           ///< The last that was delivered.
  std::vector<std::string> marks;   ///< Their hashes, in order.
  std::vector<std::string> copied;  ///< While it is copied, the last key so far.
};

/// The rows of an adopted log that were delivered and are not marked yet.
struct InFlight {
  struct Row {
    std::uint64_t hash = 0;   ///< Of what was delivered for it.
    std::int64_t parcel = 0;  ///< The number of the one that took it.
  };

  std::map<std::string, Row> rows;  ///< By id, as text.
  std::int64_t parcels = 0;
};

/// All that a checkpoint holds. Cheap to copy.
struct Position {
  static Result<Position> Read(const Checkpoint& checkpoint);
  [[nodiscard]] Checkpoint ToCheckpoint(std::string scheme) const;

  std::map<TableName, std::shared_ptr<const Progress>> tables;
  std::shared_ptr<const InFlight> in_flight;  ///< Null unless a log is adopted.
};

}  // namespace levada::sql::trigger
