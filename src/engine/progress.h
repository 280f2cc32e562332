#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "engine/backlog.h"

namespace levada {

class RunProgress;

/// A pipeline at one moment, for the terminal, the metrics and the status page. Every list and text is
/// bounded. Texts are as the source gave them, so they need not be UTF-8 and may hold control characters.
struct ProgressReport {
  using Time = std::chrono::system_clock::time_point;

  enum class Phase : std::uint8_t { kStarting, kCopying, kStreaming, kRetrying, kDone, kFailed };

  /// Copied rows and records are kRead.
  enum Operation : std::uint8_t { kRead, kCreate, kUpdate, kDelete, kCascade, kOperations };

  struct TableCopy {
    std::string table;
    std::uint64_t rows = 0;
    std::optional<std::uint64_t> expected;  ///< An estimate, which `rows` may pass.
    std::optional<Time> began;              ///< Empty while it waits.
    std::optional<Time> ended;
  };

  /// Of all tables, also those that `copies` has no room for.
  struct CopyTotals {
    std::uint64_t tables_copied = 0;
    std::uint64_t tables_left = 0;
    std::uint64_t rows = 0;
    std::uint64_t rows_left = 0;  ///< By the estimates that there are.
  };

  struct Split {
    std::string run;  ///< Its label, where runs come and go.
    std::string name;
    std::string position;  ///< May quote a key.
  };

  struct SchemaEvent {
    Time time;
    std::string table;
    std::string summary;    ///< Such as "added note; dropped fax".
    std::string statement;  ///< May quote values.
  };

  struct Letter {
    Time time;
    std::string reason;
    std::string origin;  ///< Its file or partition.
    std::uint64_t offset = 0;
    std::optional<std::string> record;  ///< Its start. Empty if the pipeline masks.
  };

  /// Whether its source and sink are connected, in every run that it has.
  [[nodiscard]] bool ready() const { return phase == Phase::kCopying || phase == Phase::kStreaming; }

  Phase phase = Phase::kStarting;
  Time began;
  std::size_t runs = 0;
  bool source_connected = false;
  bool sink_connected = false;

  // read + added = delivered + filtered + rejected, since a batch is counted once the sink has taken it.
  std::uint64_t read = 0;
  std::uint64_t added = 0;  ///< By transforms that give more rows than they take.
  std::uint64_t delivered = 0;
  std::uint64_t filtered = 0;
  std::uint64_t rejected = 0;
  std::array<std::uint64_t, kOperations> read_by_operation{};

  /// Delivered, but not known to be committed when the sink had to recover. At most these are counted twice.
  std::uint64_t replayed = 0;

  /// The age of the oldest change that waits, and 0 if none does. Empty before the source is first tried.
  std::optional<std::chrono::milliseconds> lag;
  std::optional<Backlog> backlog;
  std::optional<Time> last_event;  ///< When a row last passed.
  std::uint64_t queue_bytes = 0;

  std::uint64_t commits = 0;
  std::optional<Time> last_commit;
  std::vector<Split> position;  ///< As committed.
  std::size_t splits = 0;       ///< `position` may list fewer.

  std::vector<TableCopy> copies;  ///< The last few that ended, then those under way, then the next few.
  CopyTotals copy_totals;

  std::uint64_t retries = 0;
  std::uint64_t failed_runs = 0;    ///< While the pipeline went on.
  std::optional<Error> last_error;  ///< Stays after the pipeline has recovered. May quote a row.
  std::optional<Time> last_error_time;

  std::uint64_t schema_changes = 0;
  std::vector<SchemaEvent> recent_schema_changes;  ///< Oldest first.
  std::vector<Letter> recent_letters;              ///< Oldest first.
};

/// The live account of one pipeline, over all its runs: a service has one for each reader, and a group one
/// for each share. Safe from any thread.
class Progress {
 public:
  using Clock = std::function<ProgressReport::Time()>;

  explicit Progress(Clock clock = std::chrono::system_clock::now);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  [[nodiscard]] ProgressReport Report() const;

  /// Says that runs will come and go. Until Close the pipeline outlives them, and is ready while it has none.
  /// Without this it ends as its last run does.
  void Open();
  void Close(const Result<void>& outcome);

  /// Counts as read and filtered the rows that a round took beyond those that it gave.
  void SummedUp(std::uint64_t rows);

  /// For the engine. The run is valid until it is passed to End.
  RunProgress& Begin(std::string label);
  void End(RunProgress& run, const Result<void>& outcome);

 private:
  friend class RunProgress;

  void NoteError(const Error& error);
  void NoteEnd(const Result<void>& outcome);

  const Clock clock_;
  mutable std::mutex mutex_;  ///< Also of the runs.
  ProgressReport totals_;     ///< What outlasts a run. Its phase is that of a pipeline with none.
  bool is_open_ = false;
  std::vector<std::unique_ptr<RunProgress>> runs_;  ///< The last stays when it ends, to show where it stood.
};

}  // namespace levada
