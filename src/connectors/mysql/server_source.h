#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "connectors/mysql/capture_options.h"
#include "connectors/mysql/launch.h"
#include "connectors/mysql/sent_tables.h"
#include "engine/source.h"
#include "engine/spread/splitter.h"

namespace levada::mysql {

/// A server's rows and then its binlog.
class ServerSource final : public Source {
 public:
  struct Options {
    std::vector<ConnectOptions> hosts;  ///< Tried in order.
    TableFilter filter;
    SentTables sent;  ///< Outlasts the hints that it follows, as `delivered_` does.
    StartPoint start;
    GapPolicy on_gap = GapPolicy::kStop;
    bool log_only = false;
    std::size_t copy_connections = 1;
    std::uint32_t server_id = 0;
  };

  explicit ServerSource(Options options);

  Result<void> Read(const SourceRun& run) override;
  [[nodiscard]] SourceSplitter* splitter() override { return splitter_.get(); }
  [[nodiscard]] std::unique_ptr<SourceInspector> Inspect() const override;

 private:
  /// With `afresh`, all is truncated and copied again whatever the start was.
  Result<void> ReadServer(Server& server, SourceRun run, std::optional<Bookmark> bookmark, bool afresh) const;

  Options options_;
  std::unique_ptr<SourceSplitter> splitter_;

  /// The sink's hint outlasts the checkpoint that brought it, since a retry resumes from the source's own.
  std::string delivered_;
  bool has_read_ = false;
};

/// The first host that is set up right and can carry on from `bookmark`.
Result<Server> ChooseServer(const ServerSource::Options& options, const std::optional<Bookmark>& bookmark,
                            const std::stop_token& stop);

/// The filter, as it applies to the names of that server.
TableFilter FilterOn(const Server& server, const ServerSource::Options& options);

/// Refuses the checkpoint of another way to capture.
Result<Bookmark> BookmarkOf(const Checkpoint& saved);

/// A checkpoint from which a run truncates every table and copies it, whatever its `start` is.
Checkpoint CopyEverythingAgain();

/// Says how to go on, if `error` is that the position is lost.
Error WithWayPastGap(Error error);

}  // namespace levada::mysql
