#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <memory_resource>
#include <string_view>
#include <vector>

#include "connectors/sql/sink/binding.h"

namespace levada::sql {

/// All that has happened to one key since the table was last written.
struct Change {
  Row row = nullptr;     ///< Its values, which are absent where they have not changed. If `is_gone`, its key.
  bool removes = false;  ///< The row that the table has is deleted first.
  bool is_gone = false;
  bool is_new = false;  ///< The table is unlikely to have it.
  bool is_partial = false;
};

/// The net change of each key, in the order that the keys came. The rows must outlive it.
class Pending {
 public:
  explicit Pending(const Binding& binding) : binding_(binding) {}

  /// Fails if there is nothing to give a partial row the rest of its values.
  [[nodiscard]] bool Put(Row row, bool is_new);
  void Remove(Row row);
  [[nodiscard]] bool Has(const Value* row) { return places_.contains(KeyOf(row)); }

  [[nodiscard]] const std::vector<Change>& changes() const { return changes_; }

 private:
  std::string_view KeyOf(const Value* row);
  std::pair<Change&, bool> At(const Value* row);

  const Binding& binding_;
  std::vector<Change> changes_;
  std::pmr::monotonic_buffer_resource memory_;  ///< Of the keys that have several columns.
  boost::unordered_flat_map<std::string_view, std::size_t> places_;
  std::string joined_;
};

bool IsPartial(const Binding& binding, const Value* row);

}  // namespace levada::sql
