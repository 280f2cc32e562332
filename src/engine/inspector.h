#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "engine/backlog.h"
#include "model/checkpoint.h"

/// What `validate`, `status` and `reset` ask of an endpoint. An inspector changes nothing: it creates no
/// table, topic or folder, takes no lock and fences no one, so it is safe beside the running pipeline. No
/// call waits longer than it takes to find that a server does not answer.
namespace levada {

class Sink;

/// The outcome of one check.
struct Finding {
  std::string subject;          ///< A few words, such as "binlog format".
  Result<std::string> outcome;  ///< What was found, or why the pipeline cannot run.
  bool warns = false;           ///< It can run, but the user should know what was found.
};

/// Where a pipeline stands in its source, for people.
struct Standing {
  /// Each a label and its value, such as "binlog" and "binlog.000412:5310".
  std::vector<std::pair<std::string, std::string>> positions;
  std::optional<Backlog> backlog;
  std::optional<std::chrono::milliseconds> lag;  ///< The age of the oldest change that waits; 0 if none does.
  std::optional<Error> fault;                    ///< Why those two are not known, as when a server is down.
};

/// The position at which a source of tables truncates them all and copies them again.
inline constexpr std::string_view kSnapshotPosition = "snapshot";

/// Whether this user could write in the directory `path`, once it is made. Gives the path.
Result<std::string> CheckWritableDirectory(const std::string& path);

class SourceInspector {
 public:
  virtual ~SourceInspector() = default;

  /// Reachability, grants and settings, and whether the source can still go on from `saved`.
  virtual std::vector<Finding> Check(const std::optional<Checkpoint>& saved) = 0;

  /// By default the splits as they are, with no lag. It gives the positions even if the source is down.
  virtual Result<Standing> Describe(const Checkpoint& saved);

  /// A checkpoint at `position`, which is spelled as the source's `start` is. Refused by default.
  virtual Result<Checkpoint> Move(const std::optional<Checkpoint>& saved, std::string_view position);

  /// `saved`, changed so that the next run copies `table` again. Refused by default.
  virtual Result<Checkpoint> Recopy(const Checkpoint& saved, std::string_view table);
};

class SinkInspector {
 public:
  virtual ~SinkInspector() = default;

  /// Reachability, grants and settings.
  virtual std::vector<Finding> Check() = 0;

  /// What Sink::Recover would return now. A damaged position is a kBadData error.
  virtual Result<std::optional<Checkpoint>> Peek() = 0;

  /// Fails if a truncation would take rows that the pipeline's own copy does not put back.
  virtual Result<void> CheckRefills() { return {}; }
};

class ServiceInspector {
 public:
  virtual ~ServiceInspector() = default;

  virtual std::vector<Finding> Check() = 0;

  /// Each reader that has a position, with a sink that holds it. With none, one that stands for the first.
  virtual Result<std::vector<std::pair<std::string, std::unique_ptr<Sink>>>> Readers() = 0;
};

}  // namespace levada
