#include "engine/group/seats.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

#include "base/log.h"
#include "base/pause.h"
#include "base/random_token.h"
#include "engine/identity.h"

namespace levada::group {
namespace {

using Clock = std::chrono::steady_clock;

/// The share of a member that died goes to many. They leave its seat to the one that has its first split for
/// this long, so as not to fence each other there.
constexpr std::chrono::seconds kDeference{3};
constexpr std::chrono::milliseconds kLookAgain{100};

Result<void> Save(Sink& sink, Checkpoint checkpoint) { return sink.Commit(std::move(checkpoint)).get(); }

Result<std::optional<SeatRecord>> RecordOf(std::optional<Checkpoint> saved) {
  if (!saved) return std::nullopt;
  return SeatRecord::From(*std::move(saved));
}

}  // namespace

Result<std::optional<std::string>> Seats::FindOpen() const {
  const std::optional<Mark> mark = LEVADA_TRY(Census::Take(seating_, Look::kExact)).mark;
  if (!mark || mark->role != Mark::Role::kOpen) return std::nullopt;
  return mark->lineage;
}

Result<std::string> Seats::Open(const Outset& outset) const {
  const std::unique_ptr<Sink> own = seating_.SinkAt(kOwnSeat);
  std::optional<Checkpoint> saved = LEVADA_TRY(Enter(*own, kOwnSeat));
  const std::optional<Mark> found = saved ? LEVADA_TRY(Mark::TakeFrom(*saved)) : std::nullopt;
  if (found && found->role == Mark::Role::kOpen) return found->lineage;
  // One that is closing has all its positions in the seats still.
  const Mark mark{Mark::Role::kOpen, found ? found->lineage : RandomToken()};
  LEVADA_TRY(Save(*own, mark.On(found ? *std::move(saved) : LEVADA_TRY(outset(std::move(saved))))));
  return mark.lineage;
}

Result<Seats::Taken> Seats::Take(const std::string& lineage, const GroupShare& share,
                                 const std::stop_token& stop) const {
  const std::string seat = SeatFor(share);
  Taken taken{.sink = seating_.SinkAt(seat)};
  SeatRecord& record = taken.record;
  record = LEVADA_TRY(RecordOf(LEVADA_TRY(Enter(*taken.sink, seat)))).value_or(SeatRecord{lineage});
  if (record.lineage != lineage) {
    // It may be this process's lineage that is over, and then the record must stay.
    LEVADA_TRY(Count({Mark::Role::kOpen, lineage}));
    record = {lineage};
  }
  record.claims = share;
  LEVADA_TRY(Save(*taken.sink, record.ToCheckpoint()));

  const Census census = LEVADA_TRY(EvictRivals(lineage, share, stop));
  LEVADA_TRY(PublishLetters(census));
  const Holdings latest = census.Latest();
  // The latest may be of a commit that is yet to be undone, but then the one before it stands.
  std::erase_if(record.holdings, [&](const auto& held) {
    return latest.contains(held.first) && held.second.epoch + 1 < latest.at(held.first).epoch;
  });
  taken.start = {.source = census.own.source, .blobs = census.Whole().blobs};
  for (const std::string& split : share) {
    const auto found = latest.find(split);
    if (found == latest.end()) continue;
    record.holdings[split] = {found->second.epoch + 1, found->second.position};
    taken.start.splits[split] = found->second.position;
  }
  return taken;
}

Result<void> Seats::DisconnectRivals(const std::string& lineage, const GroupShare& share) const {
  for (const auto& [seat, record] : LEVADA_TRY(Count({Mark::Role::kOpen, lineage})).seats) {
    if (seat != SeatFor(share) && std::ranges::find_first_of(record.claims, share) != record.claims.end())
      LEVADA_TRY(seating_.Disconnect(seat));
  }
  return {};
}

Result<Checkpoint> Seats::Close(Sink& own, Checkpoint saved) const {
  std::optional<Mark> mark = LEVADA_TRY(Mark::TakeFrom(saved));
  if (!mark) return saved;
  log::Info("taking the pipeline over from its group");
  mark->role = Mark::Role::kClosing;
  LEVADA_TRY(Save(own, mark->On(std::move(saved))));

  // A claim that comes after this count is followed by one that finds the mark, so it writes nothing.
  for (const auto& [seat, record] : LEVADA_TRY(Count(*mark)).seats) {
    if (!record.claims.empty()) LEVADA_TRY(Evict(seat));
  }
  const Census census = LEVADA_TRY(Count(*mark));
  LEVADA_TRY(PublishLetters(census));
  Checkpoint whole = census.Whole();
  LEVADA_TRY(Save(own, whole));
  return whole;
}

std::string Seats::SeatFor(const GroupShare& share) {
  std::string first = share.front();
  std::ranges::replace(first, '/', '-');
  return DirectoryNameFor(first);
}

DeadLetterPolicy Seats::LettersOf(const std::string& seat) const {
  DeadLetterPolicy letters = letters_;
  if (seat != kOwnSeat) letters.name += "." + seat;
  return letters;
}

Result<std::optional<Checkpoint>> Seats::Enter(Sink& sink, const std::string& seat) const {
  std::optional<Checkpoint> saved = LEVADA_TRY(sink.Recover());
  const DeadLetterPolicy letters = LettersOf(seat);
  std::string marks = saved ? std::exchange(saved->dead_letters, "") : "";
  if (saved && seat != kOwnSeat) marks = SeatRecord::KeepLettersMark(marks, *saved);
  LEVADA_TRY(DeadLetters(letters).Recover(marks));
  return saved;
}

Result<void> Seats::PublishLetters(const Census& census) const {
  for (const auto& [seat, record] : census.seats) {
    const DeadLetterPolicy letters = LettersOf(seat);
    LEVADA_TRY(DeadLetters(letters).PublishWaiting(record.letters));
  }
  return {};
}

Result<void> Seats::Evict(const std::string& seat) const {
  log::Info("fencing the member that wrote from the seat {}", seat);
  const std::unique_ptr<Sink> sink = seating_.SinkAt(seat);
  std::optional<SeatRecord> record = LEVADA_TRY(RecordOf(LEVADA_TRY(Enter(*sink, seat))));
  if (!record) return {};
  record->claims.clear();
  return Save(*sink, record->ToCheckpoint());
}

Result<Census> Seats::Count(const Mark& expected) const {
  Census census = LEVADA_TRY(Census::Take(seating_, Look::kExact));
  if (census.mark == expected) return census;
  return Fail(ErrorKind::kFailed, "fenced: another levada has taken over this pipeline, or has reset it")
      .Hint("stop all of a pipeline's processes before you reset it, or add or drop its group");
}

Result<Census> Seats::EvictRivals(const std::string& lineage, const GroupShare& share,
                                  const std::stop_token& stop) const {
  const std::string own = SeatFor(share);
  const std::set<std::string> splits(share.begin(), share.end());
  const auto is_ours = [&](const std::string& split) { return splits.contains(split); };
  const Clock::time_point deferent_until = Clock::now() + kDeference;
  while (true) {
    Census census = LEVADA_TRY(Count({Mark::Role::kOpen, lineage}));
    bool has_rivals = false;
    for (const auto& [seat, record] : census.seats) {
      if (seat == own || std::ranges::none_of(record.claims, is_ours)) continue;
      has_rivals = true;
      if (stop.stop_requested()) return Stopped();
      if (is_ours(record.claims.front()) || Clock::now() > deferent_until) LEVADA_TRY(Evict(seat));
    }
    if (!has_rivals) return census;
    LEVADA_TRY(Pause(kLookAgain, stop));
  }
}

}  // namespace levada::group
