#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/sql/trigger/design.h"

namespace levada::sql::trigger {

/// What a log's own rows, those with negative ids, say of it.
struct Head {
  std::int64_t version = 0;    ///< A hash of the statements that installed it.
  std::int64_t installed = 0;  ///< When.
  std::int64_t owner = 0;
  std::int64_t claimed = 0;   ///< The last batch that was handed out.
  std::int64_t released = 0;  ///< The last batch that was deleted.
};

struct LogEntry {
  std::int64_t id = 0;
  Event event = Event::kGap;
  std::int64_t time = 0;
  std::size_t size = 0;
};

/// A log as a queue. An entry is claimed for a numbered batch before it is delivered, and deleted once a
/// checkpoint with that number is committed. So one that commits late is never passed over, whatever its id,
/// and a restart knows exactly which entries the sink has.
///
/// All that changes it fails unless `owner` is still its owner.
class LogTable {
 public:
  LogTable(Session& session, const TableName& name, std::int64_t owner)
      : session_(session), name_(name), quoted_(QuoteName(session.engine(), name)), owner_(owner) {}

  /// The last statement of an installation.
  static std::string WriteHead(Engine engine, const TableName& name, std::int64_t version);

  /// Nothing if it has been deleted.
  [[nodiscard]] Result<std::optional<Head>> ReadHead() const;

  /// Fails if `head` names another owner.
  [[nodiscard]] Result<void> CheckOwner(const Head& head) const;

  /// Becomes its owner, and puts back the entries of the batches after `delivered`.
  [[nodiscard]] Result<void> TakeOver(std::int64_t delivered) const;

  /// The oldest entries that are in no batch. `size` is the SQL for an entry's bytes.
  [[nodiscard]] Result<std::vector<LogEntry>> Peek(std::string_view size, std::size_t limit) const;

  /// How many entries are in no batch, and the id of the last.
  [[nodiscard]] Result<std::pair<std::int64_t, std::int64_t>> Backlog() const;

  /// How many changes are in no batch up to `delivered`, and the age of the oldest.
  [[nodiscard]] Result<std::pair<std::uint64_t, std::chrono::microseconds>> WaitingAfter(
      std::int64_t delivered) const;

  [[nodiscard]] Result<std::int64_t> LastId() const;

  [[nodiscard]] Result<void> Claim(std::span<const LogEntry> entries, std::int64_t batch) const;

  /// Deletes the entries of `batch` and of those before it.
  [[nodiscard]] Result<void> Release(std::int64_t batch) const;

 private:
  [[nodiscard]] Result<void> AsOwner(std::span<const std::string> statements) const;
  [[nodiscard]] Error TakenOver() const;
  [[nodiscard]] std::string Raise(int row, std::int64_t value) const;
  [[nodiscard]] std::string Through(std::string_view index) const;

  Session& session_;
  TableName name_;
  std::string quoted_;
  std::int64_t owner_;
};

}  // namespace levada::sql::trigger
