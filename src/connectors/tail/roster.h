#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/tail/ledger.h"
#include "connectors/tail/log_file.h"
#include "connectors/tail/selection.h"
#include "engine/backlog.h"

namespace levada::tail {

/// The names that a log is called by: its file's, its first file's, and that of all its generations.
std::set<std::string> NamesOf(const LogFile& log);

/// The logs that are called by one name.
struct Namesakes {
  std::vector<LogFile*> all;
  std::vector<LogFile*> bearers;  ///< Those whose file has that very name.
  std::vector<LogFile*> lost;
  bool one_began_so = false;  ///< It is the name of some log's first file.
};

/// The logs that a pipeline knows, by number and by name. Only so many of them are kept open.
class Roster {
 public:
  explicit Roster(const Ledger::Saved& saved);

  LogFile& Add(const std::string& first_path, const std::string& path, const FileStatus& status);
  void Forget(const LogFile& log);

  /// The patterns may have changed since the positions were saved.
  void ForgetUnselected(const Selection& selection);

  /// Call it when paths have changed, or logs were lost or found.
  void Invalidate() { indexed_ = false; }

  /// Call it after `log` may have been opened. It may close others.
  void NoteOpen(const LogFile& log);

  [[nodiscard]] LogFile* Find(LogNumber number);

  /// The one that was last found at `path`, unless it is lost.
  [[nodiscard]] LogFile* At(std::string_view path);

  /// Those called `name` that a file in `directory` may be a rotation of. Where such a log is written, files
  /// are taken for its own rotations and no other's.
  [[nodiscard]] const Namesakes& Near(std::string_view directory, std::string_view name);

  /// Whether `log` was rotated away, and its writer has gone on to the next file.
  [[nodiscard]] bool IsSuperseded(const LogFile& log);

  /// Warns of a file or directory that cannot be read, unless it did so before. Scans try it again.
  void Complain(const Error& error);
  [[nodiscard]] const std::optional<Error>& first_complaint() const { return first_complaint_; }

  /// As of when each log was last looked at.
  [[nodiscard]] Backlog backlog() const;

  [[nodiscard]] std::map<LogNumber, LogFile>& logs() { return logs_; }
  [[nodiscard]] Ledger& ledger() { return ledger_; }
  [[nodiscard]] FileTime since() const { return since_; }

 private:
  void Index(LogFile& log);
  void IndexAll();

  /// Of those that began in `directory`. An empty one stands for all.
  [[nodiscard]] const Namesakes& Called(std::string_view directory, std::string_view name);

  FileTime since_;
  Ledger ledger_;
  std::map<LogNumber, LogFile> logs_;
  LogNumber least_free_ = 0;  ///< No smaller number is.

  bool indexed_ = false;
  std::map<std::string, LogFile*, std::less<>> by_path_;
  std::map<std::string, Namesakes, std::less<>> by_name_;

  std::size_t most_open_;
  std::deque<LogNumber> open_order_;
  std::set<LogNumber> open_;

  std::set<std::string> complaints_;
  std::optional<Error> first_complaint_;
};

}  // namespace levada::tail
