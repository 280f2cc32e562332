#pragma once

#include <optional>
#include <span>

#include "connectors/mysql/binlog/event_feed.h"
#include "connectors/mysql/capture/bookmark.h"
#include "databases/table_filter.h"
#include "engine/inspector.h"
#include "engine/source.h"

/// What the inspectors of a server and of binlog files share.
namespace levada::mysql {

/// The place, and what is left of the copy.
Standing StandingAt(const Bookmark& bookmark);

/// A binlog as it is now.
struct LogView {
  EventFeed& feed;  ///< From `after` or before it.
  LogPoint after;
  std::span<const LogPosition> ends;
  Instant now;  ///< By the clock of whoever wrote it.
};

/// Sets the backlog and the lag. Both are 0 if all that follows is of tables that `filter` leaves out.
Result<void> MeasureBacklog(const LogView& log, const TableFilter& filter, Standing& standing);

/// Starts `source` as a run would, and stops it at its first checkpoint, before it has passed on any row.
Result<Checkpoint> Rehearse(Source& source, std::optional<Checkpoint> resume_from);

/// For a check: where a source that was rehearsed goes on from.
Result<std::string> SayStart(const Result<Checkpoint>& start, bool resumes);

}  // namespace levada::mysql
