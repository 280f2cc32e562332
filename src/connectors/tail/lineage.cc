#include "connectors/tail/lineage.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "base/log.h"
#include "connectors/tail/names.h"

namespace levada::tail {
namespace {

using Likeness = Mark::Likeness;

/// A log that finds its copy at the first try leaves the rest of a pool unread, for the next to sort again.
/// That suits a few logs beside a long history, so a pool is read whole only once so many have looked.
constexpr std::size_t kLooksBeforeReadingPool = 16;

/// One that cannot be read stays as it is, and Try then finds out why.
void LearnFirstLine(Stranger& stranger) {
  if (stranger.first_line) return;
  const auto content = Content::Open(stranger.path, stranger.status.id);
  if (!content || !*content) return;
  if (const auto head = (*content)->Read(0, Mark::kSpan)) stranger.first_line = Mark::FirstLineOf(*head);
}

/// Lines that come between a copy and the truncation are in the original alone, so a log may have been read
/// past the end of its copy. A later generation that merely starts alike was written after that.
bool MayBeShortCopy(const Position& lost, const Stranger& stranger, std::uint64_t length) {
  if (stranger.is_history) return false;
  if (stranger.status.modified <= lost.modified) return true;
  // Not every compressor keeps the time.
  return stranger.path.ends_with(kGzipSuffix) && length >= Mark::kSpan;
}

Result<Search> Try(LogFile& lost, Stranger& stranger, Likeness wanted) {
  const Position& position = lost.position();
  if (stranger.taken || stranger.first_line.value_or(position.mark.first_line) != position.mark.first_line)
    return Search::kNotFound;
  std::unique_ptr<Content> content = LEVADA_TRY(Content::Open(stranger.path, stranger.status.id));
  if (!content) return Search::kUnsettled;
  stranger.status = content->status();
  stranger.first_line = Mark::FirstLineOf(LEVADA_TRY(content->Read(0, Mark::kSpan)));
  if (stranger.first_line != position.mark.first_line) return Search::kNotFound;
  if (LEVADA_TRY(position.mark.Compare(*content)) != wanted) return Search::kNotFound;

  Mark mark = position.mark;
  if (wanted == Likeness::kShorter) {
    const std::uint64_t length = LEVADA_TRY(content->Length());
    if (content->cut_short() && content->damage().empty()) return Search::kUnsettled;
    if (!MayBeShortCopy(position, stranger, length)) return Search::kNotFound;
    mark = LEVADA_TRY(Mark::At(*content, length));
  }
  log::Debug("{} goes on in {}, at offset {}", lost.path(), stranger.path, mark.offset);
  lost.MoveTo(stranger.path, std::move(content), mark);
  stranger.taken = true;
  return Search::kFound;
}

Search TryEach(LogFile& lost, std::span<Stranger* const> strangers, Likeness wanted) {
  for (Stranger* stranger : strangers) {
    // One that cannot be read is reported if it is to be read in its own right.
    const Search search = Try(lost, *stranger, wanted).value_or(Search::kNotFound);
    if (search != Search::kNotFound) return search;
  }
  return Search::kNotFound;
}

/// Each once. They are elements of one array.
std::vector<Stranger*> InListedOrder(std::vector<Stranger*> strangers) {
  std::ranges::sort(strangers);
  strangers.erase(std::ranges::unique(strangers).begin(), strangers.end());
  return strangers;
}

}  // namespace

std::string TwinOf(const Stranger& stranger) {
  const std::string& path = stranger.path;
  return path.ends_with(kGzipSuffix) ? path.substr(0, path.size() - kGzipSuffix.size()) : "";
}

HeirSearch::HeirSearch(Roster& roster, std::span<Stranger> strangers) : since_(roster.since()) {
  for (Stranger& stranger : strangers) {
    if (stranger.taken) continue;
    if (stranger.role == Selection::Role::kNamed) named_.Add(stranger);
    for (const std::string& base : PerhapsRotatedFrom(NameOf(stranger.path))) {
      const Namesakes& namesakes = roster.Near(stranger.home, base);
      if (namesakes.lost.empty()) continue;
      const auto [pool, is_new] = by_base_.try_emplace(&namesakes);
      pool->second.Add(stranger);
      if (!is_new) continue;
      for (const LogFile* log : namesakes.lost) pools_of_[log].push_back(&pool->second);
    }
  }
}

Search HeirSearch::Find(LogFile& lost) {
  const Position& position = lost.position();
  if (position.mark.first_line == 0 && position.mark.offset == 0) return Search::kNotFound;

  // Where several generations start alike, the right one was written nearest in time. While a file is
  // being compressed, it is the plain one that counts.
  std::vector<Stranger*> nearest = RelativesOf(lost);
  std::ranges::sort(nearest, {}, [&](const Stranger* stranger) {
    return std::pair(stranger->has_twin, std::chrono::abs(stranger->status.modified - position.modified));
  });
  Search search = TryEach(lost, nearest, Likeness::kSame);
  if (search == Search::kNotFound) search = TryEach(lost, nearest, Likeness::kShorter);
  // A few equal bytes in an unrelated file may well be new lines.
  if (search == Search::kNotFound && position.mark.offset >= Mark::kSpan)
    search = TryEach(lost, InListedOrder(named_.StartingWith(position.mark.first_line)), Likeness::kSame);
  const auto is_unread = [](const Stranger* stranger) { return !stranger->taken && !stranger->first_line; };
  return search == Search::kNotFound && std::ranges::any_of(nearest, is_unread) ? Search::kUnreadable
                                                                                : search;
}

std::vector<Stranger*> HeirSearch::RelativesOf(const LogFile& lost) {
  const Position& position = lost.position();
  std::vector<Stranger*> relatives;
  for (Pool* pool : pools_of_[&lost]) relatives.append_range(pool->StartingWith(position.mark.first_line));
  if (position.modified >= since_) std::erase_if(relatives, std::mem_fn(&Stranger::is_history));
  return InListedOrder(std::move(relatives));
}

std::vector<Stranger*> HeirSearch::Pool::StartingWith(std::uint64_t first_line) {
  if (++looks_ == kLooksBeforeReadingPool) {
    for (Stranger* stranger : unread_) LearnFirstLine(*stranger);
  }
  std::vector<Stranger*> found;
  for (Stranger* stranger : unread_) {
    (stranger->first_line ? by_first_line_[*stranger->first_line] : found).push_back(stranger);
  }
  unread_ = found;
  found.append_range(by_first_line_[first_line]);
  return found;
}

Result<bool> IsCopy(Content& copy, bool is_twin, Content& original) {
  if (original.packed()) return false;
  const std::string head = LEVADA_TRY(copy.Read(0, Mark::kSpan));
  if (LEVADA_TRY(original.Read(0, head.size())) != head) return false;
  if (is_twin) return true;
  const Mark end = LEVADA_TRY(Mark::At(copy, LEVADA_TRY(copy.Length())));
  return LEVADA_TRY(end.Compare(original)) == Likeness::kSame;
}

}  // namespace levada::tail
