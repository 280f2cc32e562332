#pragma once

#include <chrono>
#include <cstdint>
#include <map>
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

/// kGap, if the column holds no letter that is known.
Event EventIn(const TextRow& row, std::size_t column);

/// A log as a queue. An entry is claimed for a numbered batch before it is delivered, and deleted once a
/// checkpoint with that number is committed. So one that commits late is never passed over, whatever its id,
/// and a restart knows exactly which entries the sink has.
///
/// All that changes it fails unless `owner` is still its owner.
class LogTable {
 public:
  /// The most that one statement names.
  static constexpr std::size_t kMostEntries = 10'000;

  struct Page {
    std::vector<LogEntry> entries;  ///< They never end between the halves of an update.
    bool is_cut = false;            ///< There may be more.
  };

  /// Each is of ids.
  struct Edits {
    std::map<Event, std::vector<std::int64_t>> dropped;
    std::vector<std::int64_t> now_deletes;  ///< Updates of which only the first half is left.
    std::vector<std::int64_t> now_inserts;  ///< Those of which only the second is.
  };

  LogTable(Session& session, const TableName& name, std::int64_t owner)
      : session_(session), name_(name), quoted_(QuoteName(session.engine(), name)), owner_(owner) {}

  /// The last statement of an installation.
  static std::string WriteHead(Engine engine, const TableName& name, std::int64_t version);

  /// Nothing if it has been deleted.
  [[nodiscard]] Result<std::optional<Head>> ReadHead() const;

  /// For when the head is gone. The next try installs the log anew.
  [[nodiscard]] Error Emptied() const;

  /// Fails if `head` names another owner.
  [[nodiscard]] Result<void> CheckOwner(const Head& head) const;

  /// Becomes its owner, and puts back the entries of the batches after `delivered`.
  [[nodiscard]] Result<void> TakeOver(std::int64_t delivered) const;

  /// The oldest entries above `after_id` that are in no batch. `size` is the SQL for an entry's bytes.
  [[nodiscard]] Result<Page> Peek(std::string_view size, std::size_t limit, std::int64_t after_id = 0) const;

  [[nodiscard]] Result<bool> HasTruncate() const;

  /// In one transaction.
  [[nodiscard]] Result<void> Edit(const Edits& edits) const;

  /// How many entries are in no batch, and the id of the last.
  [[nodiscard]] Result<std::pair<std::int64_t, std::int64_t>> Backlog() const;

  /// How many changes are in no batch up to `delivered`, and the age of the oldest.
  [[nodiscard]] Result<std::pair<std::uint64_t, std::chrono::microseconds>> WaitingAfter(
      std::int64_t delivered) const;

  [[nodiscard]] Result<std::int64_t> LastId() const;

  [[nodiscard]] Result<void> Claim(std::span<const LogEntry> entries, std::int64_t batch) const;

  /// Deletes the entries of `batch` and of those before it.
  [[nodiscard]] Result<void> Release(std::int64_t batch) const;

  /// For a transaction that goes on to other tables, since reading the log keeps it to indexes.
  Result<void> FreePlanner() const;

 private:
  [[nodiscard]] Result<void> AsOwner(std::span<const std::string> statements) const;
  [[nodiscard]] Error TakenOver() const;
  [[nodiscard]] std::string Raise(int row, std::int64_t value) const;
  [[nodiscard]] std::string Delete(std::string_view index, std::string_view condition) const;
  [[nodiscard]] std::string Through(std::string_view index) const;
  [[nodiscard]] std::string_view ByIndex() const;

  Session& session_;
  TableName name_;
  std::string quoted_;
  std::int64_t owner_;
};

}  // namespace levada::sql::trigger
