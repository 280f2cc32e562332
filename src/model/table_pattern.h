#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/table_schema.h"

namespace re2 {
class RE2;
}

namespace levada {

/// Chooses tables: `DATABASE.TABLE` with a shell wildcard on each side, or `/REGEX/` for the whole of that.
/// Backticks make what they hold literal. The default matches every table. Safe to use from many threads.
class TablePattern {
 public:
  /// Text with no dot names tables of the databases that match the wildcard `database`, which may be empty to
  /// refuse such text.
  static Result<TablePattern> Parse(std::string_view text, std::string_view database);

  static bool IsRegex(std::string_view text);

  /// A wildcard that matches only `name`.
  static std::string Escape(std::string_view name);

  /// Makes wildcards ignore case.
  void FoldCase() { folds_case_ = true; }

  [[nodiscard]] bool Matches(const TableName& name) const;

  /// If it matches: "database.table", and then a regex's groups.
  [[nodiscard]] std::optional<std::vector<std::string>> Groups(const TableName& name) const;
  [[nodiscard]] std::size_t group_count() const;

  /// Whether some table of `database` may match, and whether all certainly do.
  [[nodiscard]] bool Touches(const std::string& database) const;
  [[nodiscard]] bool Covers(const std::string& database) const;

  /// The one name that each half matches, if it has no wildcard.
  [[nodiscard]] std::optional<std::string> only_database() const;
  [[nodiscard]] std::optional<std::string> only_table() const;

  /// What Parse takes for the same pattern, whatever its `database`.
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  [[nodiscard]] bool Fits(const std::string& wildcard, const std::string& name) const;

  std::string text_ = "*.*";
  TableName wildcards_{"*", "*"};
  std::shared_ptr<const re2::RE2> regex_;
  bool folds_case_ = false;
};

}  // namespace levada
