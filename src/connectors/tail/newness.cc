#include "connectors/tail/newness.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "connectors/tail/names.h"

namespace levada::tail {
namespace {

/// How long a copy with a name of its own waits for its original to be truncated.
constexpr std::chrono::minutes kAwaitTruncation{1};

}  // namespace

Result<bool> NewnessCheck::IsNew(const Stranger& stranger, Content& content) {
  const std::vector<std::string> bases = PerhapsRotatedFrom(NameOf(stranger.path));
  const auto is_unsettled = [this](const std::string& base) { return unsettled_.contains(base); };
  if (std::ranges::any_of(bases, is_unsettled)) return false;

  const std::uint64_t first_line = Mark::FirstLineOf(LEVADA_TRY(content.Read(0, Mark::kSpan)));
  const std::array<Tie, 3> ties{stranger.home, DirectoryOf(stranger.path), first_line};
  for (const std::string& base : bases) {
    // Other generations need one look after the listing, however many strangers there are.
    const bool looks_at_all = looked_at_.insert(stranger.home + base).second;
    const Namesakes& namesakes = roster_.Near(stranger.home, base);
    if ((looks_at_all ? namesakes.all : namesakes.bearers).empty()) continue;
    for (const LogFile* log : TakeTied(namesakes, base, ties, looks_at_all)) {
      const bool is_base = NameOf(log->path()) == base;
      if (!is_base && still_held_.contains(log)) continue;
      if (is_base && LEVADA_TRY(IsCopyOf(*log, stranger, content))) return false;
      // This comes last: had the log been rotated meanwhile, its copy would not have looked like one.
      if (!StillHolds(*log)) {
        unsettled_.insert(base);
        return false;
      }
      still_held_.insert(log);
    }
  }
  return true;
}

std::vector<const LogFile*> NewnessCheck::TakeTied(const Namesakes& namesakes, std::string_view name,
                                                   std::span<const Tie> ties, bool with_others) {
  Kin& kin = kin_[&namesakes];
  for (; kin.sorted < namesakes.all.size(); ++kin.sorted) {
    const LogFile* log = namesakes.all[kin.sorted];
    if (log->lost()) continue;
    auto& by_tie = NameOf(log->path()) == name ? kin.bearers : kin.others;
    by_tie[DirectoryOf(log->path())].push_back(log);
    if (const std::uint64_t first_line = log->position().mark.first_line; first_line != 0)
      by_tie[first_line].push_back(log);
  }

  std::vector<const LogFile*> others;
  std::set<const LogFile*> bearers;
  for (const Tie& tie : ties) {
    if (const auto tied = kin.bearers.find(tie); tied != kin.bearers.end())
      bearers.insert_range(tied->second);
    if (!with_others) continue;
    if (const auto tied = kin.others.extract(tie)) others.append_range(tied.mapped());
  }
  // The others come first, since a copy of a bearer ends the look, and they are not given again.
  others.append_range(bearers);
  return others;
}

Result<bool> NewnessCheck::IsCopyOf(const LogFile& log, const Stranger& stranger, Content& content) const {
  if (!MayBeCopy(stranger, log)) return false;
  const auto original = LEVADA_TRY(Content::Open(log.path(), log.position().id));
  return original && LEVADA_TRY(IsCopy(content, log.path() == TwinOf(stranger), *original));
}

bool NewnessCheck::MayBeCopy(const Stranger& stranger, const LogFile& log) const {
  const FileTime birth = stranger.status.id.birth;
  if (birth != FileTime() && birth < log.position().id.birth) return false;
  if (std::ranges::contains(RotatedFrom(NameOf(stranger.path)), NameOf(log.path()))) return true;
  return stranger.status.modified >= roster_.since() && now_ - stranger.status.modified < kAwaitTruncation;
}

bool NewnessCheck::StillHolds(const LogFile& log) {
  if (log.path().ends_with(kGzipSuffix)) return true;  // Nothing is made of a file that is compressed.
  const auto content = Content::Open(log.path(), log.position().id);
  if (!content) {
    roster_.Complain(content.error());
    return true;
  }
  if (!*content) return false;
  return (*content)->packed() || log.position().mark.Compare(**content) == Mark::Likeness::kSame;
}

}  // namespace levada::tail
