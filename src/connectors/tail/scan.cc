#include "connectors/tail/scan.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "base/log.h"
#include "connectors/tail/lineage.h"
#include "connectors/tail/names.h"
#include "connectors/tail/newness.h"
#include "connectors/tail/old_directories.h"

namespace levada::tail {
namespace {

using namespace std::chrono_literals;
using Health = LogFile::Health;
using Role = Selection::Role;

/// A listing can miss a file that is being renamed, and a writer can hold one that is deleted.
constexpr auto kRememberLost = 10s;

/// A directory that is missing or empty may only be unmounted.
constexpr auto kRememberUnmounted = 24h;

/// The files of an old directory that were written `since` then may be generations of a log in `home`.
struct OldClaim {
  std::string_view home;
  FileTime since;
};

/// In the order of the logs, less the claims that add nothing to an earlier one.
std::vector<OldClaim> ClaimsOn(std::string_view directory, const Namesakes& namesakes) {
  std::vector<OldClaim> claims;
  std::map<std::string_view, FileTime> earliest;
  for (const LogFile* log : namesakes.all) {
    const std::optional<FileTime> since =
        DirectoryOf(log->path()) == directory ? FileTime::min() : log->changed_since_blank();
    if (!since) continue;
    const std::string_view home = DirectoryOf(log->position().first_path);
    FileTime& claimed = earliest.try_emplace(home, FileTime::max()).first->second;
    if (*since >= claimed) continue;
    claimed = *since;
    claims.push_back({home, claimed});
  }
  return claims;
}

class Scanner {
 public:
  Scanner(Roster& roster, const ScanRequest& request) : roster_(roster), request_(request) {}

  ScanResult Run() && {
    // Losses are found first, so that the listing is sure to hold the copies that were made before them.
    for (LogFile& log : roster_.logs() | std::views::values) Revisit(log);
    listing_ = request_.selection.List([this](const std::string& directory, bool final) {
      if (request_.watcher != nullptr) request_.watcher->WatchDirectory(directory, final);
    });
    for (const Error& failure : listing_.failures) roster_.Complain(failure);
    for (const LogFile* log : lost_) lost_inodes_.insert(log->position().id.inode);
    FindStrangers();
    FollowRenames();
    if (!request_.settings.finished) {
      SearchOldDirectories();
      FollowCopies();
      ClaimOldGenerations();
    }
    AdoptStrangers();
    AccountForRotations();
    ForgetTheGone();
    return {Woken(), !unsettled_.empty()};
  }

 private:
  template <typename T>
  std::optional<T> OrComplain(Result<T> result) {
    if (result) return *std::move(result);
    roster_.Complain(result.error());
    return std::nullopt;
  }

  void Unsettle(std::string_view path) { unsettled_.emplace(Unrotated(NameOf(path))); }

  void Lose(LogFile& log, bool replaced) {
    if (!log.lost()) roster_.Invalidate();
    log.Lose(replaced);
  }

  void Revisit(LogFile& log) {
    const auto status = OrComplain(StatusOf(log.path()));
    if (!status) return;
    if (*status && log.position().id.Is((*status)->id) && Confirm(log, log.path(), **status)) return;
    // What is still open is read on, though it be deleted.
    const bool replaced = log.content() != nullptr && OrComplain(log.Check()) == Health::kReplaced;
    Lose(log, replaced);
    lost_.push_back(&log);
    if (log.content() != nullptr) woken_.push_back(&log);
  }

  /// The log's file is at `path`. Says whether it still holds the log.
  bool Confirm(LogFile& log, const std::string& path, const FileStatus& status) {
    if (log.lost() || log.path() != path) roster_.Invalidate();
    log.FoundAt(path, status.id);
    if (log.Differs(status)) {
      const bool was_unpacking = log.unpacking();
      const std::optional<Health> health = OrComplain(log.Check());
      if (health == Health::kReplaced) {
        Lose(log, true);
        return false;
      }
      if (health == Health::kMoved) Unsettle(path);
      if (health == Health::kIntact) woken_.push_back(&log);
      if (!was_unpacking) log.Rest();
      roster_.NoteOpen(log);
    } else if (log.unread() > 0 || log.catching_up()) {
      woken_.push_back(&log);  // Its last line may be finished by now, or a read may have failed.
    }
    held_.push_back(status.id);
    return true;
  }

