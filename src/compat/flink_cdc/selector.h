#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace levada::compat::flink_cdc {

/// Flink CDC's way to name tables: commas part the patterns, and a bare dot parts the database from the
/// table. Each part is a regular expression, matched in any case, in which `\.` is any character.
class Selector {
 public:
  static Result<Selector> Parse(std::string_view text);

  /// For levada's `tables` and `exclude`: a regular expression between slashes for each pattern.
  [[nodiscard]] std::vector<std::string> Patterns() const;

  /// Whether it names each of its tables in full.
  [[nodiscard]] bool is_literal() const;

  /// Whether all its tables are in one database, or it has one table.
  [[nodiscard]] bool has_one_database() const;
  [[nodiscard]] bool has_one_table() const { return has_one_database() && is_literal(); }

  /// False only if no table can match both.
  [[nodiscard]] bool MayOverlap(const Selector& other) const;

 private:
  /// In RE2's syntax.
  struct Pattern {
    std::string database;
    std::string table;
  };

  std::vector<Pattern> patterns_;
};

}  // namespace levada::compat::flink_cdc
