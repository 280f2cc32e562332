#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/format/log_file.h"
#include "connectors/hudi/table/key_table.h"

namespace levada::hudi {

/// Merges records by a table's rule, in memory, as Hudi does: those of one key with each other, and then the
/// result with the row beneath them. Add, Fold, Over and Finish are called in that order.
class Replay {
 public:
  /// One of several equal parts of all keys.
  struct Share {
    std::uint64_t number = 0;
    std::uint64_t of = 1;
  };

  /// All rows have the columns of `projection`, among which are the rule's. Records that are not committed
  /// yet are the writer's own: it has marked the deletions, and each leaves nothing of the row for a later
  /// record.
  Replay(const MergeRule& rule, Projection projection, Share share, bool is_committed)
      : rule_(rule), projection_(std::move(projection)), share_(share), is_committed_(is_committed) {}

  [[nodiscard]] const MergeRule& rule() const { return rule_; }
  [[nodiscard]] const Projection& projection() const { return projection_; }

  /// Oldest first.
  Result<void> Add(const LogRows& some);
  Result<void> Fold();

  /// Gives those of the `older` rows that stay, and those that their records only change in part.
  Result<void> Over(const Rows& older, const RowsVisitor& keep);

  /// Gives the deletions that won, and then the other records that did.
  Result<void> Finish(const RowsVisitor& keep, const RowsVisitor& drop);

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  struct Record {
    KeyHash hash;
    std::optional<Rank> rank;      ///< Nothing if it wins whatever the other's.
    std::uint32_t row = kNone;     ///< Among `rows_`. kNone for a deletion.
    std::uint32_t absent = kNone;  ///< Its place in `absent_`, if it is partial.
    bool yields_to_base = true;    ///< Whether a row beneath it can outrank it.
  };

  /// What the records of one key come to.
  struct Outcome {
    std::uint32_t record = 0;  ///< The one that leads.
    std::vector<std::uint32_t>
        parts;  ///< For each column, the record that gives it. Empty if that gives all.
    bool follows_deletion = false;
    bool is_settled = false;  ///< Over has given all that there is to give.
  };

  [[nodiscard]] bool IsMine(KeyHash hash) const {
    return share_.of == 1 || hash.low % share_.of == share_.number;
  }
  [[nodiscard]] bool IsAbsent(std::uint32_t record, int column) const;
  [[nodiscard]] bool IsGap(std::uint32_t record, int column) const;
  [[nodiscard]] bool MayHaveGaps(const Outcome& outcome) const;
  static std::uint32_t PartOf(const Outcome& outcome, int column) {
    return outcome.parts.empty() ? outcome.record : outcome.parts[column];
  }

  void Combine(Outcome& outcome, std::uint32_t later) const;
  void Fill(Outcome& leader, const Outcome& other, bool other_is_older) const;
  Result<Rows> RowsOf(std::span<const std::uint32_t> outcomes) const;
  Result<Rows> Blend(const Rows& older, const std::vector<std::uint32_t>& rows,
                     const std::vector<std::uint32_t>& outcomes, const std::vector<bool>& wins) const;

  const MergeRule& rule_;
  Projection projection_;
  Share share_;
  bool is_committed_;

  std::vector<Record> records_;
  TextColumn key_texts_;
  std::vector<Rows> added_;
  std::uint32_t added_rows_ = 0;
  std::vector<std::vector<bool>> absent_;

  // From Fold on.
  std::shared_ptr<arrow::StringArray> keys_;  ///< By record.
  Rows rows_;                                 ///< Without keys.
  std::vector<std::vector<bool>> gaps_;       ///< By column, of `rows_`.
  std::vector<Outcome> outcomes_;
  KeyTable places_{sizeof(std::uint32_t)};  ///< In `outcomes_`.
};

}  // namespace levada::hudi