  void FindStrangers() {
    for (const Listing::Entry& entry : listing_.entries) {
      const bool known = roster_.At(entry.path) != nullptr;
      const Role role = known ? Role::kNamed : request_.selection.RoleOf(entry.path);
      if (entry.is_link && role == Role::kNamed && request_.watcher != nullptr)
        request_.watcher->WatchLink(entry.path);
      if (known) continue;
      if (role == Role::kNone && (lost_.empty() || request_.settings.finished ||
                                  !(lost_inodes_.contains(entry.inode) || HasLostRelative(entry.path))))
        continue;
      Notice(entry, DirectoryOf(entry.path), role);
    }
    Admit();
  }

  void SearchOldDirectories() {
    for (const auto& [directory, home] : FindOldDirectories(roster_, listing_.occupied)) {
      const Listing listing = Selection::ListOnly(directory);
      listing_.occupied.insert_range(listing.occupied);
      std::set<std::string_view> names;
      for (const Listing::Entry& entry : listing.entries) names.insert(NameOf(entry.path));
      for (const Listing::Entry& entry : listing.entries) {
        if (roster_.At(entry.path) != nullptr) continue;
        // Beside a log of their own, rotated files are that one's.
        if (lost_inodes_.contains(entry.inode) || (!names.contains(Unrotated(NameOf(entry.path))) &&
                                                   HasRelative(home, entry.path, &Namesakes::all)))
          Notice(entry, home, Role::kNone);
      }
    }
    if (noticed_.empty()) return;
    Admit();
    FollowRenames();
  }

  /// Where one generation of a log was followed to, those that passed unseen are read too. So are those
  /// written since the log was empty, which nothing could be followed by.
  void ClaimOldGenerations() {
    std::map<std::pair<const Namesakes*, std::string_view>, std::vector<OldClaim>> claims;
    for (Stranger& stranger : strangers_) {
      const std::string_view directory = DirectoryOf(stranger.path);
      if (stranger.taken || stranger.is_history || stranger.home == directory) continue;
      const std::string_view name = NameOf(stranger.path);
      const Namesakes& namesakes = roster_.Near(stranger.home, Unrotated(name));
      const auto [known, is_new] = claims.try_emplace({&namesakes, directory});
      if (is_new) known->second = ClaimsOn(directory, namesakes);
      for (const auto& [home, since] : known->second) {
        if (stranger.status.modified < since ||
            request_.selection.RoleOf(std::string(home).append(name)) == Role::kNone)
          continue;
        stranger.home = home;
        stranger.role = Role::kRotated;
        break;
      }
    }
  }

  void Notice(const Listing::Entry& entry, std::string_view home, Role role) {
    const auto found = OrComplain(StatusOf(entry.path));
    if (found && !*found && !entry.is_link) Unsettle(entry.path);
    if (!found || !*found) return;
    const FileStatus& status = **found;
    if (status.type == FileStatus::Type::kOther && role == Role::kNamed && request_.imported != nullptr)
      log::Warn("{} is not a regular file, so it is left alone", entry.path);
    if (status.type == FileStatus::Type::kRegular)
      noticed_.push_back({.path = entry.path, .home = std::string(home), .status = status, .role = role});
  }

