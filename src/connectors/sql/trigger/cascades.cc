#include "connectors/sql/trigger/cascades.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "base/strings.h"

namespace levada::sql::trigger {
namespace {

using Names = std::vector<std::string>;
using Path = std::vector<ForeignKey>;

/// Each reach is a join that the application's statement must run. A cycle of keys has reaches without end.
constexpr std::size_t kLongestPath = 6;
constexpr std::size_t kMostReaches = 32;

bool Overlap(const Names& a, const Names& b) {
  return std::ranges::find_first_of(a, b, EqualsIgnoringCase) != a.end();
}

/// The columns that change at the bottom of the path, which are none if the row is deleted. Nothing if the
/// change stops on its way down.
std::optional<Names> EffectOf(const Path& path, Reach::Cause cause) {
  Names changed = cause == Reach::Cause::kDelete ? Names() : path.back().parent_columns;
  for (const ForeignKey& key : path | std::views::reverse) {
    const bool is_deleted = changed.empty();
    const ReferentialAction action = is_deleted ? key.on_delete : key.on_update;
    if (action == ReferentialAction::kNone || (!is_deleted && !Overlap(changed, key.parent_columns))) {
      return std::nullopt;
    }
    if (!is_deleted || action == ReferentialAction::kSetNull) changed = key.columns;
  }
  return changed;
}

/// Adds the reaches whose paths start with `path`. False if they are too many.
bool Extend(Path& path, const TableName& table, const Names& key, const Lineage& lineage,
            std::vector<Reach>& out) {
  const auto keys = lineage.find(path.empty() ? table : path.back().parent);
  if (keys == lineage.end()) return true;
  for (const ForeignKey& next : keys->second) {
    path.push_back(next);
    const std::size_t known = out.size();
    for (const Reach::Cause cause : {Reach::Cause::kDelete, Reach::Cause::kUpdate}) {
      if (const std::optional<Names> changed = EffectOf(path, cause)) {
        out.push_back({table, path, cause, !key.empty() && !Overlap(*changed, key)});
      }
    }
    if (out.size() > known && (path.size() > kLongestPath || out.size() > kMostReaches ||
                               !Extend(path, table, key, lineage, out))) {
      return false;
    }
    path.pop_back();
  }
  return true;
}

}  // namespace

std::vector<Reach> ReachesOf(const TableName& table, const Names& key, const Lineage& lineage) {
  std::vector<Reach> reaches;
  if (Path path; Extend(path, table, key, lineage, reaches)) return reaches;

  // Every cascade starts with a first step.
  reaches.clear();
  for (const auto& [child, keys] : lineage) {
    for (const ForeignKey& first : keys) {
      for (const Reach::Cause cause : {Reach::Cause::kDelete, Reach::Cause::kUpdate}) {
        if (EffectOf({first}, cause)) reaches.push_back({child, {first}, cause, false});
      }
    }
  }
  return reaches;
}

}  // namespace levada::sql::trigger
