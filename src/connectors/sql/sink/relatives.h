#pragma once

#include <span>
#include <vector>

#include "databases/session.h"

namespace levada::sql {

/// The tables that PostgreSQL ties to one, so that a write to it shows in them or changes them.
struct Relatives {
  /// The query whose rows `From` takes.
  static Result<Request> Ask(const TableName& table);
  static Relatives From(std::span<const TextRow> rows);

  /// Those that it inherits from or is a partition of, and those that are so to it, at any remove.
  std::vector<TableName> kin;
  std::vector<TableName> descendants;  ///< The latter alone.
  bool has_heirs = false;  ///< Some inherit from it, so its indexes do not cover all the rows that it shows.

  // Of it and its kin.
  bool has_foreign_keys = false;  ///< To them or from them.
  /// The other tables that a deletion reaches, by CASCADE, SET NULL or SET DEFAULT.
  std::vector<TableName> dependents;
};

}  // namespace levada::sql