  /// Makes strangers of the files that were noticed, but for those that are known under another name.
  void Admit() {
    std::ranges::sort(held_);
    // An original comes before its copies. Of one file's names, the first that is selected counts.
    std::ranges::sort(noticed_, {}, [](const Stranger& stranger) {
      return std::tuple(stranger.role != Role::kNamed, stranger.path.size(), std::string_view(stranger.path));
    });
    for (Stranger& stranger : std::exchange(noticed_, {})) {
      const FileId id = stranger.status.id;
      if (!std::ranges::binary_search(held_, id) && met_.insert(id).second)
        strangers_.push_back(std::move(stranger));
    }
    std::map<std::string_view, const Stranger*> by_path;
    for (Stranger& stranger : strangers_) {
      const auto twin = by_path.find(TwinOf(stranger));
      stranger.has_twin = twin != by_path.end();
      // While history is being compressed, the gzip file looks new.
      stranger.is_history = IsHistory(stranger) ||
                            (stranger.has_twin && twin->second->is_history && stranger.role != Role::kNamed);
      by_path[stranger.path] = &stranger;
    }
  }

  [[nodiscard]] bool IsHistory(const Stranger& stranger) const {
    return stranger.role != Role::kNamed && stranger.status.modified < roster_.since() && !Imported(stranger);
  }

  [[nodiscard]] std::optional<std::uint64_t> Imported(const Stranger& stranger) const {
    if (request_.imported == nullptr) return std::nullopt;
    return request_.imported->OffsetOf(stranger.path, stranger.status.id);
  }

  /// Whether the file at `path` may, by its name, be a rotation of a log that is `among` its namesakes.
  bool HasRelative(std::string_view home, std::string_view path, std::vector<LogFile*> Namesakes::* among) {
    return std::ranges::any_of(PerhapsRotatedFrom(NameOf(path)), [&](const std::string& base) {
      return !(roster_.Near(home, base).*among).empty();
    });
  }

  bool HasLostRelative(std::string_view path) {
    return HasRelative(DirectoryOf(path), path, &Namesakes::lost);
  }

  void FollowRenames() {
    std::multimap<std::uint64_t, LogFile*> by_inode;
    for (LogFile* log : lost_) by_inode.emplace(log->position().id.inode, log);
    for (Stranger& stranger : strangers_) {
      for (auto [at, end] = by_inode.equal_range(stranger.status.id.inode); at != end && !stranger.taken;
           ++at) {
        LogFile& log = *at->second;
        if (log.lost() && log.position().id.Is(stranger.status.id))
          stranger.taken = Confirm(log, stranger.path, stranger.status);
      }
    }
  }

  void FollowCopies() {
    if (std::ranges::none_of(lost_, &LogFile::lost)) return;
    HeirSearch heirs(roster_, strangers_);
    for (LogFile* log : lost_) {
      if (!log->lost()) continue;
      const Search search = heirs.Find(*log);
      if (search == Search::kUnsettled) Unsettle(log->position().first_path);
      if (search == Search::kUnreadable) awaited_.insert(log);
      if (search != Search::kFound) continue;
      roster_.Invalidate();
      Open(*log);
    }
  }

  /// Checks a log in a file that is new to it, which tells how much it has to catch up with.
  void Open(LogFile& log) {
    OrComplain(log.CheckMoved());
    log.Rest();
    roster_.NoteOpen(log);
    woken_.push_back(&log);
  }

  void AdoptStrangers() {
    for (Stranger& stranger : strangers_) {
      if (stranger.taken || stranger.role == Role::kNone || stranger.is_history) continue;
      if (const Result<void> adopted = Adopt(stranger); !adopted) roster_.Complain(adopted.error());
    }
  }

  Result<void> Adopt(Stranger& stranger) {
    std::unique_ptr<Content> content = LEVADA_TRY(Content::Open(stranger.path, stranger.status.id));
    if (!content) {
      Unsettle(stranger.path);
      return {};
    }
    stranger.status = content->status();
    if (IsHistory(stranger)) return {};
    if (!request_.settings.finished && !LEVADA_TRY(newness_.IsNew(stranger, *content))) return {};

    const std::optional<std::uint64_t> imported = Imported(stranger);
    const Mark mark = LEVADA_TRY(Mark::At(*content, imported ? LEVADA_TRY(Vet(*imported, *content)) : 0));
    LogFile& log =
        roster_.Add(std::string(stranger.home).append(NameOf(stranger.path)), stranger.path, stranger.status);
    log.MoveTo(stranger.path, std::move(content), mark);
    if (request_.imported != nullptr && !imported && request_.settings.start == Settings::Start::kLatest &&
        LEVADA_TRY(log.Check()) == Health::kIntact)
      LEVADA_TRY(log.SkipToEnd(request_.format));
    Open(log);
    return {};
  }

