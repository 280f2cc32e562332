#include "connectors/mysql/server_inspector.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "config/quantity.h"
#include "connectors/mysql/binlog/server_log.h"
#include "connectors/mysql/server_checks.h"
#include "connectors/mysql/standing.h"
#include "databases/mysql/schema/catalog_loader.h"
#include "engine/table_choice.h"
#include "model/resume_hints.h"

namespace levada::mysql {
namespace {

using namespace std::chrono_literals;

template <typename Text>
Result<std::string> Saying(const Result<void>& checked, Text text) {
  LEVADA_TRY(checked);
  return std::string(std::move(text));
}

Finding RetentionOf(const Server& server) {
  const auto number = [&](const char* name) { return ParseNumber<double>(server.Setting(name)).value_or(0); };
  const double seconds = number("binlog_expire_logs_seconds");
  const auto kept = std::chrono::round<std::chrono::seconds>(
      std::chrono::duration<double>(seconds > 0 ? seconds : number("expire_logs_days") * 86'400));
  if (kept == 0s || server.Setting("binlog_expire_logs_auto_purge") == "OFF")
    return {"binlog retention", "files do not expire"};
  return {"binlog retention", fmt::format("{}, so no stop may last longer", FormatDuration(kept)),
          kept < 24h};
}

std::vector<TableName> CapturedIn(const Catalog& present, const TableFilter& filter) {
  std::vector<TableName> tables = present.TableNames();
  std::erase_if(tables, [&](const TableName& name) { return !filter.Matches(name); });
  return tables;
}

class ServerInspector final : public SourceInspector {
 public:
  explicit ServerInspector(ServerSource::Options options)
      : options_(std::move(options)), copies_over_gaps_(options_.on_gap == GapPolicy::kCopy) {
    options_.server_id = 0;  // Under the running pipeline's id, the server would drop that one.
    options_.on_gap = GapPolicy::kStop;
  }

  std::vector<Finding> Check(const std::optional<Checkpoint>& saved) override {
    std::vector<Finding> findings;
    std::optional<Server> server = CheckHosts(findings);
    if (!server) return findings;
    findings.emplace_back("binlog settings",
                          Saying(CheckSettings(*server),
                                 fmt::format("binlog_format is ROW, binlog_row_image is {}, and GTIDs are {}",
                                             server->Setting("binlog_row_image"),
                                             server->commit_rules().gtids ? "on" : "off")));
    if (findings.back().outcome) {
      findings.emplace_back("binlog access", Saying(CheckServer(*server, options_.filter, options_.log_only),
                                                    "it is listed, and holds the captured databases"));
      findings.push_back(RetentionOf(*server));
    }
    if (Result<void> checked = CheckTables(*server, saved.has_value(), findings); !checked)
      findings.emplace_back("tables", std::move(checked).error());
    if (std::ranges::all_of(findings, [](const Finding& finding) { return finding.outcome.has_value(); }))
      findings.push_back(CheckPosition(saved));
    return findings;
  }

  Result<Standing> Describe(const Checkpoint& saved) override {
    if (const auto start = saved.splits.find(resume_hints::kStart); start != saved.splits.end())
      return Standing{.positions = {*start}};
    const Bookmark bookmark = LEVADA_TRY(BookmarkOf(saved));
    Standing standing = StandingAt(bookmark);
    if (Result<void> measured = Measure(bookmark, standing); !measured)
      standing.fault = WithWayPastGap(std::move(measured).error());
    return standing;
  }

  Result<Checkpoint> Move(const std::optional<Checkpoint>& saved, std::string_view position) override {
    ServerSource::Options moved = options_;
    moved.start = LEVADA_TRY(ParseStartPoint(position));
    const bool copies = moved.start == StartPoint(NamedStart::kSnapshot);
    ServerSource source(std::move(moved));
    // This pins a word or a time to a place, with the tables' definitions there.
    Result<Checkpoint> start = Rehearse(source, std::nullopt);
    if (!start && start.error().kind() == ErrorKind::kPositionLost)
      return std::move(start).error().Hint("choose a position that the server has, or snapshot");
    Bookmark bookmark = LEVADA_TRY(Bookmark::FromCheckpoint(LEVADA_TRY(std::move(start))));
    if (copies) return CopyEverythingAgain();
    if (const Result<Bookmark> before = BookmarkOf(saved.value_or(Checkpoint())))
      bookmark.retired = before->retired;
    return bookmark.ToCheckpoint();
  }

  Result<Checkpoint> Recopy(const Checkpoint& saved, std::string_view table) override {
    if (saved.splits.contains(resume_hints::kStart)) {
      return Fail(ErrorKind::kConfig, "the pipeline has not yet run from its saved start")
          .Hint("let it run first");
    }
    Bookmark bookmark = LEVADA_TRY(BookmarkOf(saved));
    Server server = LEVADA_TRY(ChooseServer(options_, bookmark, {}));
    const Catalog present = LEVADA_TRY(LoadCatalog(server.connection()));
    const TableName name = LEVADA_TRY(ChooseTable(CapturedIn(present, FilterOn(server, options_)), table));
    LEVADA_TRY(CheckReadable(server, present, {&name, 1}));

    bookmark.copy.Retain([&](const TableName& other) { return other != name; });
    bookmark.copy.Append({&name, 1});
    if (!std::ranges::contains(bookmark.stale, name)) bookmark.stale.push_back(name);
    // What the sink and the engine have added to the checkpoint stays.
    Checkpoint next = bookmark.ToCheckpoint();
    next.splits.insert_range(saved.splits);
    next.blobs.insert_range(saved.blobs);
    return next;
  }

 private:
  /// Gives the first that is fit, or else the first that answers. Of several, some may be away.
  std::optional<Server> CheckHosts(std::vector<Finding>& findings) const {
    std::optional<Server> chosen;
    bool is_fit = false;
    for (const ConnectOptions& host : options_.hosts) {
      Result<Server> server = Server::Open(host, {});
      if (!server) {
        findings.emplace_back("connection", std::move(server).error());
        continue;
      }
      findings.emplace_back(
          "connection",
          fmt::format("{} is {} {}{}", host.Address(), server->version().mariadb ? "MariaDB" : "MySQL",
                      server->Setting("version"), server->connection().encrypted() ? ", over TLS" : ""));
      const bool fits = CheckServer(*server, options_.filter, options_.log_only).has_value();
      if (!chosen || (fits && !is_fit)) chosen = *std::move(server);
      is_fit = is_fit || fits;
    }
    for (Finding& finding : findings) {
      if (chosen && !finding.outcome) finding = {finding.subject, finding.outcome.error().message(), true};
    }
    return chosen;
  }

  Result<void> CheckTables(Server& server, bool resumes, std::vector<Finding>& findings) const {
    const TableFilter filter = FilterOn(server, options_);
    const Catalog present = LEVADA_TRY(LoadCatalog(server.connection()));
    const bool copies = !resumes && options_.start == StartPoint(NamedStart::kSnapshot);
    for (std::string& warning : LEVADA_TRY(CheckDatabases(server, filter, present, copies)))
      findings.emplace_back("tables", std::move(warning), true);
    const std::vector<TableName> tables = CapturedIn(present, filter);
    if (copies) LEVADA_TRY(CheckReadable(server, present, tables));
    findings.emplace_back("tables", fmt::format("{} captured", tables.size()));
    return {};
  }

  [[nodiscard]] Finding CheckPosition(const std::optional<Checkpoint>& saved) const {
    ServerSource source(options_);
    Result<std::string> start = SayStart(Rehearse(source, saved), saved.has_value());
    if (start || start.error().kind() != ErrorKind::kPositionLost || !copies_over_gaps_)
      return {"position", std::move(start)};
    return {"position", start.error().message() + "; a run will copy all tables again", true};
  }

  Result<void> Measure(const Bookmark& bookmark, Standing& standing) const {
    Server server = LEVADA_TRY(ChooseServer(options_, bookmark, {}));
    const TableFilter filter = FilterOn(server, options_);
    History history(server.connection(),
                    [&](const LogPosition& from) { return server.OpenFeed(from, 0, {}); }, {});
    Launch launch = LEVADA_TRY(LaunchFrom(bookmark, false, {server, history, filter}));
    const std::vector<LogPosition> ends = LEVADA_TRY(ListLogFiles(server.connection()));
    const Instant now = LEVADA_TRY(ReadClock(server.connection()));
    ServerFeed feed = LEVADA_TRY(server.OpenFeed(std::move(launch.dump_from), 0, {}));
    return MeasureBacklog({feed, launch.bounds.skip_until, ends, now}, filter, standing);
  }

  ServerSource::Options options_;
  const bool copies_over_gaps_;
};

}  // namespace

std::unique_ptr<SourceInspector> MakeServerInspector(ServerSource::Options options) {
  return std::make_unique<ServerInspector>(std::move(options));
}

}  // namespace levada::mysql
