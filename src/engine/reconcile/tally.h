#pragma once

#include <cstddef>
#include <cstdint>
#include <stop_token>
#include <string>
#include <string_view>

#include "engine/reconcile/differences.h"
#include "engine/reconcile/sorter.h"

namespace levada::reconcile {

enum class Side : std::uint8_t { kFed, kKept };

/// Sorts the rows of both sides by key, and judges each key.
class Tally {
 public:
  /// `differences` must outlive it. If the table `keeps_deleted`, no row of it is extra.
  Tally(Differences& differences, bool keeps_deleted, const std::string& spill_directory, std::size_t memory);

  Result<void> Add(Side side, std::string_view row);

  /// A fed row that is dealt with already. Only its key is kept, to see that no other row has it.
  Result<void> AddSettled(std::string_view row);

  /// Adds what it finds to the differences. False, and those are then of no use, if a settled row shares its
  /// key: what to do about that takes the row itself. Fails if two fed rows that are not settled do.
  Result<bool> Judge(const std::stop_token& stop);

 private:
  struct Group;

  Result<void> JudgeKey(const Group& group);
  Result<void> JudgeCopies(const Group& group);
  Result<void> AddExtra(const Group& group, std::uint64_t copies);

  Differences& differences_;
  const Yardstick& yardstick_;
  bool keeps_deleted_;
  Sorter sorter_;
  std::string key_;
  std::string value_;
};

}  // namespace levada::reconcile
