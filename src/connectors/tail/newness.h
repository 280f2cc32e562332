#pragma once

#include <functional>
#include <set>
#include <string>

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

  /// Whether it is sure that no known log has the stranger's lines.
  Result<bool> IsNew(const Stranger& stranger, Content& content);

 private:
  Result<bool> IsCopyOf(const LogFile& log, const Stranger& stranger, Content& content) const;
  [[nodiscard]] bool MayBeCopy(const Stranger& stranger, const LogFile& log) const;
  bool StillHolds(const LogFile& log);

  Roster& roster_;
  UnsettledNames& unsettled_;
  const FileTime now_;
  std::set<const LogFile*> still_held_;
  std::set<std::string> looked_at_;
};

}  // namespace levada::tail
