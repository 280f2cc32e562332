#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/sql/poll/cursor.h"
#include "connectors/sql/poll/progress.h"

namespace levada::sql {

/// Conditions on a table's cursor, and small questions about it. The server does all the comparing.
class CursorQueries {
 public:
  /// `session` must outlive it.
  static Result<CursorQueries> Of(Session& session, const Relation& relation, const Cursor& cursor);

  /// The cursor's name in SQL.
  [[nodiscard]] const std::string& name() const { return name_; }

  [[nodiscard]] Result<std::string> Compare(std::string_view relation, std::string_view value) const;

  /// The rows that are not, and that are, below a floor. Neither has those whose cursor is NULL.
  [[nodiscard]] Result<std::string> Above(const std::optional<Floor>& floor) const;
  [[nodiscard]] Result<std::string> Below(const std::optional<Floor>& floor) const;

  /// Of the rows that meet `condition`: the greatest value, that of the row at a place which counts from 1,
  /// whether there are more than so many, and how many there are.
  [[nodiscard]] Result<std::optional<std::string>> Greatest(std::string_view condition) const;
  [[nodiscard]] Result<std::optional<std::string>> Nth(std::string_view condition, std::size_t place) const;
  [[nodiscard]] Result<bool> HasMoreThan(std::string_view condition, std::size_t rows) const;
  [[nodiscard]] Result<std::uint64_t> Count(std::string_view condition) const;

 private:
  CursorQueries(Session& session, Relation column);

  [[nodiscard]] Result<std::optional<std::string>> First(std::string_view clauses) const;

  Session* session_;
  Relation column_;
  std::string name_;
};

}  // namespace levada::sql
