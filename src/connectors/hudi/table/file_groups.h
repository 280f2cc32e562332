#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/format/file_names.h"
#include "connectors/hudi/store/storage.h"

namespace levada::hudi {

/// One version of a file group: a base file, and the logs that were written over it. It has no base file if
/// another writer began the group with a log, or while the compaction that is to write one is pending.
struct Slice {
  std::string time;
  std::string base_file;
  std::vector<std::string> logs;  ///< Oldest first.
  std::uint64_t base_bytes = 0;
  std::uint64_t log_bytes = 0;
  int last_log_version = 0;

  [[nodiscard]] std::uint64_t bytes() const { return base_bytes + log_bytes; }

  /// Logs must come in their order.
  void Add(const FileName& name, std::uint64_t file_bytes);
  [[nodiscard]] std::vector<std::string> Files() const;
};

struct FileGroup {
  std::string partition;
  std::string id;
  std::vector<Slice> slices;  ///< Oldest first. Empty until a commit has written the group.
  std::string replaced_at;    ///< The time of the commit that took it out of the table, if one has.

  [[nodiscard]] bool is_live() const { return replaced_at.empty() && !slices.empty(); }

  /// The slice that a reader saw just after the commit at `time`, if any.
  [[nodiscard]] const Slice* SliceAt(std::string_view time) const;

  /// The slice that starts at `time`, which is added if there is none.
  Slice& SliceFrom(const std::string& time);
};

/// Numbers a table's groups for as long as it is open. None is used twice, and none is 0.
using GroupId = std::uint32_t;
using FileGroups = std::map<GroupId, FileGroup>;

inline constexpr std::string_view kPartitionMarker = ".hoodie_partition_metadata";

/// What a table's directories hold, committed or not.
struct Listing {
  struct DataFile {
    std::string partition;
    FileName name;
    std::uint64_t bytes = 0;
  };

  static Result<Listing> Of(const Storage& storage, const std::string& table_path);

  std::vector<DataFile> files;  ///< By group, slice and version.
  std::set<std::string> partitions;
};

}  // namespace levada::hudi
