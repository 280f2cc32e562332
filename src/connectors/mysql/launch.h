#pragma once

#include <variant>

#include "connectors/mysql/capture/capture.h"
#include "connectors/mysql/server.h"
#include "connectors/mysql/start_point.h"

namespace levada::mysql {

/// The hint of an error whose way out is a new copy.
inline constexpr std::string_view kCopyAgain =
    "`levada reset --position snapshot` has the tables truncated and copied again";

/// How one run on one server begins.
struct Launch {
  std::variant<LogPosition, GtidSet> dump_from;
  Bookmark bookmark;
  CaptureBounds bounds;
  std::vector<TableName> stale;  ///< See Capture::Options.
  LogPoint floor;                ///< See CopyOptions.
  LogPoint sifted_from;          ///< Likewise.
};

/// What a launch is planned from. Planning leaves `history` with the present loaded.
struct LaunchSite {
  Server& server;
  History& history;
  const TableFilter& filter;
  std::stop_token stop;
};

/// The first run of a pipeline.
Result<Launch> LaunchAt(const StartPoint& start, const LaunchSite& site);

/// Whether `server` can carry on from `position`: it is the same server, or it has all the same transactions.
Result<void> CheckContinues(Server& server, const StreamPosition& position);

/// A later run, on a server that passed CheckContinues. With `copy_new_tables`, those that the filter has
/// gained since the bookmark are copied.
Result<Launch> LaunchFrom(Bookmark bookmark, bool copy_new_tables, const LaunchSite& site);

}  // namespace levada::mysql