  /// Flume's offset, unless the file shows that it has been truncated since.
  static Result<std::uint64_t> Vet(std::uint64_t offset, Content& content) {
    if (offset == 0 || content.packed() || offset > content.status().size) return 0;
    return offset == content.status().size || LEVADA_TRY(content.Read(offset - 1, 1)) == "\n" ? offset : 0;
  }

  void AccountForRotations() {
    if (!unsettled_.empty()) return;
    for (LogFile& log : roster_.logs() | std::views::values) {
      if (!log.lost()) log.Account();
    }
  }

  void ForgetTheGone() {
    std::set<const LogFile*> gone;
    for (const LogFile* log : lost_) {
      if (log->lost() && IsGone(*log)) gone.insert(log);
    }
    std::erase_if(woken_, [&](const LogFile* log) { return gone.contains(log); });
    for (const LogFile* log : gone) WarnOfLoss(roster_, *log, request_.settings);
    for (const LogFile* log : gone) roster_.Forget(*log);
  }

  [[nodiscard]] bool IsGone(const LogFile& log) const {
    if (request_.settings.after != Settings::After::kKeep && log.position().finished_size) return true;
    if (unsettled_.contains(Unrotated(NameOf(log.position().first_path)))) return false;
    if (log.content() != nullptr &&
        (log.unread() > 0 || log.catching_up() || Clock::now() - log.changed_at() < kRememberLost))
      return false;
    const auto absence = now_ - *log.position().lost_at;
    if (absence > kRememberUnmounted) return true;
    return absence > kRememberLost && !awaited_.contains(&log) &&
           (log.content() != nullptr || listing_.occupied.contains(DirectoryOf(log.path())));
  }

  std::vector<LogNumber> Woken() {
    const Settings::Order order = request_.settings.order;
    std::ranges::sort(woken_, {}, [order](const LogFile* log) {
      const auto time = order == Settings::Order::kName ? 0 : log->modified().time_since_epoch().count();
      return std::tuple(order == Settings::Order::kYoungest ? -time : time, std::string_view(log->path()));
    });
    return woken_ | std::views::transform(&LogFile::number) | std::ranges::to<std::vector>();
  }

  Roster& roster_;
  const ScanRequest& request_;
  const FileTime now_ = std::chrono::system_clock::now();
  Listing listing_;
  std::vector<FileId> held_;          ///< The files that logs were found in.
  std::vector<LogFile*> lost_;        ///< Those that were not where they had been. Some are found later.
  std::set<const LogFile*> awaited_;  ///< Were one forgotten, its copy would later be read from the start.
  std::vector<LogFile*> woken_;
  std::set<std::uint64_t> lost_inodes_;
  std::vector<Stranger> noticed_;
  std::vector<Stranger> strangers_;
  std::set<FileId> met_;  ///< The strangers' files.
  UnsettledNames unsettled_;
  NewnessCheck newness_{roster_, unsettled_, now_};
};

}  // namespace

void WarnOfLoss(Roster& roster, const LogFile& lost, const Settings& settings) {
  const Position& position = lost.position();
  if (lost.unread() > 0) {
    log::Warn("{} is gone or was truncated, with {} bytes unread", lost.path(), lost.unread());
  } else if (lost.content() == nullptr && !settings.finished && lost.path() == position.first_path &&
             position.mark.offset > 0 && roster.At(lost.path()) != nullptr) {
    log::Warn("{} began anew, and no file was found with what it held past offset {}", lost.path(),
              position.mark.offset);
  }
}

ScanResult Scan(Roster& roster, const ScanRequest& request) { return Scanner(roster, request).Run(); }

}  // namespace levada::tail
