#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/sql/trigger/settings.h"

namespace levada::sql::trigger {

/// Some pending rows of an adopted log, and what the captured table holds for them now.
struct Page {
  struct Row {
    std::string id;  ///< As a literal.
    bool says_insert = false;
    bool is_found = false;
    std::uint32_t image = 0;  ///< Of `found` if so, else of `missing`.
    std::uint64_t hash = 0;
  };

  std::vector<Row> rows;
  TableRows found;
  TableRows missing;  ///< Only their keys.
  std::size_t weight = 0;
};

/// The statements that read and mark an adopted log. Immutable.
class AdoptedRows {
 public:
  static Result<AdoptedRows> Open(Session& session, const AdoptedLog& options, const Relation& table);

  /// The first pending rows after the one with the id `after`, or from the start if that is empty, up to
  /// about `bytes`. Belongs in a snapshot.
  [[nodiscard]] Result<Page> Next(Session& session, std::string_view after, std::size_t bytes) const;

  /// Locks those of `ids` that are pending and that nobody else has locked, and reads for them.
  [[nodiscard]] Result<Page> Lock(Session& session, std::span<const std::string> ids,
                                  std::size_t bytes) const;

  [[nodiscard]] Result<void> MarkDone(Session& session, std::span<const std::string> ids) const;

  [[nodiscard]] Result<std::uint64_t> CountPending(Session& session) const;

  [[nodiscard]] const SchemaPtr& schema() const { return table_.schema; }
  [[nodiscard]] const TableName& name() const { return log_.schema->name; }

  static constexpr std::size_t kPageRows = 2000;

 private:
  [[nodiscard]] Result<Page> Read(Session& session, std::string_view condition, std::string_view locking,
                                  std::size_t bytes) const;
  [[nodiscard]] std::string IsAmong(std::span<const std::string> ids) const;

  Relation table_;
  Relation log_;  ///< Its id, and its operation if it has one.
  std::string id_;
  std::string key_as_table_;  ///< The log's columns, under the names of the table's key.
  std::string is_pending_;
  std::string set_done_;
  std::string locking_;
  std::string by_id_;  ///< The log, to be searched by its id.
};

}  // namespace levada::sql::trigger
