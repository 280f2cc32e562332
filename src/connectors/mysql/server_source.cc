#include "connectors/mysql/server_source.h"

#include "base/log.h"
#include "connectors/mysql/delivered.h"
#include "connectors/mysql/server_checks.h"
#include "connectors/mysql/server_id_claim.h"
#include "model/resume_hints.h"

namespace levada::mysql {
namespace {

/// Null if the sink gave no such hint.
const std::string* HintOf(const SourceRun& run, const char* name) {
  if (!run.resume_from) return nullptr;
  const auto found = run.resume_from->splits.find(name);
  return found == run.resume_from->splits.end() ? nullptr : &found->second;
}

}  // namespace

Result<void> ServerSource::Read(const SourceRun& run) {
  if (const std::string* hint = HintOf(run, resume_hints::kDelivered)) delivered_ = *hint;
  if (run.resume_from) LEVADA_TRY(options_.sent.Follow(*run.resume_from));
  std::optional<Bookmark> bookmark;
  if (run.resume_from && HintOf(run, resume_hints::kStart) == nullptr) {
    if (!run.resume_from->splits.contains("binlog")) {
      return Fail(ErrorKind::kConfig, "this pipeline's saved position is not of capture=log")
          .Hint("give the pipeline another name to start it afresh");
    }
    bookmark = LEVADA_TRY(Bookmark::FromCheckpoint(*run.resume_from));
  }
  Server server = LEVADA_TRY(ChooseServer(bookmark, run.stop));
  Result<void> read = ReadServer(server, run, std::move(bookmark), false);
  if (read || read.error().kind() != ErrorKind::kPositionLost) return read;

  if (options_.on_gap == GapPolicy::kCopy) {
    log::Warn("{}; copying all tables again, so single changes are lost", read.error().message());
    return ReadServer(server, run, std::nullopt, true);
  }
  if (!read.error().hint().empty()) return read;
  return std::move(read).error().Hint(
      "set on_gap=copy to truncate and copy the tables again, and raise binlog_expire_logs_seconds on the "
      "server");
}

Result<Server> ServerSource::ChooseServer(const std::optional<Bookmark>& bookmark,
                                          const std::stop_token& stop) const {
  const auto open = [&](const ConnectOptions& host) -> Result<Server> {
    Server server = LEVADA_TRY(Server::Open(host, stop));
    LEVADA_TRY(CheckServer(server, options_.filter, options_.log_only).While("checking {}", host.Address()));
    if (bookmark) LEVADA_TRY(CheckContinues(server, bookmark->position));
    return server;
  };

  std::optional<Error> failure;
  for (const ConnectOptions& host : options_.hosts) {
    Result<Server> server = open(host);
    if (server || server.error().kind() == ErrorKind::kStopped) return server;
    if (options_.hosts.size() > 1) log::Warn("{}", server.error().message());
    // While any host may come back, the pipeline should wait for it.
    if (!failure || failure->kind() != ErrorKind::kTransient) failure = std::move(server).error();
  }
  LEVADA_CHECK(failure.has_value());
  return std::move(*failure);
}

Result<void> ServerSource::ReadServer(Server& server, SourceRun run, std::optional<Bookmark> bookmark,
                                      bool afresh) const {
  const SpillOptions spill = SpillOptionsOf(run);
  History history(
      server.connection(), [&](const LogPosition& from) { return server.OpenFeed(from, 0, run.stop); },
      spill);
  TableFilter filter = options_.filter;
  if (server.Setting("lower_case_table_names") != "0") filter.FoldCase();
  options_.sent.Narrow(filter);

  StartPoint start = options_.start;
  if (const std::string* hint = HintOf(run, resume_hints::kStart)) start = LEVADA_TRY(ParseStartPoint(*hint));
  if (afresh) start = NamedStart::kSnapshot;
  const bool copies = start == StartPoint(NamedStart::kSnapshot);

  const LaunchSite site{server, history, filter, run.stop};
  Launch launch = LEVADA_TRY(bookmark ? LaunchFrom(*bookmark, copies, site) : LaunchAt(start, site));
  if (bookmark && !delivered_.empty()) {
    if (const std::optional<LogPoint> end = LEVADA_TRY(FindDelivered(delivered_, bookmark->position, site)))
      run.emit = LeaveOutLoggedBefore(*end, std::move(run.emit));
  }
  const bool sink_may_be_ahead =
      HintOf(run, resume_hints::kMayBeAhead) != nullptr && !launch.bookmark.copy.remaining().empty();
  if (sink_may_be_ahead) run.emit = KeepAheadWhileCopying(std::move(run.emit));
  const History::Present& present = history.present();
  launch.bookmark.position.server = server.identity();
  launch.bookmark.copy.Retain([&](const TableName& name) { return filter.Matches(name); });
  if (afresh) launch.stale.assign_range(launch.bookmark.copy.remaining());
  launch.bounds.end = present.until.point();
  const Selection selection{filter.include(), filter.exclude()};
  if (!launch.bookmark.selection || *launch.bookmark.selection != selection) {
    LEVADA_TRY(
        CheckDatabases(server, filter, present.catalog, copies && run.once && !launch.bookmark.selection));
  }
  LEVADA_TRY(CheckReadable(server, launch.bookmark.copy.remaining()));

  const ServerIdClaim claim(server.identity(), options_.server_id);
  ServerFeed feed = LEVADA_TRY(server.OpenFeed(std::move(launch.dump_from), claim.id(), run.stop));
  const CopyOptions copy{.connect = [&server](const std::stop_token& stop) { return server.Connect(stop); },
                         .rules = server.commit_rules(),
                         .connections = options_.copy_connections,
                         .spill = spill,
                         .floor = launch.floor,
                         .sifted_from = launch.sifted_from,
                         .sink_may_be_ahead = sink_may_be_ahead};
  return Capture(feed, run,
                 {.start = std::move(launch.bookmark),
                  .bounds = launch.bounds,
                  .filter = filter,
                  .on_gap = options_.on_gap,
                  .log_only = options_.log_only,
                  .spill = spill,
                  .stale = std::move(launch.stale),
                  .server = ServerAccess{&server.connection(), &history, copy}})
      .Run();
}

}  // namespace levada::mysql
