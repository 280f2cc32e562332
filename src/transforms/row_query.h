#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/table_schema.h"

namespace levada::transforms {

/// A query over `input` whose result for each row depends on that row alone, and so not on where batches end.
/// Immutable.
class RowQuery {
 public:
  /// Refuses any other query, and says what in it is at fault.
  static Result<RowQuery> Parse(std::string_view sql);

  /// The query for the current duckdb::Input. Its first column is the `__row__` that each row came from.
  Result<std::string> ToSql() const;

  /// The names of the result's columns that hold `column` of the input untouched.
  [[nodiscard]] std::vector<std::string> Carriers(std::string_view column) const;

  /// Whether anything is worked out from `column` of the input.
  [[nodiscard]] bool Reads(std::string_view column) const;

  /// Of the outermost SELECT, as written; a `*` counts as one.
  [[nodiscard]] std::size_t selected() const { return selected_; }

  /// How one of the nested SELECTs between `input` and the result treats its columns. Names that are looked
  /// up are in lower case.
  struct Layer {
    [[nodiscard]] std::vector<std::string> Carry(const std::vector<std::string>& columns) const;

    std::multimap<std::string, std::string> copies;  ///< Selected by name, and its alias if it has one.
    bool star = false;                               ///< Whether the rest pass too, less the next two.
    std::set<std::string> excluded;
    std::map<std::string, std::string> renamed;
    std::set<std::string> ambiguous;  ///< Names in the result that something else has, or has as well.
    std::set<std::string> read;
    bool reads_all = false;
  };

 private:
  std::string tree_;           ///< As JSON text, which keeps its library out of this header.
  std::vector<Layer> layers_;  ///< Innermost first.
  std::size_t selected_ = 0;
};

}  // namespace levada::transforms
