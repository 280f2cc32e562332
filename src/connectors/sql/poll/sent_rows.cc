#include "connectors/sql/poll/sent_rows.h"

#include <xxhash.h>

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include "base/strings.h"
#include "databases/dialect.h"
#include "model/column_view.h"

namespace levada::sql {
namespace {

/// Each value is hashed with the hash of those before it, so no two rows are alike by where their values end.
std::vector<std::uint64_t> HashesOf(const TableRows& rows, Op op) {
  std::vector<std::uint64_t> hashes(rows.size(), op == Op::kDelete ? 1 : 0);
  for (std::size_t column = 0; column < rows.schema->columns.size(); ++column) {
    const ColumnView view = ColumnView::Of(rows, column);
    const std::size_t width = FixedWidth(rows.schema->columns[column]);
    for (std::size_t image = 0; image < hashes.size(); ++image) {
      std::uint64_t& hash = hashes[image];
      if (view.HasValue(image)) {
        const std::string_view value =
            width == 0 ? view.BytesAt(image) : std::string_view(view.values + (image * width), width);
        hash = XXH3_64bits_withSeed(value.data(), value.size(), hash);
      } else {
        const Note note = view.NoteAt(image);
        hash = XXH3_64bits_withSeed(&note, sizeof note, ~hash);
      }
    }
  }
  return hashes;
}

}  // namespace

std::string SentRows::Encode() const {
  std::string text;
  const auto out = std::back_inserter(text);
  for (const auto& [first, last] : runs_ | std::views::take(kMostStored))
    fmt::format_to(out, "{}:{} ", first, last);
  std::vector<std::uint64_t> hashes(std::from_range, newer_ | std::views::take(kMostStored));
  hashes.append_range(older_ | std::views::take(kMostStored - hashes.size()));
  std::ranges::sort(hashes);  // So that the text changes only if the rows do.
  for (const std::uint64_t hash : hashes) fmt::format_to(out, "{} ", hash);
  return std::string(TrimSpace(text));
}

Result<void> SentRows::Decode(std::string_view text) {
  for (const std::string_view item : SplitList(text, ' ')) {
    const std::size_t colon = item.find(':');
    const auto first = ParseNumber<std::int64_t>(item.substr(0, colon));
    const auto last = ParseNumber<std::int64_t>(item.substr(colon + 1));
    if (const auto hash = ParseNumber<std::uint64_t>(item)) {
      older_.push_back(*hash);
    } else if (first && last && *first <= *last) {
      runs_.emplace(*first, *last);
    } else {
      return Fail(ErrorKind::kBadData, "its list of the rows that were sent is damaged");
    }
  }
  return {};
}

void SentRows::BeginRound(bool is_full) {
  known_ = std::exchange(newer_, {});
  if (is_full) {
    known_.append_range(std::exchange(older_, {}));
    has_forgotten_ = false;
  }
  std::ranges::sort(known_);
  met_.assign(known_.size(), false);
}

void SentRows::EndRound() { known_ = std::vector<std::uint64_t>(); }

std::vector<bool> SentRows::Sift(const TableRows& rows, Op op, std::optional<std::size_t> sequence,
                                 Again again) {
  const std::vector<std::uint64_t> hashes = HashesOf(rows, op);
  std::vector<std::uint64_t>& kept = again == Again::kInFullRounds ? older_ : newer_;
  std::vector<bool> is_new(hashes.size());
  for (std::size_t image = 0; image < hashes.size(); ++image) {
    // Integers read the same in every engine.
    const auto text = sequence ? ValueText(Engine::kSqlite, rows, image, *sequence) : std::nullopt;
    if (const auto number = text.and_then(ParseNumber<std::int64_t>)) {
      is_new[image] = !AddNumber(*number);
      continue;
    }
    is_new[image] = !TakeHash(hashes[image]);
    if (again == Again::kNever) continue;
    if (kept.size() < most_hashes_) {
      kept.push_back(hashes[image]);
    } else {
      has_forgotten_ = true;
    }
  }
  return is_new;
}

std::string SentRows::Gaps(std::string_view column) const {
  constexpr std::size_t kMostSkipped = 32;
  using Run = std::pair<std::int64_t, std::int64_t>;
  const auto length = [](const auto& run) {
    return static_cast<std::uint64_t>(run.second) - static_cast<std::uint64_t>(run.first);
  };
  if (runs_.empty()) return "TRUE";
  std::vector<Run> longest(std::min(runs_.size(), kMostSkipped));
  std::ranges::partial_sort_copy(runs_, longest, std::ranges::greater(), length, length);
  std::ranges::sort(longest);
  std::string gaps = "((";
  for (const auto& [first, last] : longest)
    gaps += fmt::format("{0} < {1}) OR ({0} > {2} AND ", column, first, last);
  return gaps + "TRUE))";
}

void SentRows::KeepNumbers(std::int64_t first, std::int64_t last) {
  std::erase_if(runs_, [&](const auto& run) { return run.second < first || run.first > last; });
  if (!runs_.empty()) runs_.rbegin()->second = std::min(runs_.rbegin()->second, last);
}

bool SentRows::AddNumber(std::int64_t number) {
  auto next = runs_.upper_bound(number);
  auto run = next == runs_.begin() ? runs_.end() : std::prev(next);
  if (run != runs_.end() && run->second >= number) return true;
  if (run == runs_.end() || run->second != number - 1) {
    if (runs_.size() >= most_hashes_ / 2) {
      has_forgotten_ = true;
      return false;
    }
    run = runs_.emplace_hint(next, number, number);
  }
  run->second = number;
  if (next != runs_.end() && next->first - 1 == number) {
    run->second = next->second;
    runs_.erase(next);
  }
  return false;
}

bool SentRows::TakeHash(std::uint64_t hash) {
  const auto equal = std::ranges::equal_range(known_, hash);
  const auto first = met_.begin() + (equal.begin() - known_.begin());
  const auto last = first + std::ssize(equal);
  const auto unmet = std::partition_point(first, last, std::identity());
  if (unmet == last) return false;
  *unmet = true;
  return true;
}

}  // namespace levada::sql
