#include "connectors/mysql/server_source.h"

#include <utility>

#include "base/log.h"
#include "connectors/mysql/binlog/server_log.h"
#include "connectors/mysql/delivered.h"
#include "connectors/mysql/server_checks.h"
#include "connectors/mysql/server_id_claim.h"
#include "connectors/mysql/server_inspector.h"
#include "connectors/mysql/splitter.h"
#include "databases/row_estimate.h"
#include "engine/inspector.h"
#include "engine/saved_position.h"
#include "formats/canal/filter_hints.h"
#include "model/resume_hints.h"

namespace levada::mysql {
namespace {

/// Beside resume_hints::kStart, it asks for truncations.
constexpr const char* kTruncateSplit = "truncate";

/// Null if the sink gave no such hint.
const std::string* HintOf(const SourceRun& run, const char* name) {
  if (!run.resume_from) return nullptr;
  const auto found = run.resume_from->splits.find(name);
  return found == run.resume_from->splits.end() ? nullptr : &found->second;
}

void AnnounceCopy(const CopyState& copy, Server& server, SourceProgress progress) {
  std::map<TableName, std::uint64_t> estimates = sql::EstimateRows(server.connection(), copy.remaining());
  // Of a table that is partly copied, nothing says how much is left.
  if (copy.progress.started()) estimates.erase(copy.remaining().front());
  for (const TableName& name : copy.remaining()) {
    const auto rows = estimates.find(name);
    progress.WillCopy(name, rows == estimates.end() ? std::nullopt : std::optional(rows->second));
  }
}

}  // namespace

TableFilter FilterOn(const Server& server, const ServerSource::Options& options) {
  TableFilter filter = options.filter;
  if (server.Setting("lower_case_table_names") != "0") filter.FoldCase();
  options.sent.Narrow(filter);
  return filter;
}

Result<Bookmark> BookmarkOf(const Checkpoint& saved) {
  if (saved.splits.contains("binlog")) return Bookmark::FromCheckpoint(saved);
  return Fail(ErrorKind::kConfig, "this pipeline's saved position is not of capture=log")
      .Hint("{}", kStartAfresh);
}

Checkpoint CopyEverythingAgain() {
  return {.source = resume_hints::kScheme,
          .splits = {{resume_hints::kStart, std::string(kSnapshotPosition)}, {kTruncateSplit, ""}}};
}

Error WithWayPastGap(Error error) {
  if (error.kind() != ErrorKind::kPositionLost || !error.hint().empty()) return error;
  return std::move(error).Hint(
      "{}, as on_gap=copy would by itself; and raise binlog_expire_logs_seconds on the server", kCopyAgain);
}

ServerSource::ServerSource(Options options)
    : options_(std::move(options)), splitter_(MakeSplitter(*this, options_)) {}

Result<void> ServerSource::Read(const SourceRun& run) {
  if (const std::string* hint = HintOf(run, resume_hints::kDelivered)) delivered_ = *hint;
  if (run.resume_from) LEVADA_TRY(options_.sent.Follow(*run.resume_from));
  std::optional<Bookmark> bookmark;
  if (run.resume_from && HintOf(run, resume_hints::kStart) == nullptr)
    bookmark = LEVADA_TRY(BookmarkOf(*run.resume_from));
  // A client of the Canal server has a position even on the first run, so that server says this itself.
  const bool overrides_start = bookmark && !std::holds_alternative<NamedStart>(options_.start) &&
                               HintOf(run, canal::kIncludeHint) == nullptr;
  if (!std::exchange(has_read_, true) && overrides_start)
    log::Info("going on from levada's own saved position, and not from the start that was given");
  Server server = LEVADA_TRY(ChooseServer(options_, bookmark, run.stop));
  Result<void> read = ReadServer(server, run, std::move(bookmark), HintOf(run, kTruncateSplit) != nullptr);
  if (read || read.error().kind() != ErrorKind::kPositionLost) return read;

  if (options_.on_gap == GapPolicy::kCopy) {
    log::Warn("{}; copying all tables again, so single changes are lost", read.error().message());
    return ReadServer(server, run, std::nullopt, true);
  }
  return WithWayPastGap(std::move(read).error());
}

std::unique_ptr<SourceInspector> ServerSource::Inspect() const { return MakeServerInspector(options_); }

Result<Server> ChooseServer(const ServerSource::Options& options, const std::optional<Bookmark>& bookmark,
                            const std::stop_token& stop) {
  const auto open = [&](const ConnectOptions& host) -> Result<Server> {
    Server server = LEVADA_TRY(Server::Open(host, stop));
    LEVADA_TRY(CheckServer(server, options.filter, options.log_only).While("checking {}", host.Address()));
    if (bookmark) LEVADA_TRY(CheckContinues(server, bookmark->position));
    return server;
  };

  std::optional<Error> failure;
  for (const ConnectOptions& host : options.hosts) {
    Result<Server> server = open(host);
    if (server || server.error().kind() == ErrorKind::kStopped) return server;
    if (options.hosts.size() > 1) log::Warn("{}", server.error().message());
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
  const TableFilter filter = FilterOn(server, options_);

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
    const bool must_exist = copies && run.once && !launch.bookmark.selection;
    for (const std::string& warning : LEVADA_TRY(CheckDatabases(server, filter, present.catalog, must_exist)))
      log::Warn("{}", warning);
  }
  if (run.sink.says_cascades) LEVADA_TRY(CheckAncestors(server, filter, present.catalog));
  LEVADA_TRY(CheckReadable(server, present.catalog, launch.bookmark.copy.remaining()));
  AnnounceCopy(launch.bookmark.copy, server, run.progress);

  const ServerIdClaim claim(server.identity(), options_.server_id);
  ServerFeed feed = LEVADA_TRY(server.OpenFeed(std::move(launch.dump_from), claim.id(), run.stop));
  run.progress.Connected();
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
                  .server = ServerAccess{&server.connection(), &history, copy},
                  .list_ends = [&server] { return ListLogFiles(server.connection()); }})
      .Run();
}

}  // namespace levada::mysql
