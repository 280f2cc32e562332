#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/sql/trigger/phrases.h"

namespace levada::sql::trigger {

/// Finds the rows that some entries of a log name, as they are now. Its calls belong in one snapshot.
class Lookup {
 public:
  /// `entries` is a SELECT of a unique levada_id and of the columns of the table's key, by their names.
  Lookup(Session& session, const Relation& table, std::string_view entries);

  /// For each entry, in the order of ids, about the bytes of its row. Nothing if there is no such row.
  [[nodiscard]] Result<std::vector<std::optional<std::size_t>>> Weigh() const;

  /// The rows that there are, in that order.
  [[nodiscard]] Result<Fetched> Rows() const;

  /// The keys of the others, in that order.
  [[nodiscard]] Result<Fetched> MissingKeys() const;

 private:
  Session& session_;
  const Relation& table_;
  std::string join_;
  std::string is_missing_;
};

}  // namespace levada::sql::trigger
