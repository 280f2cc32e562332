#include "connectors/hudi/write/row_finder.h"

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "connectors/hudi/format/fields.h"

namespace levada::hudi {
namespace {

/// Where the index has a key's further rows, from 1 on.
KeyHash TwinOf(KeyHash hash, std::uint64_t number) {
  return KeyHash::Of({reinterpret_cast<const char*>(&hash), sizeof hash}, number);
}

/// In a table whose keys could be spelled either way, all must be spelled alike, or an upsert would add a
/// row.
Result<void> CheckSpelling(const Layout& layout, const Rows& rows) {
  // Once it has upgraded a table of levada's to version 9, Hudi no longer spells them as it is told to.
  if ((!layout.is_foreign && layout.version < 9) || layout.key.size() != 1 ||
      GeneratorOf(layout) != KeyGenerator::kComplex)
    return {};
  const std::string name = layout.key.front() + ':';
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows.keys->GetView(row).starts_with(name) == layout.spelling.names_one_field) continue;
    return Fail(ErrorKind::kConfig,
                "some of its keys start with '{}' and some do not, as different releases of Hudi spell them",
                name)
        .Hint("rewrite the table with one release");
  }
  return {};
}

}  // namespace

KeyHash RowFinder::HashOf(std::string_view key, const Partition* partition) const {
  return KeyHash::Of(key, table_.layout.global ? 0 : partition->scope);
}

Result<RowFinder::Stored> RowFinder::Look(std::string_view key, Partition* partition) {
  if (!table_.layout.global) {
    LEVADA_TRY(IndexPartition(*partition));
  } else if (!std::exchange(is_all_indexed_, true)) {
    for (auto& [path, each] : placement_.partitions()) LEVADA_TRY(IndexPartition(each));
  }
  const KeyHash hash = HashOf(key, partition);
  const std::optional<Whereabouts> found = LEVADA_TRY(index_.Find(hash));
  return found ? Stored{hash, placement_.Find(found->group), *found} : Stored{hash};
}

Result<std::vector<RowFinder::Target*>> RowFinder::TakeTwins(KeyHash hash) {
  std::vector<Target*> targets;
  const std::optional<Whereabouts> first = LEVADA_TRY(index_.Find(hash));
  for (std::uint64_t number = 1; first; ++number) {
    const std::optional<Whereabouts> twin = LEVADA_TRY(index_.Find(TwinOf(hash, number)));
    if (!twin) break;
    Target* target = placement_.Find(twin->group);
    if (target != nullptr && twin->group != first->group) targets.push_back(target);
    index_.Put(TwinOf(hash, number), {});
  }
  return targets;
}

/// If the key has a row already, notes the lower as a twin, and leaves the higher in `whereabouts`.
Result<void> RowFinder::NoteTwin(KeyHash hash, Whereabouts& whereabouts) {
  std::optional<Whereabouts> twin = LEVADA_TRY(index_.Find(hash));
  if (!twin || twin->deleted_from != 0 || placement_.Find(twin->group) == nullptr) return {};
  if (IsBelow(whereabouts.rank, twin->rank)) std::swap(whereabouts, *twin);
  if (twin->group == whereabouts.group) return {};
  for (std::uint64_t number = 1;; ++number) {
    const std::optional<Whereabouts> known = LEVADA_TRY(index_.Find(TwinOf(hash, number)));
    if (known && known->group != twin->group) continue;
    index_.Put(TwinOf(hash, number), *twin);
    has_twins_ = true;
    return {};
  }
}

Result<void> RowFinder::IndexPartition(Partition& partition) {
  if (std::exchange(partition.is_indexed, true) || settings_.combines_inserts()) return {};
  for (const GroupId id : partition.groups)
    LEVADA_TRY(IndexGroup(*placement_.Find(id), !table_.layout.mirrors));
  return {};
}

Result<void> RowFinder::IndexGroup(const Target& target, bool may_have_twins) {
  const auto add_rows = [&](const Rows& rows) -> Result<void> {
    LEVADA_TRY(CheckSpelling(table_.layout, rows));
    const RowMerits merits(rule_, *rows.values);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const KeyHash hash = HashOf(rows.keys->GetView(row), target.partition);
      Whereabouts whereabouts{target.id};
      merits.RankOf(row, whereabouts.rank);
      if (may_have_twins) LEVADA_TRY(NoteTwin(hash, whereabouts));
      index_.Put(hash, whereabouts);
    }
    return index_.bytes() > settings_.index_bytes() ? index_.Spill() : Result<void>();
  };
  const auto add_deletions = [&](const Rows& rows) -> Result<void> {
    Whereabouts whereabouts{target.id, target.base};
    whereabouts.rank.fill('\xFF');  // The deleted row's is not known.
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const KeyHash hash = HashOf(rows.keys->GetView(row), target.partition);
      if (!LEVADA_TRY(index_.Find(hash))) index_.Put(hash, whereabouts);
    }
    return {};
  };
  const FieldsPtr ordering = ColumnsHolding(table_.fields->fields(), rule_.ordering);
  return Merge(table_.storage(), Layers::Committed(table_, table_.groups.at(target.id)), {ordering}, add_rows,
               add_deletions);
}

Result<void> RowFinder::Learn(const Target& target) {
  return is_all_indexed_ || target.partition->is_indexed ? IndexGroup(target, has_twins_) : Result<void>();
}

void RowFinder::Reset() {
  std::size_t rank_bytes = 0;
  for (const std::string& path : rule_.ordering) {
    const TypePtr type = TypeAt(rule_.columns->fields(), path);
    rank_bytes += (rank_bytes > 0 ? 1 : 0) + (type ? RankBytes(*type) : kMostRankBytes);
  }
  index_ = KeyIndex(std::min(rank_bytes, kMostRankBytes), settings_.spill_directory);
}

}  // namespace levada::hudi
