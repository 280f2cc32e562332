#include "connectors/hudi/table/replay.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/concatenate.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <cstring>
#include <ranges>

#include "connectors/hudi/format/fields.h"

namespace levada::hudi {
namespace {

constexpr std::size_t kRowsPerBatch = 16 << 10;

Result<void> RankInto(const RowMerits& merits, std::size_t row, Rank& rank) {
  if (merits.RankOf(row, rank)) return {};
  return Fail(ErrorKind::kConfig, "an ordering value is longer than the {} bytes that levada compares",
              kMostRankBytes);
}

bool Loses(const std::optional<Rank>& later, const std::optional<Rank>& earlier) {
  return later && earlier && IsBelow(*later, *earlier);
}

Result<ArrayPtr> Joined(const std::vector<Rows>& batches, ArrayPtr Rows::* column) {
  arrow::ArrayVector parts;
  for (const Rows& rows : batches) {
    if (!(rows.*column)) return nullptr;
    parts.push_back(rows.*column);
  }
  return FromArrow(arrow::Concatenate(parts));
}

}  // namespace

Result<void> Replay::Add(const LogRows& some) {
  const Rows& rows = some.rows;
  std::optional<RowMerits> merits;
  if (rows.values) merits.emplace(rule_, *rows.values);
  if (!some.absent.empty()) absent_.push_back(some.absent);

  std::vector<bool> kept(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Record record{KeyHash::Of(rows.keys->GetView(row))};
    if (!IsMine(record.hash)) continue;
    if (!rows.deleted.empty() && rows.deleted[row]) {
      if (!some.ranks.empty()) record.rank = some.ranks[row];
      record.yields_to_base = rule_.orders_deletions;
    } else {
      if (rule_.orders_logs && (some.absent.empty() || merits->Unranked(row) == nullptr)) {
        LEVADA_TRY(RankInto(*merits, row, record.rank.emplace()));
      }
      kept[row] = !is_committed_ || !merits->IsDeletion(row);
      if (kept[row]) record.row = added_rows_++;
      if (!some.absent.empty()) record.absent = static_cast<std::uint32_t>(absent_.size() - 1);
    }
    key_texts_.Add(rows.keys->GetView(row));
    records_.push_back(record);
  }
  if (rows.values) added_.push_back(LEVADA_TRY(rows.Filter(kept)));
  return {};
}

Result<void> Replay::Fold() {
  keys_ = key_texts_.Finish();
  if (!added_.empty()) {
    std::vector<BatchPtr> batches;
    batches.reserve(added_.size());
    for (const Rows& rows : added_) batches.push_back(rows.values);
    rows_ = {.values = LEVADA_TRY(Concatenate(batches)),
             .commit_times = LEVADA_TRY(Joined(added_, &Rows::commit_times)),
             .sequence_numbers = LEVADA_TRY(Joined(added_, &Rows::sequence_numbers))};
    added_.clear();
    for (const ArrayPtr& column : rows_.values->columns()) gaps_.push_back(rule_.GapsIn(*column));
  }
  for (std::uint32_t record = 0; record < records_.size(); ++record) {
    const auto [place, is_new] = places_.Insert(records_[record].hash);
    if (is_new) {
      const auto number = static_cast<std::uint32_t>(outcomes_.size());
      std::memcpy(place, &number, sizeof number);
      outcomes_.push_back({record});
    } else {
      Combine(outcomes_[Load<std::uint32_t>(place)], record);
    }
  }
  return {};
}

bool Replay::IsAbsent(std::uint32_t record, int column) const {
  return records_[record].absent != kNone && absent_[records_[record].absent][column];
}

bool Replay::IsGap(std::uint32_t record, int column) const {
  return IsAbsent(record, column) || (!gaps_[column].empty() && gaps_[column][records_[record].row]);
}

bool Replay::MayHaveGaps(const Outcome& outcome) const {
  return rule_.gaps != Gaps::kNone || records_[outcome.record].absent != kNone;
}

void Replay::Combine(Outcome& outcome, std::uint32_t later) const {
  const Record& old = records_[outcome.record];
  const Record& next = records_[later];
  const bool is_ordered = is_committed_ ? rule_.orders_logs : rule_.is_ordered;
  const bool loses = is_ordered && Loses(next.rank, old.rank);
  if (old.row == kNone || next.row == kNone) {
    // A deletion that no row outranks is not weakened by one that the base file's row might.
    if (old.row == kNone && next.row == kNone && !old.rank) return;
    // Before version 8, whatever follows a deletion in the logs takes its place.
    if (loses && (old.row != kNone || rule_.orders_deletions)) return;
    outcome = {.record = later, .follows_deletion = !is_committed_ && next.row != kNone};
  } else if (loses) {
    Fill(outcome, {later}, /*other_is_older=*/false);
  } else {
    Outcome leader{.record = later, .follows_deletion = outcome.follows_deletion};
    Fill(leader, outcome, /*other_is_older=*/true);
    outcome = std::move(leader);
  }
}

void Replay::Fill(Outcome& leader, const Outcome& other, bool other_is_older) const {
  if (!MayHaveGaps(leader)) return;
  const bool fills_gaps =
      (rule_.fills_logs || !is_committed_) && (other_is_older || rule_.gaps == Gaps::kNulls);
  for (int column = 0; column < std::ssize(gaps_); ++column) {
    const std::uint32_t part = PartOf(leader, column);
    if (!(fills_gaps ? IsGap(part, column) : IsAbsent(part, column)) ||
        IsAbsent(PartOf(other, column), column))
      continue;
    leader.parts.resize(gaps_.size(), leader.record);
    leader.parts[column] = PartOf(other, column);
  }
}

Result<void> Replay::Over(const Rows& older, const RowsVisitor& keep) {
  const RowMerits merits(rule_, *older.values);
  std::vector<bool> stays(older.size());
  std::vector<std::uint32_t> blended_rows;
  std::vector<std::uint32_t> blended;
  std::vector<bool> wins;
  for (std::uint32_t row = 0; row < older.size(); ++row) {
    const KeyHash hash = KeyHash::Of(older.keys->GetView(row));
    const char* place = places_.Find(hash);
    stays[row] = place == nullptr && IsMine(hash);
    if (place == nullptr) continue;
    Outcome& outcome = outcomes_[Load<std::uint32_t>(place)];
    if (outcome.follows_deletion) continue;

    const Record& record = records_[outcome.record];
    Rank rank{};
    if (rule_.is_ordered) LEVADA_TRY(RankInto(merits, row, rank));
    const bool loses = rule_.is_ordered && record.yields_to_base && Loses(record.rank, rank);
    const bool blends = record.row != kNone && (loses ? rule_.gaps == Gaps::kNulls : MayHaveGaps(outcome));
    stays[row] = loses && !blends;
    outcome.is_settled = outcome.is_settled || loses || blends;
    if (!blends) continue;
    blended_rows.push_back(row);
    blended.push_back(Load<std::uint32_t>(place));
    wins.push_back(!loses);
  }
  LEVADA_TRY(keep(LEVADA_TRY(older.Filter(stays))));
  return blended.empty() ? Result<void>() : keep(LEVADA_TRY(Blend(older, blended_rows, blended, wins)));
}

/// Each of the `rows` of `older` with its outcome, of which the one that wins gives all that it has.
Result<Rows> Replay::Blend(const Rows& older, const std::vector<std::uint32_t>& rows,
                           const std::vector<std::uint32_t>& outcomes, const std::vector<bool>& wins) const {
  Rows blend = LEVADA_TRY(RowsOf(outcomes));
  const BatchPtr beneath = LEVADA_TRY(Conform(LEVADA_TRY(Take(older.values, rows)), projection_.fields));
  const BatchPtr both = LEVADA_TRY(Concatenate({blend.values, beneath}));
  const auto count = static_cast<std::uint32_t>(rows.size());
  arrow::ArrayVector columns;
  std::vector<std::uint32_t> places(count);
  for (int column = 0; column < both->num_columns(); ++column) {
    const std::vector<bool> gaps_beneath = rule_.GapsIn(*beneath->column(column));
    for (std::uint32_t row = 0; row < count; ++row) {
      const bool takes_newer = wins[row] ? !IsGap(PartOf(outcomes_[outcomes[row]], column), column)
                                         : !gaps_beneath.empty() && gaps_beneath[row];
      places[row] = takes_newer ? row : count + row;
    }
    columns.push_back(LEVADA_TRY(Take(both->column(column), places)));
  }
  blend.values = arrow::RecordBatch::Make(projection_.fields, count, std::move(columns));
  return blend;
}

Result<Rows> Replay::RowsOf(std::span<const std::uint32_t> outcomes) const {
  std::vector<std::uint32_t> leaders;
  std::vector<std::uint32_t> places;
  for (const std::uint32_t outcome : outcomes) {
    leaders.push_back(outcomes_[outcome].record);
    places.push_back(records_[leaders.back()].row);
  }
  Rows rows{std::static_pointer_cast<arrow::StringArray>(LEVADA_TRY(Take(keys_, leaders)))};
  if (rows_.commit_times) rows.commit_times = LEVADA_TRY(Take(rows_.commit_times, places));
  if (rows_.sequence_numbers) rows.sequence_numbers = LEVADA_TRY(Take(rows_.sequence_numbers, places));
  arrow::ArrayVector columns;
  for (int column = 0; column < rows_.values->num_columns(); ++column) {
    for (const auto& [place, outcome] : std::views::zip(places, outcomes)) {
      place = records_[PartOf(outcomes_[outcome], column)].row;
    }
    columns.push_back(LEVADA_TRY(Take(rows_.values->column(column), places)));
  }
  rows.values = arrow::RecordBatch::Make(projection_.fields, std::ssize(places), std::move(columns));
  return rows;
}

Result<void> Replay::Finish(const RowsVisitor& keep, const RowsVisitor& drop) {
  TextColumn deleted;
  std::vector<std::uint32_t> winners;
  for (std::uint32_t number = 0; number < outcomes_.size(); ++number) {
    const Outcome& outcome = outcomes_[number];
    if (outcome.is_settled) continue;
    const bool is_deletion = records_[outcome.record].row == kNone;
    if (is_deletion || outcome.follows_deletion) deleted.Add(keys_->GetView(outcome.record));
    if (!is_deletion) winners.push_back(number);
  }
  if (const std::size_t count = deleted.size(); drop && count > 0) {
    LEVADA_TRY(drop({.keys = deleted.Finish(), .deleted = std::vector<bool>(count, true)}));
  }
  for (const auto some : winners | std::views::chunk(kRowsPerBatch))
    LEVADA_TRY(keep(LEVADA_TRY(RowsOf(some))));
  return {};
}

}  // namespace levada::hudi
