#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "engine/dead_letters.h"
#include "engine/group/records.h"
#include "engine/sink.h"

namespace levada::group {

/// Passes a pipeline's splits from one process to another, so that no two ever commit the same one.
///
/// A process first commits its claim and then looks for rival claims, so of any two, one sees the other. It
/// fences each rival by taking the rival's seat, and only then reads the positions. Nothing here trusts the
/// source's group, or a clock: a process that wakes from a pause may win a split back, but only from where
/// the last owner stopped.
///
/// Two that meet fence each other, and at least one then fails with kTransient. Safe to call from any thread.
class Seats {
 public:
  /// A seat and its share, with no rival left.
  struct Taken {
    std::unique_ptr<Sink> sink;
    SeatRecord record;  ///< Has each split of the share at its new epoch, but for those with no position.
    Checkpoint start;
  };

  /// Gives the positions of all splits, from those that the pipeline had.
  using Outset = std::function<Result<Checkpoint>(std::optional<Checkpoint> saved)>;

  /// `seating` must outlive this. `letters` are those of the pipeline.
  Seats(const Seating& seating, DeadLetterPolicy letters) : seating_(seating), letters_(std::move(letters)) {}

  /// The lineage of the group, if members may write.
  Result<std::optional<std::string>> FindOpen() const;

  /// Takes the pipeline from any process that runs it alone, and lets members write. Returns their lineage.
  Result<std::string> Open(const Outset& outset) const;

  /// `share` is not empty. Fails with kFailed if the group of `lineage` is no longer open.
  Result<Taken> Take(const std::string& lineage, const GroupShare& share, const std::stop_token& stop) const;

  /// For when Take has met a passing fault, which a paused rival may be the cause of.
  Result<void> DisconnectRivals(const std::string& lineage, const GroupShare& share) const;

  /// Takes the pipeline from any group, for `own`, which has just recovered `saved`. Returns the position,
  /// which `own` then holds.
  Result<Checkpoint> Close(Sink& own, Checkpoint saved) const;

  /// Two shares at one time have different seats, and a group that changes uses the same few again.
  static std::string SeatFor(const GroupShare& share);

  [[nodiscard]] DeadLetterPolicy LettersOf(const std::string& seat) const;

 private:
  /// Fences the seat's last owner and finishes its work.
  Result<std::optional<Checkpoint>> Enter(Sink& sink, const std::string& seat) const;
  /// Those that this machine still hides, of seats that other machines have entered since.
  Result<void> PublishLetters(const Census& census) const;
  Result<void> Evict(const std::string& seat) const;
  Result<Census> Count(const Mark& expected) const;
  Result<Census> EvictRivals(const std::string& lineage, const GroupShare& share,
                             const std::stop_token& stop) const;

  const Seating& seating_;
  const DeadLetterPolicy letters_;
};

}  // namespace levada::group
