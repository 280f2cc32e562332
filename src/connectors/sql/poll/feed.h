#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/shared_map.h"
#include "connectors/sql/source/method.h"
#include "engine/shape_memory.h"
#include "engine/source.h"

namespace levada::sql {

/// What a source that reads by queries gives its pipeline: rows, the news of its tables, and checkpoints that
/// hold a text for each table. docs/sync.md describes them.
class Feed {
 public:
  /// How a table differs from what the sink was last given of it.
  enum class News : std::uint8_t {
    kNone,
    kValues,    ///< Rows that it was given may have other values now.
    kIdentity,  ///< They are known by another key, or by none, so they cannot be mended one by one.
  };

  /// The text of a table that a reset wants truncated and copied again.
  static constexpr std::string_view kDisowned = "reset";

  /// The option `records`, which says whether rows are records and not changes of a table.
  static void Declare(OptionSet& options, bool* as_records);

  /// Refuses a checkpoint that another way to capture made. `run` must outlive the feed.
  static Result<Feed> Open(const Subject& subject, const SourceRun& run, std::string_view method,
                           bool as_records);

  [[nodiscard]] const SourceRun& run() const { return *run_; }
  [[nodiscard]] bool as_records() const { return as_records_; }
  [[nodiscard]] bool feeds_tables() const { return run_->sink.keeps_tables && !as_records_; }
  [[nodiscard]] std::size_t fetch_bytes() const;

  /// The text that was kept for a table. Empty if none was.
  [[nodiscard]] std::string_view Recall(const TableName& table) const;
  void Keep(const TableName& table, std::string text);

  /// For people: each table's name, and its text.
  [[nodiscard]] std::map<std::string, std::string> ListTexts() const;

  /// As the next Mark would give it.
  [[nodiscard]] Checkpoint position() const { return position_.ToCheckpoint(); }

  /// The one text about the server's writers.
  [[nodiscard]] std::string_view RecallWriters() const;
  void KeepWriters(std::string text);

  /// HoodieStreamer's checkpoint, if that is what the run resumes from.
  [[nodiscard]] const std::string& inherited() const { return inherited_; }
  void KeepForStreamer(std::optional<std::string> text);

  /// Tells a sink that keeps tables of a table that is new or altered. The caller acts on the news before the
  /// next Mark. A table that is kDisowned is truncated, and loses its text.
  Result<News> Announce(Session& session, const Relation& relation);

  /// Forgets the tables that are not among `present`, and tells such a sink of those that were dropped.
  Result<void> Retire(Session& session, std::span<const Relation> present);

  Result<void> Truncate(const TableName& table);
  Result<void> Send(Fetched fetched, Op op, const TableSchema& schema);

  /// Sends the images that are `chosen`.
  Result<void> Send(TableRows rows, const std::vector<bool>& chosen, Op op, std::size_t weight);

  /// Says that a run may resume from the texts as they are now, after all that was sent.
  Result<void> Mark();

 private:
  /// Cheap to copy, since most marks are never committed.
  struct Position {
    [[nodiscard]] Checkpoint ToCheckpoint() const;

    std::string source;
    SharedMap<std::string> splits;
    SharedMap<std::shared_ptr<const Blob>> blobs;
    std::shared_ptr<const ShapeMemory> shapes;  ///< Null until some are kept.
  };

  Feed(const SourceRun& run, bool as_records) : run_(&run), as_records_(as_records) {}

  Result<void> Resume(const Checkpoint& saved);
  [[nodiscard]] std::string_view TextCalled(const std::string& name) const;
  void KeepText(const std::string& name, std::string text);
  Result<void> Send(Entry entry);
  [[nodiscard]] Origin Now() const;
  void KeepShapes();

  const SourceRun* run_;
  bool as_records_;
  Position position_;
  std::string inherited_;
  std::shared_ptr<const std::string> log_;
  std::map<TableName, SchemaPtr> shapes_;
  bool has_new_shapes_ = false;
};

/// One round's work. Says whether it left some for the next.
using RoundOfQueries = std::function<Result<bool>(Session&, std::span<const Relation>)>;

/// Connects, and runs rounds with a pause between them, until a stop is requested or one fails. A `once` run
/// has one round. A round that fails because a table was altered meanwhile is kTransient.
Result<void> RunRounds(const Subject& subject, const SourceRun& run, std::chrono::milliseconds default_pause,
                       const RoundOfQueries& round);

}  // namespace levada::sql
