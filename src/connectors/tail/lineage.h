#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "connectors/tail/content.h"
#include "connectors/tail/log_file.h"
#include "connectors/tail/roster.h"
#include "connectors/tail/selection.h"

/// Whether a file that has turned up holds a log that is already known.
namespace levada::tail {

/// A listed file that no log is known to be in.
struct Stranger {
  std::string path;
  std::string home;  ///< Its directory, or the one that rotation is thought to have moved it from.
  FileStatus status;
  Selection::Role role = Selection::Role::kNone;
  bool is_history = false;  ///< It is not named, and was last written before the pipeline first started.
  bool has_twin = false;    ///< It ends in .gz, and the name without that is a stranger too.
  bool taken = false;
  std::optional<std::uint64_t> first_line;  ///< Once it has been read.
};

/// The stranger's path without its .gz. Empty if it has none.
std::string TwinOf(const Stranger& stranger);

enum class Search : std::uint8_t {
  kNotFound,
  kFound,
  kUnreadable,  ///< A file that may hold it cannot be read.
  kUnsettled,   ///< Files are being moved or written, so ask again.
};

/// Finds the copies of lost logs among the strangers of one scan.
class HeirSearch {
 public:
  /// `strangers` and the lost logs must stay where they are while this lives.
  HeirSearch(Roster& roster, std::span<Stranger> strangers);

  /// Moves a lost log into the stranger that holds a copy of it, and takes that. One whose name is no
  /// rotation of the log's must prove more.
  Search Find(LogFile& lost);

 private:
  /// Strangers that many logs may look through. Once one is read, only logs that start as it does meet it.
  class Pool {
   public:
    void Add(Stranger& stranger) { unread_.push_back(&stranger); }

    /// Those that may start so, in no order.
    std::vector<Stranger*> StartingWith(std::uint64_t first_line);

   private:
    std::size_t looks_ = 0;
    std::vector<Stranger*> unread_;
    std::map<std::uint64_t, std::vector<Stranger*>> by_first_line_;
  };

  /// Those whose names may be rotations of its own, and that may start as it does.
  std::vector<Stranger*> RelativesOf(const LogFile& lost);

  const FileTime since_;
  std::map<const Namesakes*, Pool> by_base_;  ///< The keys only tell pools apart, and may dangle.
  std::map<const LogFile*, std::vector<Pool*>> pools_of_;
  Pool named_;
};

/// Whether all that `copy` holds so far is the start of `original`.
Result<bool> IsCopy(Content& copy, bool is_twin, Content& original);

}  // namespace levada::tail
