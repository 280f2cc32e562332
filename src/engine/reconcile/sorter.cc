#include "engine/reconcile/sorter.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace levada::reconcile {
namespace {

constexpr auto kComesLater = [](const auto& a, const auto& b) { return a->record().key > b->record().key; };

std::uint64_t PrefixOf(std::string_view key) {
  std::uint64_t prefix = 0;
  if (!key.empty()) std::memcpy(&prefix, key.data(), std::min(key.size(), sizeof prefix));
  return std::byteswap(prefix);
}

}  // namespace

Result<Merger> Merger::Open(std::span<const Spool> runs) {
  Merger merger;
  for (const Spool& run : runs) {
    auto reader = std::make_unique<Spool::Reader>(run);
    if (LEVADA_TRY(reader->Next())) merger.heap_.push_back(std::move(reader));
  }
  std::ranges::make_heap(merger.heap_, kComesLater);
  return merger;
}

Result<void> Merger::Advance() {
  std::ranges::pop_heap(heap_, kComesLater);
  if (LEVADA_TRY(heap_.back()->Next())) {
    std::ranges::push_heap(heap_, kComesLater);
  } else {
    heap_.pop_back();
  }
  return {};
}

Sorter::Sorter(const std::string& spill_directory, std::size_t memory)
    : buffer_bytes_(memory / 2),
      scratch_(std::make_shared<Scratch>(spill_directory, memory / 2)),
      rising_(scratch_) {}

Result<void> Sorter::Add(const Record& record) {
  if (record.key >= last_rising_key_) {
    last_rising_key_ = record.key;
    return rising_.Add(record);
  }
  entries_.push_back({PrefixOf(record.key), unsorted_.size()});
  record.AppendTo(unsorted_);
  return unsorted_.size() + (entries_.size() * sizeof(Entry)) < buffer_bytes_ ? Result<void>()
                                                                              : SortIntoRun();
}

Result<void> Sorter::SortIntoRun() {
  const auto at = [this](const Entry& entry) { return Record::At(unsorted_.data() + entry.offset); };
  std::ranges::sort(entries_, [&](const Entry& a, const Entry& b) {
    return a.prefix != b.prefix ? a.prefix < b.prefix : at(a).key < at(b).key;
  });
  Spool& run = runs_.emplace_back(scratch_);
  for (const Entry& entry : entries_) LEVADA_TRY(run.Add(at(entry)));
  entries_.clear();
  unsorted_.Truncate(0);
  return run.Seal();
}

Result<Merger> Sorter::Finish() {
  LEVADA_TRY(SortIntoRun());
  unsorted_ = {};
  entries_.shrink_to_fit();
  LEVADA_TRY(rising_.Seal());
  runs_.push_back(std::move(rising_));

  // A merger holds a block of each run, in a buffer that may be twice as large.
  const std::size_t most_runs = std::max<std::size_t>(2, buffer_bytes_ / (2 * scratch_->block_bytes()));
  std::size_t first = 0;
  for (; runs_.size() - first > most_runs; first += most_runs) {
    Spool merged(scratch_);
    Merger merger = LEVADA_TRY(Merger::Open(std::span(runs_).subspan(first, most_runs)));
    while (!merger.has_ended()) {
      LEVADA_TRY(merged.Add(merger.record()));
      LEVADA_TRY(merger.Advance());
    }
    LEVADA_TRY(merged.Seal());
    runs_.push_back(std::move(merged));
  }
  return Merger::Open(std::span(runs_).subspan(first));
}

}  // namespace levada::reconcile
