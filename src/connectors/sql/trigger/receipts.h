#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "connectors/sql/trigger/adoption.h"
#include "connectors/sql/trigger/settings.h"

namespace levada::sql::trigger {

/// Lets go of what the sink has committed. It has a session of its own, since the last commit of a run comes
/// after the reading has ended. Used by one thread at a time.
class Receipts {
 public:
  Receipts(const Settings& settings, std::int64_t owner, Adoption& adoption)
      : settings_(settings), owner_(owner), adoption_(adoption) {}

  /// A failure loses nothing: the next commit or the next run lets go of the same.
  void Take(const Checkpoint& checkpoint);

 private:
  Result<void> Release(const Position& position);
  Result<Session*> Connect();

  const Settings& settings_;
  const std::int64_t owner_;
  Adoption& adoption_;
  std::unique_ptr<Session> session_;
  std::map<TableName, std::int64_t> released_;
  bool has_warned_ = false;
};

}  // namespace levada::sql::trigger
