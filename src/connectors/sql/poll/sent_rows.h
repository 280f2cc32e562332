#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/change_batch.h"

namespace levada::sql {

/// The rows that were sent and will be read again: the runs of a sequence's numbers, or else a hash of each
/// row. To forget one is to send it twice, never to lose it.
class SentRows {
 public:
  /// The most hashes, and runs, that Encode writes.
  static constexpr std::size_t kMostStored = 16'384;

  /// When a row that is read now will be read again.
  enum class Again : std::uint8_t { kNever, kInFullRounds, kInEveryRound };

  /// `memory` is the most bytes that it may take.
  explicit SentRows(std::size_t memory) : most_hashes_(std::max(memory / 32, kMostStored)) {}

  [[nodiscard]] std::string Encode() const;
  Result<void> Decode(std::string_view text);

  [[nodiscard]] std::size_t size() const {
    return older_.size() + newer_.size() + known_.size() + runs_.size();
  }
  [[nodiscard]] bool has_forgotten() const { return has_forgotten_; }

  /// A round forgets the hashes of the rows that it should have met and did not, so that a row that changes
  /// back to what it was is sent.
  void BeginRound(bool is_full);
  void EndRound();

  /// Which of `rows` were not sent before as `op`. `sequence` is the cursor's place, if it is one.
  std::vector<bool> Sift(const TableRows& rows, Op op, std::optional<std::size_t> sequence, Again again);

  /// A condition on the sequence `column` that leaves out its longest runs, so that only the gaps are read.
  [[nodiscard]] std::string Gaps(std::string_view column) const;

  /// Forgets the numbers that lie outside these.
  void KeepNumbers(std::int64_t first, std::int64_t last);

 private:
  /// Whether it was there already.
  bool AddNumber(std::int64_t number);
  bool TakeHash(std::uint64_t hash);

  std::size_t most_hashes_;
  bool has_forgotten_ = false;
  std::map<std::int64_t, std::int64_t> runs_;  ///< The first and last number of each.
  std::vector<std::uint64_t> older_;           ///< Of the rows that full rounds read.
  std::vector<std::uint64_t> newer_;           ///< Of those that all rounds read.

  // During a round, the hashes that it may meet, in order, and those that it has met. Rows with no key can be
  // equal, and each counts.
  std::vector<std::uint64_t> known_;
  std::vector<bool> met_;
};

}  // namespace levada::sql
