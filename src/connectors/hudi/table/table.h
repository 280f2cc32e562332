#pragma once

#include <memory>
#include <set>
#include <string>

#include "base/result.h"
#include "connectors/hudi/format/arrow_calls.h"
#include "connectors/hudi/format/layout.h"
#include "connectors/hudi/format/metadata.h"
#include "connectors/hudi/format/timeline.h"
#include "connectors/hudi/table/file_groups.h"

namespace levada::hudi {

/// A table that this process alone may write, and what it knows of it. Whoever changes the files keeps this
/// true; after a failure it is not, and the table must be opened again. For one thread at a time.
class Table {
 public:
  /// Takes the lock, and reads the timeline. The table need not exist yet. Fails on one that levada cannot
  /// write. `storage` must outlive the result.
  static Result<std::unique_ptr<Table>> Open(const Storage& storage, std::string path);

  /// The layout of the table at `path`, without its lock. Fails if there is none that levada made.
  static Result<Layout> Peek(const Storage& storage, const std::string& path);

  /// Reads the files and the newest commits. No write may be pending.
  Result<void> Load();

  /// Stores `layout`, and makes `hoodie.properties` agree with it and deny a metadata table.
  Result<void> SaveProperties();

  /// Must precede each commit. Creates the table, or mends its properties if Spark has rewritten them. Fails,
  /// with kTransient, if something else has changed the timeline.
  Result<void> MakeReady();

  Result<CommitMetadata> ReadCommit(const Event& commit) const;

  /// Starts a group that has no file yet.
  GroupId AddGroup(std::string partition, std::string file_id);

  [[nodiscard]] const Storage& storage() const { return *storage_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// The path of `name` within `.hoodie`.
  [[nodiscard]] std::string MetaPath(std::string_view name) const { return Join(path_ + "/.hoodie", name); }
  [[nodiscard]] std::string PathOf(const std::string& partition, const std::string& file) const {
    return Join(Join(path_, partition), file);
  }

  Timeline timeline;
  FileGroups groups;
  std::set<std::string> partitions;

  // What the next commit will say.
  Layout layout;
  FieldsPtr fields;  ///< Null until the table has been given its shape.
  Extra carried;     ///< What levada's newest commit says of its pipeline, which every commit repeats.

  double bytes_per_row = 0;  ///< In the base files of recent commits. 0 if that is not known.

 private:
  Table(const Storage& storage, std::string path, Storage::Lock lock, Timeline loaded)
      : timeline(std::move(loaded)), storage_(&storage), path_(std::move(path)), lock_(std::move(lock)) {}

  Result<void> LoadGroups();
  Result<void> LoadCommits();

  const Storage* storage_;
  std::string path_;
  Storage::Lock lock_;
  std::string properties_text_;
  Layout saved_layout_;
  GroupId last_group_ = 0;
};

/// The rows and bytes of the base files among `files`, as bytes per row. `otherwise` if they are too few to
/// tell.
double BytesPerRow(const std::vector<WriteStat>& files, double otherwise);

}  // namespace levada::hudi
