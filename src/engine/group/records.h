#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/result.h"
#include "engine/group/seating.h"
#include "engine/group/source_group.h"
#include "model/checkpoint.h"

/// What a group keeps in its sink, all of it as checkpoints. docs/state.md describes the stored form.
namespace levada::group {

/// Says whose a checkpoint is. The pipeline's own has one for as long as seats hold later positions.
struct Mark {
  enum class Role : std::uint8_t {
    kOpen,     ///< The pipeline's own, while members may write.
    kClosing,  ///< The same, once a process has begun to take over from them all.
    kSeat,
  };

  /// Removes the mark from `checkpoint`. Nothing if it has none.
  static Result<std::optional<Mark>> TakeFrom(Checkpoint& checkpoint);
  [[nodiscard]] Checkpoint On(Checkpoint checkpoint) const;

  bool operator==(const Mark&) const = default;

  Role role = Role::kOpen;
  std::string lineage;  ///< Drawn when a group is founded. The seats of any other count for nothing.
};

/// A split's position as one of its owners left it. Each owner's epoch is above those of all before it.
struct Holding {
  std::uint64_t epoch = 0;
  std::string position;
};

using Holdings = std::map<std::string, Holding>;

struct SeatRecord {
  /// Nothing for a checkpoint that no member wrote.
  static Result<std::optional<SeatRecord>> From(Checkpoint checkpoint);
  [[nodiscard]] Checkpoint ToCheckpoint() const;

  /// Adds a commit's mark of dead letters to those that a seat's checkpoint keeps, and gives them all.
  static std::string KeepLettersMark(std::string_view mark, Checkpoint& checkpoint);

  std::string lineage;
  GroupShare claims;  ///< What the seat's member may write. Empty once it has left.
  Holdings holdings;  ///< Also those of earlier shares, until other seats are seen to have later ones.
  decltype(Checkpoint::blobs) blobs;
  std::string letters;  ///< The marks of earlier members, whose dead letters may wait on their machines.
};

/// All that a sink holds of a pipeline.
struct Census {
  static Result<Census> Take(const Seating& seating, Look look);

  /// Each split's holding of the highest epoch.
  [[nodiscard]] Holdings Latest() const;

  /// Where the pipeline stands, as a process with no group would have it.
  [[nodiscard]] Checkpoint Whole() const;

  std::optional<Mark> mark;
  Checkpoint own;                           ///< Less its mark.
  std::map<std::string, SeatRecord> seats;  ///< Those of the mark's lineage.
};

}  // namespace levada::group
