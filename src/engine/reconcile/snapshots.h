#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "engine/kept_tables.h"
#include "engine/reconcile/row_file.h"
#include "model/checkpoint.h"

namespace levada::reconcile {

/// The split that begins with the name of a Backlog's file, which lies among the snapshots.
inline const std::string kBacklogSplit = "diff/backlog";

/// Stands in for the tables of a sink that keeps none: a file of each table's rows as the sink last heard of
/// them. A file is never changed, and counts only while a checkpoint names it, so that it takes effect in the
/// very step that commits its changes.
class Snapshots final : public KeptTables {
 public:
  /// Unless they are `durable`, the files have no names and go with this object.
  Snapshots(std::string directory, bool durable) : directory_(std::move(directory)), durable_(durable) {}

  /// Each place that has a snapshot in `checkpoint`, and its rows. Those are absent if it is disowned.
  static std::map<std::string, std::optional<std::uint64_t>> ListIn(const Checkpoint& checkpoint);

  /// Has `checkpoint` say that the sink has heard of `place`, but not what, so that it is truncated and
  /// copied.
  static void Disown(const std::string& place, Checkpoint& checkpoint);

  /// Stands at `committed` from now on, and removes the files that it does not name.
  void StandAt(const Checkpoint& committed);

  [[nodiscard]] Result<std::string> PlaceOf(const TableName& table) const override;

  /// As if there were no table if its file is lost or damaged, or has another key. Damage that shows only in
  /// the scan is a kTransient error, after which the file is lost.
  Result<KeptTable> Open(const SchemaPtr& fed, const std::stop_token& stop) override;

  /// How many rows the sink has heard of. Nothing if not even of the table.
  [[nodiscard]] std::optional<std::uint64_t> RowsAt(const std::string& place) const;

  struct Draft {
    std::string name;
    RowFileWriter writer;
  };

  Result<Draft> NewDraft();

  /// Makes `draft` durable, and has `next` name it as the snapshot of `place`.
  Result<void> Adopt(const Draft& draft, const std::string& place, Checkpoint& next);

  /// Makes `draft` durable, for some checkpoint to name.
  Result<void> Keep(const Draft& draft);

  /// A file that is not there is a kBadData error.
  [[nodiscard]] Result<RowFileReader> Read(const std::string& name) const;

  bool Remove(const std::string& name);

  /// Removes the snapshot of `place`, or all of them, since they no longer say what the sink has heard.
  Result<void> Lose(const std::string& place);
  Result<void> Lose();

 private:
  struct Entry {
    std::string name;
    std::uint64_t rows = 0;
  };

  static std::map<std::string, Entry> EntriesOf(const Checkpoint& checkpoint);

  std::string directory_;
  bool durable_;
  std::map<std::string, Entry> entries_;  ///< By place.
  std::map<std::string, std::shared_ptr<File>> nameless_;
};

}  // namespace levada::reconcile
