#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/files/file_format.h"
#include "connectors/files/journal.h"
#include "connectors/files/roll.h"
#include "connectors/files/share.h"
#include "connectors/files/task_group.h"

namespace levada::files {

/// The drafts since the last commit: it opens them, fills them, and ends them at their limits.
/// For one thread at a time. After a failure it is good for nothing.
class OpenFiles {
 public:
  struct Settings {
    Roll roll;
    std::optional<std::string> suffix;  ///< In place of the format's extension.
    std::size_t most_open = 0;
    std::size_t most_buffered = 0;  ///< Bytes, over all files.
    std::string token;              ///< Keeps names apart from those of other processes.
  };

  struct Ended {
    TaskGroup finishing;  ///< The drafts are whole once this has been waited for.
    std::vector<Draft> drafts;
    std::int64_t last_stamp = 0;
  };

  /// What the references name must outlive this. Every name will have a number above `last_stamp`.
  OpenFiles(const Settings& settings, const FileFormat& format, const Store& store, const Journal& journal,
            ThreadPool& pool, std::int64_t last_stamp);

  /// `chunk` is the whole share, encoded.
  Result<void> Add(const Share& share, Chunk chunk);

  /// Ends every file, and hands over all drafts so far.
  Result<Ended> EndAll();

 private:
  struct Open {
    std::unique_ptr<FileWriter> writer;
    SchemaPtr schema;
    std::size_t records = 0;
    std::uint64_t last_use = 0;
  };
  using Files = std::map<Series, Open>;

  /// How many more of a share's records its file can take, supposing each to be of that size. At least one.
  [[nodiscard]] std::size_t RoomFor(const Share& share, double record_size) const;

  Result<void> Append(const Share& share, Chunk chunk, std::size_t records);
  Result<Files::iterator> Start(const Share& share);
  Result<void> End(Files::iterator file);
  Result<void> FlushLargest();

  const Settings& settings_;
  const FileFormat& format_;
  const Store& store_;
  const Journal& journal_;

  Files files_;
  std::vector<Draft> drafts_;
  TaskGroup finishing_;
  std::int64_t last_stamp_;
  std::uint64_t uses_ = 0;
  std::size_t buffered_ = 0;
  bool has_warned_of_crowding_ = false;
};

}  // namespace levada::files
