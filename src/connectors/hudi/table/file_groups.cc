#include "connectors/hudi/table/file_groups.h"

#include <algorithm>
#include <ranges>
#include <tuple>

namespace levada::hudi {

void Slice::Add(const FileName& name, std::uint64_t file_bytes) {
  if (name.is_log()) {
    logs.push_back(name.Text());
    log_bytes += file_bytes;
    last_log_version = name.log_version;
  } else {
    base_file = name.Text();
    base_bytes = file_bytes;
  }
}

std::vector<std::string> Slice::Files() const {
  std::vector<std::string> files = logs;
  if (!base_file.empty()) files.push_back(base_file);
  return files;
}

const Slice* FileGroup::SliceAt(std::string_view time) const {
  if (!replaced_at.empty() && replaced_at <= time) return nullptr;
  for (const Slice& slice : slices | std::views::reverse) {
    if (slice.time <= time) return &slice;
  }
  return nullptr;
}

Slice& FileGroup::SliceFrom(const std::string& time) {
  const auto place = std::ranges::lower_bound(slices, time, {}, &Slice::time);
  return place != slices.end() && place->time == time ? *place : *slices.insert(place, {.time = time});
}

Result<Listing> Listing::Of(const Storage& storage, const std::string& table_path) {
  Listing listing;
  const std::vector<Storage::Entry> entries = LEVADA_TRY(storage.ListTree(table_path));
  std::set<std::string> other_tables;
  for (const Storage::Entry& entry : entries) {
    const std::size_t meta = entry.name.find("/.hoodie/");
    if (meta != std::string::npos) other_tables.insert(entry.name.substr(0, meta + 1));
  }
  for (const Storage::Entry& entry : entries) {
    const std::size_t slash = entry.name.rfind('/');
    const std::string partition = slash == std::string::npos ? "" : entry.name.substr(0, slash);
    const std::string_view file = std::string_view(entry.name).substr(slash + 1);
    const auto holds_it = [&](const std::string& table) { return entry.name.starts_with(table); };
    if (IsReservedPath(partition) || std::ranges::any_of(other_tables, holds_it)) continue;
    if (file.starts_with(kPartitionMarker)) {
      listing.partitions.insert(partition);
    } else if (std::optional<FileName> name = FileName::Parse(file)) {
      listing.files.emplace_back(partition, *std::move(name), entry.bytes);
    }
  }
  // A hidden directory is another program's, unless it is marked as a partition.
  std::erase_if(listing.files, [&](const DataFile& file) {
    return (file.partition.starts_with('.') || file.partition.contains("/.")) &&
           !listing.partitions.contains(file.partition);
  });
  std::ranges::sort(listing.files, {}, [](const DataFile& file) {
    return std::tie(file.partition, file.name.file_id, file.name.time, file.name.log_version,
                    file.name.token);
  });
  return listing;
}

}  // namespace levada::hudi
