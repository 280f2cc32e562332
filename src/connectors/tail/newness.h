#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/result.h"
#include "connectors/tail/lineage.h"
#include "connectors/tail/roster.h"

namespace levada::tail {

/// The unrotated names of the logs whose files were moving during a scan.
using UnsettledNames = std::set<std::string, std::less<>>;

/// Keeps a copy from being read while its original holds the same lines. For one scan, after its listing.
class NewnessCheck {
 public:
  /// `roster` and `unsettled` must outlive this. It adds the logs that it finds moving to the latter.
  NewnessCheck(Roster& roster, UnsettledNames& unsettled, FileTime now)
      : roster_(roster), unsettled_(unsettled), now_(now) {}

  /// Whether it is sure that no known log has the stranger's lines. Between calls the roster may gain logs,
  /// but must not change otherwise.
  Result<bool> IsNew(const Stranger& stranger, Content& content);

 private:
  /// What a file must share with a namesake to be taken for its rotation: a directory, or a first line.
  using Tie = std::variant<std::string_view, std::uint64_t>;

  /// Namesakes by their ties, since there may be one in each of thousands of directories.
  struct Kin {
    std::size_t sorted = 0;  ///< How many of them have been put here.
    std::map<Tie, std::vector<const LogFile*>> bearers;
    std::map<Tie, std::vector<const LogFile*>> others;
  };

  /// The bearers of `name` that have any of the ties and, `with_others`, the rest that were not yet given for
  /// that tie. None is lost.
  std::vector<const LogFile*> TakeTied(const Namesakes& namesakes, std::string_view name,
                                       std::span<const Tie> ties, bool with_others);

  Result<bool> IsCopyOf(const LogFile& log, const Stranger& stranger, Content& content) const;
  [[nodiscard]] bool MayBeCopy(const Stranger& stranger, const LogFile& log) const;
  bool StillHolds(const LogFile& log);

  Roster& roster_;
  UnsettledNames& unsettled_;
  const FileTime now_;
  std::set<const LogFile*> still_held_;
  std::set<std::string> looked_at_;
  std::map<const Namesakes*, Kin> kin_;
};

}  // namespace levada::tail
