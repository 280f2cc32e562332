#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "model/checkpoint.h"

namespace levada {
class Sink;
}

namespace levada::group {

/// The seat that holds the checkpoint of the pipeline itself, as it does when there is no group.
inline constexpr const char* kOwnSeat = "";

enum class Look : std::uint8_t {
  kExact,   ///< Sees every commit that ended before it began. May undo a commit of the pipeline that hangs.
  kGentle,  ///< Disturbs no one, and so may miss what follows such a commit.
};

/// What a sink also is if the members of a group can write to it side by side. Each does so from a seat,
/// which is to one member what the sink is to a process that runs alone: a checkpoint and a fence. Safe to
/// call from any thread, and needs no Recover.
class Seating {
 public:
  /// By seat. Only a damaged checkpoint is an error here.
  using Checkpoints = std::map<std::string, Result<Checkpoint>>;

  virtual ~Seating() = default;

  /// A sink for the same destination with the checkpoint and the fence of `seat`, which is a safe file name
  /// with no dot, or kOwnSeat. Its Recover takes the seat even from a process that is paused, and losing the
  /// seat is a kTransient error. It must not outlive this.
  [[nodiscard]] virtual std::unique_ptr<Sink> SinkAt(const std::string& seat) const = 0;

  /// What Recover would return in each seat that has a checkpoint, kOwnSeat among them. The seats need not be
  /// read at one instant. Creates nothing.
  [[nodiscard]] virtual Result<Checkpoints> PeekSeats(Look look) const = 0;

  /// Ends what the seat's owner has under way, and finishes none of its work. For a destination where a
  /// paused owner can hold up the Recover of another seat.
  [[nodiscard]] virtual Result<void> Disconnect(const std::string& /*seat*/) const { return {}; }

  /// For PeekSeats. Fails as `read` has, unless it found the checkpoint damaged.
  static Result<void> Add(const std::string& seat, Result<std::optional<Checkpoint>> read,
                          Checkpoints& found);
};

}  // namespace levada::group
