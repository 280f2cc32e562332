#include "connectors/hudi/write/placement.h"

#include <algorithm>

namespace levada::hudi {
namespace {

constexpr std::uint64_t kSmallBytes = 128 << 10;

}  // namespace

Placement::Placement(Table& table, Pending& pending, const Settings& settings)
    : table_(table), pending_(pending), settings_(settings) {
  Refresh();
}

Placement::Partition& Placement::PartitionAt(const std::string& path) {
  const auto [entry, is_new] = partitions_.try_emplace(path);
  if (is_new) entry->second = {.path = path, .scope = partitions_.size()};
  return entry->second;
}

Placement::Target* Placement::Find(GroupId id) {
  const auto found = targets_.find(id);
  return found == targets_.end() ? nullptr : &found->second;
}

Placement::Target& Placement::Track(GroupId id) {
  const FileGroup& group = table_.groups.at(id);
  Partition& partition = PartitionAt(group.partition);
  partition.groups.push_back(id);
  if (const auto bucket = table_.layout.buckets == 0 ? std::nullopt : BucketOfFileId(group.id)) {
    partition.buckets[*bucket] = id;
  }
  const std::size_t base = group.slices.empty() ? 0 : std::hash<std::string>()(group.slices.back().time);
  return targets_[id] = {id, &partition, static_cast<std::uint32_t>(base) | 1};
}

std::uint64_t Placement::BytesOf(GroupId id) const {
  const std::vector<Slice>& slices = table_.groups.at(id).slices;
  return slices.empty() ? 0 : slices.back().bytes();
}

Placement::Target& Placement::ForInsert(Partition& partition, double bytes) {
  if (partition.filling == nullptr && !partition.groups.empty() &&
      settings_.operation != Operation::kBulkInsert && !settings_.combines_inserts()) {
    const GroupId smallest =
        std::ranges::min(partition.groups, {}, [this](GroupId id) { return BytesOf(id); });
    if (BytesOf(smallest) < std::min(kSmallBytes, settings_.file_bytes / 2)) {
      partition.filling = Find(smallest);
      partition.room = static_cast<double>(settings_.file_bytes - BytesOf(smallest));
    }
  }
  if (partition.filling == nullptr || partition.room <= 0) {
    partition.filling = &Track(table_.AddGroup(partition.path, NewFileId(std::nullopt)));
    partition.room = static_cast<double>(settings_.file_bytes);
  }
  partition.room -= bytes;
  Changes(*partition.filling).needs_base = true;
  return *partition.filling;
}

Placement::Target& Placement::ForBucket(Partition& partition, std::uint32_t bucket) {
  const auto found = partition.buckets.find(bucket);
  if (found != partition.buckets.end()) return targets_.at(found->second);
  return Track(table_.AddGroup(partition.path, NewFileId(bucket)));
}

Pending::Group& Placement::Changes(Target& target) {
  if (target.pending == nullptr) target.pending = &pending_.Of(target.id);
  return *target.pending;
}

void Placement::Clear(Partition& partition) {
  for (const GroupId id : partition.groups) {
    pending_.Discard(id);
    targets_.erase(id);
    if (table_.groups.at(id).slices.empty()) {
      table_.groups.erase(id);
    } else {
      cleared_.push_back(id);
    }
  }
  partition = {.path = partition.path, .scope = partition.scope, .is_indexed = true};
}

void Placement::Refresh() {
  cleared_.clear();
  targets_.clear();
  for (auto& [path, partition] : partitions_) {
    partition = {.path = path, .scope = partition.scope, .is_indexed = partition.is_indexed};
  }
  for (const auto& [id, group] : table_.groups) {
    if (group.is_live()) Track(id);
  }
}

}  // namespace levada::hudi
