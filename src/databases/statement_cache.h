#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace levada::sql {

/// The prepared statements that were used last, by their text. `Owner` is a std::unique_ptr.
template <typename Owner>
class StatementCache {
 public:
  /// Valid until the next call. `prepare` gives a Result<Owner>.
  template <typename Prepare>
  Result<typename Owner::pointer> Get(std::string_view sql, const Prepare& prepare) {
    const auto found = std::ranges::find(entries_, sql, &Entry::first);
    if (found != entries_.end()) {
      std::rotate(found, found + 1, entries_.end());
    } else {
      if (entries_.size() == kMostKept) entries_.erase(entries_.begin());
      Owner statement = LEVADA_TRY(prepare());
      entries_.emplace_back(sql, std::move(statement));
    }
    return entries_.back().second.get();
  }

 private:
  using Entry = std::pair<std::string, Owner>;

  static constexpr std::size_t kMostKept = 48;

  std::vector<Entry> entries_;  ///< The one that was used last is last.
};

}  // namespace levada::sql
