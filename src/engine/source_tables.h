#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <vector>

#include "base/result.h"
#include "engine/reconcile/deletion_limit.h"
#include "engine/table_scan.h"

namespace levada {

struct SourceTable {
  SchemaPtr schema;
  TableScan scan;
};

/// What the user asks of a comparison. Where nothing is set, the reconciler chooses.
struct ComparisonRules {
  std::optional<std::chrono::milliseconds> interval;  ///< The pause between rounds.
  std::optional<std::chrono::milliseconds> settle;    ///< How long a difference must last for `verify`.
  reconcile::DeletionLimit most_deleted;
};

/// A source's tables, for the reconciler. Called from one thread at a time.
class SourceTables {
 public:
  virtual ~SourceTables() = default;

  /// The tables as of one moment, which the source holds on to for as long as any of them lives. Their scans
  /// run one at a time.
  virtual Result<std::vector<SourceTable>> Open(const std::stop_token& stop) = 0;

  [[nodiscard]] virtual const ComparisonRules& rules() const = 0;
};

}  // namespace levada
