#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "base/result.h"
#include "connectors/hudi/spread/messages.h"
#include "connectors/hudi/write/lake_writer.h"
#include "engine/spread/spread_writer.h"

namespace levada::hudi {

/// The coordinator's half of SpreadWriter: shapes the tables, shares the work out, and collects it. It
/// touches no row.
class Foreman {
 public:
  /// The arguments must outlive it.
  Foreman(LakeWriter& lake, const Location& location, const Settings& settings)
      : lake_(lake), settings_(settings), brief_{.root = location.root()} {}

  std::string Describe();
  Result<Division> Divide(std::span<const Sample> samples, std::size_t slots);
  Result<Assignments> Assign(std::span<const std::string> reports, bool may_overlap, std::size_t slots);
  Result<void> Gather(std::span<const std::string> reports);

 private:
  /// Adds a dealer's report, `scale` times over, to `total`.
  Result<void> Admit(std::string_view report, double scale, DealReport& total);

  /// The table's groups that the rows of `dealt` may change.
  [[nodiscard]] std::vector<const FileGroup*> GroupsFor(const std::string& path, const Dealt& dealt) const;

  [[nodiscard]] bool NeedsKeys(const TableWriter& writer) const;

  /// The bytes that one task is to take, of `total`.
  [[nodiscard]] double ShareOf(double total, std::size_t slots, std::size_t most) const;

  std::vector<WriteTask> ShareGroups(const DealReport& dealt, std::size_t slots);

  LakeWriter& lake_;
  const Settings& settings_;
  Brief brief_;
  std::map<std::string, TableWriter*> writers_;  ///< Of the tables that the job has rows for.
  std::optional<std::uint64_t> dealt_rows_;      ///< Nothing if a split may differ when it is read again.
};

}  // namespace levada::hudi
