#include "connectors/mysql/launch.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <ranges>

#include "base/log.h"
#include "base/strings.h"
#include "connectors/mysql/binlog/server_log.h"
#include "databases/mysql/schema/catalog_loader.h"

namespace levada::mysql {
namespace {

/// How long the commits that are under way at the start get to finish, before we do without that proof.
constexpr std::chrono::milliseconds kCommitPatience{500};

LogPosition HeadOf(const LogPosition& position) { return {position.file}; }

struct Settled {
  LogPosition dump_from;
  LogPoint floor;
  GtidSet gtids;  ///< At least those before `dump_from`, unless that is the head of a file, which says.
};

/// MySQL's rotation waits for every commit under way but XA's, so the head of a file is a floor.
Result<Settled> SettleAtFileHead(const LaunchSite& site, const LogPosition& end) {
  Connection& connection = site.server.connection();
  if (LEVADA_TRY(ReadCounter(connection, "Com_xa_commit")) > 0) {
    const std::vector<LogPosition> files = LEVADA_TRY(ListLogFiles(connection));
    const auto current = std::ranges::find(files, end.file, &LogPosition::file);
    const LogPosition head = HeadOf(current == files.begin() ? *current : *std::prev(current));
    return Settled{head, head.point()};
  }
  const LogPosition head = HeadOf(end);
  FloorWitness witness(site.server.commit_rules());
  LEVADA_TRY(site.history.Scan(head.point(), end.point(), false,
                               [&](const Transaction& transaction, TransactionReader&) {
                                 witness.Observe(transaction);
                                 return Result<bool>(true);
                               }));
  return Settled{head, std::max(head.point(), witness.floor())};
}

/// A floor at, or as near as can be proven to, `end`, which was the end of the log just now.
Result<Settled> Settle(const LaunchSite& site, const LogPosition& end) {
  Connection& connection = site.server.connection();
  const CommitRules rules = site.server.commit_rules();
  LogPosition floor = end;
  if (rules.mariadb) {
    floor = LEVADA_TRY(ReadSnapshotPosition(connection));
  } else if (!LEVADA_TRY(AwaitCommits(connection, rules, kCommitPatience))) {
    log::Info("commits are still under way, so reading {} from its start", end.file);
    return SettleAtFileHead(site, end);
  }
  return Settled{floor, floor.point(), LEVADA_TRY(ReadExecutedGtids(connection))};
}

Result<Launch> LaunchNow(const LaunchSite& site, bool copy) {
  const LogPosition end = LEVADA_TRY(ReadLogStatus(site.server.connection())).end;
  Settled settled = LEVADA_TRY(Settle(site, end));
  const LogPoint loaded = LEVADA_TRY(site.history.Load())->until.point();
  std::set<TableName> tables;
  Catalog catalog = LEVADA_TRY(site.history.CatalogAt(settled.floor, tables));

  Launch launch{.dump_from = settled.dump_from,
                .bookmark = {.position = {.gtids = std::move(settled.gtids)}},
                .bounds = {.skip_until = settled.floor,
                           .drop_rows_before = settled.floor,
                           .quiet_until = copy ? loaded : end.point()},
                .floor = settled.floor,
                .sifted_from = settled.floor};
  if (copy) {
    const Catalog& present = site.history.present().catalog;
    tables.insert_range(present.TableNames());
    launch.bookmark.copy.Append(ParentsFirst({tables.begin(), tables.end()}, present));
  }
  launch.bookmark.catalog = std::make_shared<const FrozenCatalog>(std::move(catalog));
  return launch;
}

Error Purged(const std::string& wanted, const std::vector<LogPosition>& files) {
  return Fail(ErrorKind::kPositionLost, "{} was purged; the oldest binlog left is {}", wanted,
              files.front().file);
}

Result<void> CheckInLog(const LogPosition& position, const std::vector<LogPosition>& files) {
  const auto file = std::ranges::find(files, position.file, &LogPosition::file);
  if (file == files.end()) {
    if (position.point().file < files.front().point().file) return Purged(position.file, files);
    return Fail(ErrorKind::kPositionLost, "the server has no binlog {}; it has {} to {}", position.file,
                files.front().file, files.back().file);
  }
  if (position.offset <= file->offset) return {};
  return Fail(ErrorKind::kPositionLost, "{} is past the end of that file, which has {} bytes", position,
              file->offset);
}

Result<Instant> CreationTime(const LaunchSite& site, const LogPosition& file) {
  ServerFeed feed = LEVADA_TRY(site.server.OpenFeed(HeadOf(file), 0, site.stop));
  EventReader reader(feed);
  while (reader.file().created == 0) LEVADA_TRY(reader.Next());
  return Instant(std::chrono::seconds(reader.file().created));
}

/// The head of the last file that was begun before `time`.
Result<LogPosition> FileAt(const LaunchSite& site, Instant time, const std::vector<LogPosition>& files) {
  if (time > LEVADA_TRY(ReadClock(site.server.connection())) + std::chrono::seconds(1)) {
    return Fail(ErrorKind::kConfig, "the start, {:%F %T} UTC, is in the server's future", time)
        .Hint("a time with no zone is in UTC; add yours, as in 2026-01-31T08:00:00+08:00");
  }
  std::size_t earlier = 0;
  for (std::size_t later = files.size(); earlier < later;) {
    const std::size_t middle = (earlier + later) / 2;
    if (LEVADA_TRY(CreationTime(site, files[middle])) < time) {
      earlier = middle + 1;
    } else {
      later = middle;
    }
  }
  if (earlier > 0) return HeadOf(files[earlier - 1]);
  if (files.front().point().file > 1) return Purged(fmt::format("the binlog of {:%F %T} UTC", time), files);
  return HeadOf(files.front());
}

/// Where to go on after `last`, if the server has it.
Result<LogPosition> FindEnd(const LaunchSite& site, const LastEvent& last,
                            const std::vector<LogPosition>& files) {
  LEVADA_TRY(CheckInLog({last.position.file, last.position.offset + 1}, files));
  ServerFeed feed = LEVADA_TRY(site.server.OpenFeed(HeadOf(last.position), 0, site.stop));
  EventReader reader(feed);
  const Event* event = nullptr;
  while (event == nullptr || reader.point() <= last.position.point()) event = LEVADA_TRY(reader.Next());

  // The events of a compressed transaction share the position of its BEGIN, so that one comes again whole.
  const bool begins = event->type == EventType::kQuery && event->body.ends_with("BEGIN");
  const auto has_time = [&] { return Instant(std::chrono::seconds(event->time)) == last.time; };
  while (begins && event != nullptr && event->offset == last.position.offset && !has_time())
    event = LEVADA_TRY(reader.Next());
  if (event == nullptr || event->offset != last.position.offset || !has_time())
    return Fail(ErrorKind::kPositionLost, "the server has no event of that time at {}", last.position);
  return LogPosition{last.position.file, event->offset + (begins ? 0 : event->length)};
}

/// On another server only the time means anything. Commits are not logged in the order of their times, so
/// this begins a minute early, as Canal does.
Result<StartPoint> Locate(const LaunchSite& site, const LastEvent& last) {
  const std::vector<LogPosition> files = LEVADA_TRY(ListLogFiles(site.server.connection()));
  Result<LogPosition> end = FindEnd(site, last, files);
  if (end) return *std::move(end);
  const Instant earlier = last.time - std::chrono::minutes(1);
  if (end.error().kind() != ErrorKind::kPositionLost || !FileAt(site, earlier, files)) return end.error();
  log::Warn("{}; starting by time, a minute before it, so changes may come again", end.error().message());
  return earlier;
}

Result<void> CheckTakesGtids(const Server& server, const GtidSet& gtids) {
  if (gtids.is_mariadb() != server.version().mariadb) {
    return Fail(ErrorKind::kConfig, "MySQL's and MariaDB's GTIDs do not mix, and {} is of the other kind",
                gtids.ToString());
  }
  if (server.commit_rules().gtids) return {};
  return Fail(ErrorKind::kConfig, "{} cannot find a GTID set, since its gtid_mode is {}", server.address(),
              server.Setting("gtid_mode"))
      .Hint("set gtid_mode = ON and enforce_gtid_consistency = ON");
}

/// Reading from the head of the file gathers the GTIDs before the start, which a later failover needs.
Result<Launch> LaunchInPast(const StartPoint& start, const LaunchSite& site) {
  const History::Present& present = *LEVADA_TRY(site.history.Load());
  const std::vector<LogPosition> files = LEVADA_TRY(ListLogFiles(site.server.connection()));
  Launch launch{.dump_from = HeadOf(files.front())};
  launch.bookmark.catalog = std::make_shared<const FrozenCatalog>(Catalog(present.catalog.folds_names()));
  if (const auto* position = std::get_if<LogPosition>(&start)) {
    LEVADA_TRY(CheckInLog(*position, files));
    launch.dump_from = HeadOf(*position);
    launch.bounds.skip_until = position->point();
  } else if (const auto* time = std::get_if<Instant>(&start)) {
    launch.bounds.skip_until_time = std::chrono::floor<std::chrono::seconds>(*time);
    launch.dump_from = LEVADA_TRY(FileAt(site, *launch.bounds.skip_until_time, files));
  } else if (const auto* gtids = std::get_if<GtidSet>(&start)) {
    LEVADA_TRY(CheckTakesGtids(site.server, *gtids));
    launch.dump_from = *gtids;
    launch.bookmark.position = {.gtids = *gtids, .follows_gtids = true};
  }
  return launch;
}

/// Queues the tables that the filter has gained since the bookmark, and retires those that it has lost.
Result<void> FollowFilter(const LaunchSite& site, bool copy_new_tables, Launch& launch) {
  Bookmark& bookmark = launch.bookmark;
  const Catalog& present = site.history.present().catalog;
  TableFilter old = LEVADA_TRY(
      TableFilter::Make("", bookmark.selection->include, bookmark.selection->exclude, IsSystemDatabase));
  if (present.folds_names()) old.FoldCase();
  std::set<TableName> tables(std::from_range, present.TableNames());
  tables.insert_range(bookmark.catalog->catalog().TableNames());

  std::vector<TableName> added;
  for (const TableName& name : tables) {
    if (old.Matches(name) == site.filter.Matches(name)) continue;
    if (old.Matches(name)) {
      bookmark.retired.Add(name);
    } else if (copy_new_tables && !std::ranges::contains(launch.stale, name)) {
      added.push_back(name);
      if (bookmark.retired.Contains(name)) launch.stale.push_back(name);
    }
  }
  bookmark.copy.Append(ParentsFirst(added, present));
  return {};
}

/// A server whose binlog was reset, or lost its tail, hands out the same GTIDs again.
Result<void> CheckSameFile(const LaunchSite& site, const LogPosition& saved, std::uint32_t created) {
  if (created == 0 || LEVADA_TRY(CreationTime(site, saved)) == Instant(std::chrono::seconds(created)))
    return {};
  return Fail(ErrorKind::kPositionLost, "{} is not the file that was being read under that name", saved.file);
}

/// Sequence numbers alone would let any MariaDB that has counted far enough pass for a replica.
Result<bool> KnowsWriters(Server& server, const GtidSet& gtids) {
  const std::string state =
      LEVADA_TRY(server.connection().QueryRow("SELECT @@global.gtid_binlog_state")).front();
  const std::string ours = gtids.ToString();
  const auto writer = [](std::string_view gtid) { return gtid.substr(0, gtid.rfind('-')); };
  return std::ranges::all_of(SplitList(ours, ','), [&](std::string_view gtid) {
    return std::ranges::contains(SplitList(state, ','), writer(gtid), writer);
  });
}

}  // namespace

Result<Launch> LaunchAt(const StartPoint& start, const LaunchSite& site) {
  if (start == StartPoint(NamedStart::kSnapshot)) return LaunchNow(site, true);
  if (start == StartPoint(NamedStart::kLatest)) return LaunchNow(site, false);
  if (const auto* last = std::get_if<LastEvent>(&start))
    return LaunchInPast(LEVADA_TRY(Locate(site, *last)), site);
  return LaunchInPast(start, site);
}

Result<void> CheckContinues(Server& server, const StreamPosition& position) {
  if (server.identity() == position.server) return {};
  const Error foreign = Fail(ErrorKind::kConfig, "the checkpoint is from the server {}, but {} is {}",
                             position.server, server.address(), server.identity());
  if (position.gtids.empty() || !server.commit_rules().gtids) {
    return Error(foreign).Hint("only with GTIDs can a pipeline move to a replica; {}", kCopyAgain);
  }
  const GtidSet missing = position.gtids.Minus(LEVADA_TRY(ReadExecutedGtids(server.connection())));
  const bool mariadb = position.gtids.is_mariadb() && server.version().mariadb;
  if (missing.empty() && (!mariadb || LEVADA_TRY(KnowsWriters(server, position.gtids)))) return {};
  if (missing.empty() || (missing == position.gtids && !mariadb)) {
    return Error(foreign).Hint("it is not a replica of that one; {}", kCopyAgain);
  }
  return Fail(ErrorKind::kTransient, "{} lacks transactions that were already delivered: {}",
              server.address(), missing.ToString())
      .Hint("if it is a replica it may catch up; if they are lost for good, {}", kCopyAgain);
}

Result<Launch> LaunchFrom(Bookmark bookmark, bool copy_new_tables, const LaunchSite& site) {
  const LogPoint now = LEVADA_TRY(site.history.Load())->from.point();
  Launch launch{.bookmark = std::move(bookmark), .sifted_from = now};
  launch.stale = std::exchange(launch.bookmark.stale, {});
  LEVADA_TRY(FollowFilter(site, copy_new_tables, launch));
  StreamPosition& position = launch.bookmark.position;

  const LogPosition saved{*position.file.name, position.point.offset};
  const std::vector<LogPosition> files = LEVADA_TRY(ListLogFiles(site.server.connection()));
  if (position.server != site.server.identity()) {
    log::Warn("{} is another server than before; going on by GTID", site.server.address());
  } else if (saved.point().file < files.front().point().file) {
    // If the purged files held nothing new, GTIDs can prove it.
    if (position.gtids.empty() || !site.server.commit_rules().gtids) return Purged(saved.file, files);
  } else {
    LEVADA_TRY(CheckInLog(saved, files));
    LEVADA_TRY(CheckSameFile(site, saved, position.file.created));
    if (!position.follows_gtids) {
      launch.dump_from = saved;
      launch.bounds.skip_until = launch.bounds.drop_rows_before = position.point;
      return launch;
    }
  }
  LEVADA_TRY(CheckTakesGtids(site.server, position.gtids));
  launch.dump_from = position.gtids;
  position = {
      .gtids = std::move(position.gtids), .follows_gtids = true, .partial = std::move(position.partial)};
  return launch;
}

}  // namespace levada::mysql
