#include "connectors/tail/newness.h"

#include <algorithm>
#include <chrono>
#include <vector>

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
  for (const std::string& base : bases) {
    // Other generations need one look after the listing, however many strangers there are.
    const bool looks_at_all = looked_at_.insert(stranger.home + base).second;
    const Namesakes& namesakes = roster_.Near(stranger.home, base);
    for (const LogFile* log : looks_at_all ? namesakes.all : namesakes.bearers) {
      if (log->lost()) continue;
      const bool is_base = NameOf(log->path()) == base;
      const bool starts_alike = first_line != 0 && first_line == log->position().mark.first_line;
      const std::string_view directory = DirectoryOf(log->path());
      if (!starts_alike && directory != stranger.home && directory != DirectoryOf(stranger.path)) continue;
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
