#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/binlog/event_reader.h"
#include "connectors/mysql/binlog/gtid.h"
#include "connectors/mysql/binlog/spool.h"
#include "connectors/mysql/capture/retired_names.h"
#include "connectors/mysql/copy/copy_state.h"
#include "databases/mysql/schema/catalog.h"
#include "model/checkpoint.h"

namespace levada::mysql {

/// How much of a transaction has been passed on, when a batch ends inside one.
struct PartialTransaction {
  void Count(const Record& record) {
    if (record.kind == Record::Kind::kRowsQuery) return;  // Only some runs keep these.
    ++records;
    if (record.kind != Record::Kind::kStatement && record.kind != Record::Kind::kTableMap)
      row_bytes += record.bytes.size();
  }

  std::string gtid;
  std::uint64_t records = 0;
  std::uint64_t row_bytes = 0;  ///< Shows whether another server split the same rows into the same records.
};

/// A place between transactions.
struct StreamPosition {
  std::string server;  ///< Whose files `file` and `point` refer to; empty when there is no server.
  LogFile file;
  LogPoint point;
  GtidSet gtids;  ///< The transactions before it.

  /// The place was found by `gtids`, on a server whose log may hold some of them after `point`.
  bool follows_gtids = false;

  std::optional<PartialTransaction> partial;
};

/// A catalog that no longer changes, serialised at most once however many checkpoints hold it.
class FrozenCatalog {
 public:
  explicit FrozenCatalog(Catalog catalog) : catalog_(std::move(catalog)) {}

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] std::shared_ptr<const Blob> blob() const;

 private:
  Catalog catalog_;
  mutable std::once_flag serialised_;
  mutable std::shared_ptr<const Blob> blob_;
};

/// The patterns that chose the captured tables, to tell which a later configuration adds.
struct Selection {
  std::vector<std::string> include;
  std::vector<std::string> exclude;

  bool operator==(const Selection&) const = default;
};

/// Everything that capture resumes from. Cheap to copy. docs/state.md describes its stored form.
struct Bookmark {
  static Result<Bookmark> FromCheckpoint(const Checkpoint& checkpoint);
  [[nodiscard]] Checkpoint ToCheckpoint() const;

  StreamPosition position;
  std::shared_ptr<const FrozenCatalog> catalog;
  std::shared_ptr<const Selection> selection;
  CopyState copy;
  RetiredNames retired;
  std::map<std::string, std::shared_ptr<const Blob>> prepared;  ///< The records of open XA transactions.
  std::vector<TableName> stale;  ///< Those of `copy` that a reset wants truncated first.
};

}  // namespace levada::mysql
