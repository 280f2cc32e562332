#include "connectors/sql/trigger/receipts.h"

#include "base/log.h"
#include "connectors/sql/trigger/log_table.h"
#include "connectors/sql/trigger/phrases.h"

namespace levada::sql::trigger {

void Receipts::Take(const Checkpoint& checkpoint) {
  const Result<Position> position = Position::Read(checkpoint);
  LEVADA_CHECK(position.has_value());
  const bool was_idle = session_ != nullptr;
  Result<void> released = Release(*position);
  if (!released && was_idle) {
    // The server may have closed it since the last commit.
    session_.reset();
    released = Release(*position);
  }
  if (!released) session_.reset();
  if (!released && !has_warned_)
    log::Warn("delivered entries stay in the log for now: {}", released.error().message());
  has_warned_ = !released;
}

Result<void> Receipts::Release(const Position& position) {
  for (const auto& [table, progress] : position.tables) {
    // A copy lets go of its own.
    if (progress->log.empty() || progress->phase != Progress::Phase::kFollowing) continue;
    if (released_[table] == progress->batch) continue;
    LEVADA_TRY(
        LogTable(*LEVADA_TRY(Connect()), {table.database, progress->log}, owner_).Release(progress->batch));
    released_[table] = progress->batch;
  }
  if (!settings_.adopted || !position.in_flight) return {};
  return adoption_.Committed(*LEVADA_TRY(Connect()), position.in_flight->parcels);
}

Result<Session*> Receipts::Connect() {
  if (session_) return session_.get();
  session_ = LEVADA_TRY(settings_.subject.database->Connect({}));
  LEVADA_TRY(AvoidGapLocks(*session_));
  if (session_->engine() == Engine::kMySql) {
    LEVADA_TRY(session_->Execute("SET SESSION innodb_lock_wait_timeout = 5, lock_wait_timeout = 5"));
  } else if (session_->engine() == Engine::kPostgres) {
    LEVADA_TRY(session_->Execute("SET lock_timeout = '5s'"));
  }
  return session_.get();
}

}  // namespace levada::sql::trigger
