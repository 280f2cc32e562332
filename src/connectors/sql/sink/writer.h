#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "connectors/sql/sink/cascades.h"

namespace levada::sql {

/// Takes the steps of a pipeline on one connection. After any failure it is good for nothing.
///
/// MySQL cannot alter a table within a transaction. So a step that needs that, and all that follow it, are
/// instead stored in the transaction, and taken once it has committed. What a crash leaves of them is taken
/// at the next start.
class Writer {
 public:
  /// `database` and `settings` must outlive this.
  Writer(const Database& database, std::unique_ptr<Tenure> tenure, const SinkSettings& settings)
      : settings_(settings), tenure_(std::move(tenure)), tables_(database, *tenure_, ledger_, settings) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { std::ignore = Settle(); }

  /// Comes first.
  Result<std::optional<Checkpoint>> Recover();

  Result<void> Play(std::span<const Step> steps);
  Result<std::future<Result<void>>> Commit(Checkpoint checkpoint);

  /// Waits for the statements that are on their way, and says whether one of them failed.
  Result<void> Settle() { return tenure_->Settle(); }

  Result<Judge> JudgeOf(const Edits& edits) { return tables_.JudgeOf(edits); }

  /// Whether the last error was a foreign key of PostgreSQL's.
  [[nodiscard]] bool MetForeignKey() const { return tenure_->reader().error_code() == "23503"; }

 private:
  /// False if it must wait for a commit.
  Result<bool> Take(const Step& step);
  Result<bool> Take(const Edits& edits);
  Result<void> PutOff(const Step& step);
  Result<void> Flush();
  Result<void> CatchUp();

  const SinkSettings& settings_;
  std::unique_ptr<Tenure> tenure_;
  Ledger ledger_{*tenure_, settings_};
  Tables tables_;
  Cascades cascades_{*tenure_, tables_};
  bool is_putting_off_ = false;
  std::map<std::pair<SchemaPtr, TableName>, Judge> judges_;  ///< Of the edits that are put off.
};

}  // namespace levada::sql
