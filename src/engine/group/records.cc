#include "engine/group/records.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "base/strings.h"
#include "engine/saved_position.h"

namespace levada::group {
namespace {

constexpr int kVersion = 1;
constexpr const char* kMarkSplit = "group";
constexpr const char* kClaimsSplit = "claims";
constexpr const char* kLettersSplit = "letters";
constexpr std::size_t kMostLettersMarks = 64;
constexpr auto kRoleNames = std::to_array<std::string_view>({"open", "closing", "seat"});

Error Damaged(std::string_view split) {
  return Fail(ErrorKind::kBadData, "the group's saved position is damaged at '{}'", split)
      .Hint("{}", kStartAfresh);
}

}  // namespace

Result<std::optional<Mark>> Mark::TakeFrom(Checkpoint& checkpoint) {
  const auto split = checkpoint.splits.extract(kMarkSplit);
  if (!split) return std::nullopt;
  const std::vector<std::string_view> words = SplitList(split.mapped(), ' ');
  if (const int version = words.empty() ? 0 : ParseNumber<int>(words[0]).value_or(0); version > kVersion) {
    return Fail(ErrorKind::kConfig,
                "the group's position has format {}, and this levada reads only format {}", version,
                kVersion);
  }
  if (words.size() != 3 || !std::ranges::contains(kRoleNames, words[1])) return Damaged(kMarkSplit);
  return Mark{static_cast<Role>(std::ranges::find(kRoleNames, words[1]) - kRoleNames.begin()),
              std::string(words[2])};
}

Checkpoint Mark::On(Checkpoint checkpoint) const {
  checkpoint.splits[kMarkSplit] =
      fmt::format("{} {} {}", kVersion, kRoleNames.at(std::to_underlying(role)), lineage);
  return checkpoint;
}

Result<std::optional<SeatRecord>> SeatRecord::From(Checkpoint checkpoint) {
  const std::optional<Mark> mark = LEVADA_TRY(Mark::TakeFrom(checkpoint));
  if (!mark) return std::nullopt;
  SeatRecord record{.lineage = mark->lineage, .blobs = std::move(checkpoint.blobs)};
  for (const auto& [split, text] : checkpoint.splits) {
    if (split == kLettersSplit) {
      record.letters = text;
      continue;
    }
    if (split == kClaimsSplit) {
      for (const std::string_view claim : SplitList(text, ',')) record.claims.emplace_back(claim);
      continue;
    }
    const std::size_t space = text.find(' ');
    const auto epoch = ParseNumber<std::uint64_t>(std::string_view(text).substr(0, space));
    if (!epoch || space == std::string::npos) return Damaged(split);
    record.holdings[split] = {*epoch, text.substr(space + 1)};
  }
  return record;
}

Checkpoint SeatRecord::ToCheckpoint() const {
  Checkpoint checkpoint{.blobs = blobs};
  for (const auto& [split, holding] : holdings)
    checkpoint.splits[split] = fmt::format("{} {}", holding.epoch, holding.position);
  if (!letters.empty()) checkpoint.splits[kLettersSplit] = letters;
  if (!claims.empty()) checkpoint.splits[kClaimsSplit] = fmt::to_string(fmt::join(claims, ","));
  return Mark{Mark::Role::kSeat, lineage}.On(std::move(checkpoint));
}

std::string SeatRecord::KeepLettersMark(std::string_view mark, Checkpoint& checkpoint) {
  std::string& kept = checkpoint.splits[kLettersSplit];
  std::vector<std::string_view> marks = SplitList(kept, ',');
  if (!mark.empty()) marks.insert(marks.begin(), mark);
  return kept = fmt::to_string(fmt::join(marks | std::views::take(kMostLettersMarks), ","));
}

Result<Census> Census::Take(const Seating& seating, Look look) {
  Seating::Checkpoints found = LEVADA_TRY(seating.PeekSeats(look));
  Census census;
  if (const auto own = found.extract(kOwnSeat)) census.own = LEVADA_TRY(std::move(own.mapped()));
  census.mark = LEVADA_TRY(Mark::TakeFrom(census.own));
  if (!census.mark) return census;
  for (auto& [seat, checkpoint] : found) {
    std::optional<SeatRecord> record = LEVADA_TRY(SeatRecord::From(LEVADA_TRY(std::move(checkpoint))));
    if (record && record->lineage == census.mark->lineage) census.seats[seat] = *std::move(record);
  }
  return census;
}

Holdings Census::Latest() const {
  Holdings latest;
  for (const auto& [split, position] : own.splits) latest[split].position = position;
  for (const SeatRecord& seat : seats | std::views::values) {
    for (const auto& [split, holding] : seat.holdings) {
      if (Holding& known = latest[split]; holding.epoch > known.epoch) known = holding;
    }
  }
  return latest;
}

Checkpoint Census::Whole() const {
  Checkpoint whole = own;
  for (const auto& [split, holding] : Latest()) whole.splits[split] = holding.position;
  // A blob is what a run has learned, such as the fields of records. That only grows, and what one of them
  // lacks is learned again.
  for (const SeatRecord& seat : seats | std::views::values) {
    for (const auto& [name, blob] : seat.blobs) {
      if (auto& known = whole.blobs[name]; !known || blob->bytes.size() > known->bytes.size()) known = blob;
    }
  }
  return whole;
}

}  // namespace levada::group
