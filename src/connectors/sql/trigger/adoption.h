#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "connectors/sql/trigger/adopted_rows.h"
#include "connectors/sql/trigger/progress.h"
#include "model/change_batch.h"

namespace levada::sql::trigger {

/// Reads a log whose rows hold a key and a flag, and which the user's triggers may use again for each change
/// of that key. So a row is marked only after the sink has committed, under its lock, and if the table then
/// still holds what was delivered. A change that came before the lock is seen by that test, and one that
/// comes after it sets the flag again.
///
/// Committed may be called from any thread, and the rest from one.
class Adoption {
 public:
  /// What one page of the log had that is new.
  struct News {
    ChangeBatch batch;
    std::size_t weight = 0;
    std::shared_ptr<const InFlight> in_flight;  ///< With these.
  };

  /// Starts over from a committed position, which may be null.
  void Resume(const InFlight* in_flight);

  /// Must be called before Next, and when the table's shape has changed.
  Result<void> Open(Session& session, const AdoptedLog& options, const Relation& table);

  /// Reads on in a pass over the pending rows. Nothing ends the pass, and the next call starts another.
  Result<std::optional<News>> Next(Session& session, std::size_t bytes);

  /// Whether the last pass ended early, because too much awaits a commit.
  [[nodiscard]] bool is_full() const { return is_full_; }

  /// For when the sink is given rows in another way, so that what was delivered here may not be what it has.
  std::shared_ptr<const InFlight> Forget();

  /// Marks the rows of the parcels up to that number. One that is locked or has changed stays pending.
  Result<void> Committed(Session& session, std::int64_t parcels);

 private:
  Result<void> MarkCommitted(Session& session);

  std::mutex mutex_;
  std::optional<AdoptedRows> log_;
  InFlight in_flight_;
  std::int64_t committed_ = 0;
  std::size_t page_bytes_ = 1 << 20;
  std::string after_;           ///< The last id of this pass.
  std::set<std::string> seen_;  ///< In this pass.
  bool is_full_ = false;
};

}  // namespace levada::sql::trigger
