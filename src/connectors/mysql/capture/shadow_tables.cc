#include "connectors/mysql/capture/shadow_tables.h"

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace levada::mysql {

std::vector<TableName> OriginalsOfShadow(const TableName& name) {
  constexpr std::array<std::string_view, 6> kSuffixes{"_gho", "_ghc", "_ghk", "_del", "_new", "_old"};
  constexpr std::size_t kSuffixSize = 4;
  constexpr std::size_t kStampSize = 15;  // gh-ost can put _YYYYMMDDhhmmss before _del.

  std::string_view stem = name.table;
  if (stem.size() <= kSuffixSize || !std::ranges::contains(kSuffixes, stem.substr(stem.size() - kSuffixSize)))
    return {};
  stem.remove_suffix(kSuffixSize);
  std::vector<TableName> originals;
  // pt-online-schema-change adds underscores until the name is free.
  while (stem.starts_with('_')) {
    stem.remove_prefix(1);
    originals.push_back({name.database, std::string(stem)});
    if (stem.size() > kStampSize && ParseNumber<std::uint64_t>(stem.substr(stem.size() - kStampSize + 1))) {
      originals.push_back({name.database, std::string(stem.substr(0, stem.size() - kStampSize))});
    }
  }
  return originals;
}

bool IsShadowOf(const TableName& shadow, const TableName& original) {
  return std::ranges::contains(OriginalsOfShadow(shadow), original);
}

}  // namespace levada::mysql
