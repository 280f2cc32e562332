#include <algorithm>

#include "base/thread_pool.h"
#include "connectors/mysql/connectors.h"
#include "connectors/mysql/server_source.h"
#include "connectors/sql/source_connector.h"
#include "databases/mysql/schema/catalog_loader.h"
#include "databases/mysql/server_options.h"

namespace levada::mysql {
namespace {

class LogConnector final : public SourceConnector {
 public:
  explicit LogConnector(const ServerOptions& server) : server_(server) {}

  void Declare(OptionSet& options) override {
    capture_.Declare(options);
    sent_.Declare(options);
    options.AddParsed(
        "start", "snapshot|earliest|latest|FILE:POS|GTIDS|TIME", "snapshot",
        [this](std::string_view text) -> Result<void> {
          start_ = LEVADA_TRY(ParseStartPoint(text));
          return {};
        },
        "Where to begin when there is no checkpoint. Only snapshot copies the rows that exist. "
        "after:FILE:POS@TIME goes on from a cursor of Canal's.");
    options.Add(
        "log_only", &log_only_,
        "Pass on only what the binlog holds, as Canal does: DDL that replaces a table's rows sets off no "
        "copy, and a wildcard leaves out databases that are not logged. Not with start=snapshot.");
    options.AddInteger("copy_connections", &copy_connections_, 0, kMostCopyConnections,
                       "How many chunks are read at once. 0 is one for each core, from 2 to 8.");
    options.AddInteger("server_id", &server_id_, 0, UINT32_MAX,
                       "The id to read the binlog under. 0 picks one at random.");
  }

  Result<std::unique_ptr<Source>> Make(const Url& url, const PipelineContext& /*context*/) override {
    TableFilter filter = LEVADA_TRY(
        TableFilter::Make(sql::DatabaseOf(url), capture_.tables, capture_.exclude, IsSystemDatabase));
    std::vector<ConnectOptions> hosts = LEVADA_TRY(server_.Hosts(url));
    const auto connections = static_cast<std::size_t>(copy_connections_);
    return std::make_unique<ServerSource>(ServerSource::Options{
        .hosts = std::move(hosts),
        .filter = std::move(filter),
        .sent = sent_,
        .start = start_,
        .on_gap = capture_.on_gap,
        .log_only = log_only_ && start_ != StartPoint(NamedStart::kSnapshot),
        .copy_connections = connections != 0 ? connections : std::clamp<std::size_t>(UsableCores(), 2, 8),
        .server_id = static_cast<std::uint32_t>(server_id_)});
  }

 private:
  static constexpr std::int64_t kMostCopyConnections = 64;

  const ServerOptions& server_;
  CaptureOptions capture_;
  SentTables sent_;
  bool log_only_ = false;
  StartPoint start_ = NamedStart::kSnapshot;
  std::int64_t copy_connections_ = 0;
  std::int64_t server_id_ = 0;
};

}  // namespace

std::unique_ptr<SourceConnector> MakeServerConnector() {
  auto server = std::make_unique<ServerOptions>();
  auto log = std::make_unique<LogConnector>(*server);
  return sql::MakeSourceConnector(std::move(server), std::move(log));
}

}  // namespace levada::mysql
