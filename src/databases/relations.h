#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/options.h"
#include "databases/session.h"

/// What the sessions of all engines do alike.
namespace levada::sql {

/// The columns of the first unique index that has no nullable one, if there is such an index.
std::vector<std::size_t> ChooseKey(std::span<const Column> columns, std::span<const Index> indexes);

/// All of Session::Narrow but the plan, which is left as it is.
Relation Narrowed(const Relation& relation, std::span<const std::size_t> columns);

/// The elements of `all` at `places`.
template <typename T>
std::vector<T> Picked(const std::vector<T>& all, std::span<const std::size_t> places) {
  std::vector<T> picked;
  picked.reserve(places.size());
  for (const std::size_t place : places) picked.push_back(all.at(place));
  return picked;
}

/// The Fetched::weight of rows that came as so many bytes: those, their columns, and what they are written
/// as.
constexpr std::size_t WeightOfFetched(std::size_t bytes) { return 4 * bytes; }

/// The columns that the user wants as text, since they hold values that their own type in the model cannot.
class TextColumns {
 public:
  void Declare(OptionSet& options);

  [[nodiscard]] bool Contains(const TableName& table, std::string_view column) const;

  /// The error for such a value in a column that is not among them. `what` describes it, and never quotes it.
  static Error Unfit(const TableSchema& schema, std::size_t column, std::string_view what);

 private:
  std::vector<std::string> names_;
};

}  // namespace levada::sql
