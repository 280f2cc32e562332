#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/checkpoint.h"

namespace levada {

/// The splits that one member reads, by their names in a checkpoint, in the source's order. No name has a
/// comma.
using GroupShare = std::vector<std::string>;

/// One process's place in a group, which it leaves when this is destroyed.
class Membership {
 public:
  /// The group waits for each of these to return.
  struct Listener {
    std::function<void(GroupShare share)> assigned;  ///< The share may be empty.
    /// Comes between any two assignments. If the share `is_lost`, the group has already given it to others.
    std::function<void(bool is_lost)> revoked;
  };

  virtual ~Membership() = default;

  /// Calls `listener`, on this thread, until a stop is requested or the membership fails for good.
  virtual Result<void> Serve(const Listener& listener, const std::stop_token& stop) = 0;

  /// Tells lag monitors of a commit. Never blocks. Safe to call from any thread.
  virtual void Show(const Checkpoint& committed) = 0;
};

/// The part of a source that deals its splits out among processes. It decides only who should read what; the
/// sink sees to it that no two do.
///
/// A group's `lineage` is text that its members have in common only if they have one pipeline in one sink.
class SourceGroup {
 public:
  virtual ~SourceGroup() = default;

  /// Where every split that there is now begins, given the position of the pipeline before it had a group.
  /// Fails if the source cannot go on from there.
  virtual Result<Checkpoint> Outset(const std::optional<Checkpoint>& saved) = 0;

  /// Fails with kFailed if a member that is not of `lineage` reads any of the splits. Before a group has a
  /// lineage, none is of it.
  virtual Result<void> CheckMembers(const std::optional<std::string>& lineage) = 0;

  /// How long a member that has died stays in the group.
  [[nodiscard]] virtual std::chrono::milliseconds session_timeout() const = 0;

  /// The result must not outlive this.
  virtual Result<std::unique_ptr<Membership>> Join(const std::string& lineage) = 0;

  /// Has the source read only `share`. A split that its checkpoint lacks is then read from its beginning.
  virtual void Confine(const GroupShare& share) = 0;
};

}  // namespace levada
