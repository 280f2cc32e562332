#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/sql/sink/stored.h"
#include "connectors/sql/sink/tenure.h"
#include "model/checkpoint.h"

namespace levada::sql {

/// What the sink's own tables hold of a pipeline. They need no tenure.
Result<std::optional<Checkpoint>> ReadCheckpoint(Session& session, const SinkSettings& settings);
Result<std::vector<Holding>> ReadHoldings(Session& session, const SinkSettings& settings);

/// A pipeline's state in the sink's own tables. All that it writes is part of the tenure's transaction.
class Ledger {
 public:
  Ledger(Tenure& tenure, const SinkSettings& settings) : tenure_(tenure), settings_(settings) {}

  Result<std::optional<Checkpoint>> LoadCheckpoint();
  Result<void> Save(const Checkpoint& checkpoint);

  /// Removes the checkpoint and its blobs without reading them.
  Result<void> EraseCheckpoint();

  Result<std::vector<Holding>> LoadHoldings() { return ReadHoldings(tenure_.reader(), settings_); }
  Result<void> Save(const Holding& holding);

  /// Fails if another pipeline owns the table, or this one's shard of it.
  Result<void> CheckUnowned(const TableName& target);
  Result<void> Release(const TableName& target);

  // The steps that wait for a commit, in their order.
  Result<void> PutOff(const Step& step);
  Result<std::optional<Step>> FirstPutOff();
  Result<void> RemoveFirstPutOff();

  /// The hash of a table's definition before the first of those steps altered it, if that may have happened.
  Result<std::optional<std::string>> LoadAltering();
  Result<void> SaveAltering(const std::optional<std::string>& hash);

 private:
  Result<void> SaveBlob(const std::string& name, std::string_view bytes);
  Result<void> RemoveBlob(const std::string& name);
  Result<void> SaveField(std::string_view field, const std::optional<std::string>& text);
  [[nodiscard]] std::string TargetHash(const TableName& target) const;
  [[nodiscard]] std::string ShardHash() const;

  Tenure& tenure_;
  const SinkSettings& settings_;
  std::set<std::string> saved_hashes_;
  std::uint64_t steps_put_off_ = 0;
  std::string first_step_;
};

}  // namespace levada::sql
