#include "engine/progress/copy_list.h"

#include <algorithm>
#include <vector>

#include "engine/progress/bounds.h"

namespace levada::progress {

void CopyList::WillCopy(const TableName& table, std::optional<std::uint64_t> rows_left) {
  std::erase_if(endings_, [&](const auto& ending) { return ending.second == table; });
  Copy& copy = copies_[table];
  copy.is_interrupted = false;
  copy.shown.table = Cut(format_as(table), kShortText);
  if (rows_left) copy.shown.expected = copy.shown.rows + *rows_left;
}

void CopyList::EndsAfter(const TableName& table, std::uint64_t parcels) {
  if (copies_.contains(table)) endings_.emplace_back(parcels, table);
}

void CopyList::Count(const TableName& table, std::uint64_t rows, Time emitted) {
  const auto copy = copies_.find(table);
  if (copy == copies_.end() || copy->second.is_interrupted) return;
  ProgressReport::TableCopy& shown = copy->second.shown;
  shown.began = shown.began.value_or(emitted);
  shown.rows += rows;
  totals_.copy_totals.rows += rows;
}

void CopyList::Delivered(std::uint64_t parcels, Time now) {
  for (; !endings_.empty() && endings_.front().first <= parcels; endings_.pop_front()) {
    const auto ended = copies_.extract(endings_.front().second);
    if (!ended) continue;
    ProgressReport::TableCopy& shown = ended.mapped().shown;
    shown.began = shown.began.value_or(now);
    shown.ended = now;
    ++totals_.copy_totals.tables_copied;
    Remember(totals_.copies, std::move(shown));
  }
}

void CopyList::Interrupt() {
  endings_.clear();
  for (auto& [table, copy] : copies_) copy.is_interrupted = true;
}

void CopyList::AddTo(ProgressReport& report, bool with_interrupted) const {
  std::vector<ProgressReport::TableCopy> waiting;
  for (const auto& [table, copy] : copies_) {
    if (copy.is_interrupted && !with_interrupted) continue;
    const ProgressReport::TableCopy& shown = copy.shown;
    ++report.copy_totals.tables_left;
    report.copy_totals.rows_left += std::max(shown.expected.value_or(0), shown.rows) - shown.rows;
    if (shown.began && report.copies.size() < 3 * kMostListed) report.copies.push_back(shown);
    if (!shown.began && waiting.size() < kMostListed) waiting.push_back(shown);
  }
  if (report.copies.size() < 3 * kMostListed) report.copies.append_range(std::move(waiting));
}

}  // namespace levada::progress
