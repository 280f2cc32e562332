#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "base/result.h"
#include "connectors/hudi/format/layout.h"
#include "connectors/hudi/format/metadata.h"
#include "connectors/hudi/format/streamer_mark.h"
#include "connectors/hudi/format/timeline.h"
#include "connectors/hudi/store/arrow_calls.h"
#include "connectors/hudi/table/file_groups.h"
#include "formats/avro/schema.h"

namespace levada::hudi {

/// What the user allows a writer to do to a table.
struct Terms {
  bool drops_indexes = false;  ///< Those that ChosenIndexes names go with the metadata table.
};

/// A table, and what this process knows of it. Whoever changes the files keeps this true; after a failure it
/// is not, and the table must be opened again. For one thread at a time.
class Table {
 public:
  /// For the one process that may write it: takes the lock, reads the timeline, and removes any metadata
  /// table. The table need not exist yet. One that levada cannot write is refused as it is. `storage` must
  /// outlive the result.
  static Result<std::unique_ptr<Table>> Open(const Storage& storage, std::string path, Terms terms = {});

  /// The table as it is now, loaded. Takes no lock and changes nothing, so a writer may be at work.
  static Result<std::unique_ptr<Table>> OpenToRead(const Storage& storage, std::string path);

  /// The same, but the table need not exist.
  static Result<std::unique_ptr<Table>> Glance(const Storage& storage, std::string path);

  /// For a task of the process that holds the lock, which says what Load would find. Reads only the
  /// properties and the timeline, if there are any yet.
  static Result<std::unique_ptr<Table>> OpenForTask(const Storage& storage, std::string path) {
    return Start(storage, std::move(path));
  }

  /// Fails where Open would refuse, and changes nothing. Gives the table, as OpenToRead does, if it awaits a
  /// takeover, and otherwise null.
  static Result<std::unique_ptr<Table>> Vet(const Storage& storage, std::string path, Terms terms);

  // Parts of the table at `path`, without its lock. Both fail if there is none.
  static Result<Layout> Peek(const Storage& storage, const std::string& path);
  static Result<Timeline> ReadTimeline(const Storage& storage, const std::string& path);

  /// Reads the files and the newest commits.
  Result<void> Load();

  /// Stores `layout`, and makes `hoodie.properties` agree with it if levada made the table.
  Result<void> SaveProperties();

  /// Must precede each commit. Creates the table, or mends its properties if Spark has rewritten them. Fails,
  /// with kTransient, if something else has changed the timeline or the layout.
  Result<void> MakeReady();

  /// The columns that its files hold.
  [[nodiscard]] FieldsPtr FileFields() const;

  /// Their Avro schema, which in a log has Hudi's own columns too.
  [[nodiscard]] std::string AvroSchema(bool with_meta_columns = false) const;

  Result<CommitMetadata> ReadCommit(const Event& commit) const;

  /// Starts a group that has no file yet.
  GroupId AddGroup(std::string partition, std::string file_id);

  [[nodiscard]] const Storage& storage() const { return *storage_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Properties& properties() const { return properties_; }
  [[nodiscard]] bool exists() const { return !properties_text_.empty(); }
  [[nodiscard]] bool is_locked() const { return lock_ != nullptr; }

  /// Where its old instants go.
  [[nodiscard]] std::string ArchiveDirectory() const;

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
  std::optional<StreamerMark> mark;  ///< The newest, whoever wrote it, which every commit repeats too.
  avro::TypePtr foreign_schema;      ///< In another writer's table, the schema whose details are to be kept.

  double bytes_per_row = 0;  ///< In the base files of recent commits. 0 if that is not known.

 private:
  Table(const Storage& storage, std::string path, Timeline loaded)
      : timeline(std::move(loaded)), storage_(&storage), path_(std::move(path)) {}

  /// Reads the properties, the layout and the timeline.
  static Result<std::unique_ptr<Table>> Start(const Storage& storage, std::string path);

  Result<void> CheckReadable() const;
  Result<void> CheckWritable() const;
  Result<void> LoadGroups();
  Result<void> LoadCommits();
  Result<void> TakeSchema(std::string_view text);
  Result<void> WriteProperties(Properties wanted);
  Result<void> RemoveMetadataTable();

  const Storage* storage_;
  std::string path_;
  Storage::Lock lock_;
  Terms terms_;
  std::string properties_text_;  ///< Empty if there is no table yet.
  Properties properties_;
  Layout saved_layout_;
  GroupId last_group_ = 0;
};

/// The rows and bytes of the base files among `files`, as bytes per row. `otherwise` if they are too few to
/// tell.
double BytesPerRow(const std::vector<WriteStat>& files, double otherwise);

}  // namespace levada::hudi
