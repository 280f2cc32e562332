#include "connectors/folders/ledger.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "base/byte_reader.h"
#include "base/strings.h"

namespace levada::folders {
namespace {

constexpr std::string_view kVersion = "1";
constexpr std::uint64_t kGone = 1;
constexpr std::size_t kEntrySize = 16;
constexpr std::size_t kLeastNewer = 64;

/// Files that are gone are forgotten once they are this many more than those that are there.
constexpr std::size_t kSpareGone = 1000;

void AppendEntry(std::uint64_t name, std::uint64_t stamp, std::string& out) {
  const auto entry = std::bit_cast<std::array<char, kEntrySize>>(std::array{name, stamp});
  // Not append_range, with which libstdc++ grows a string to the exact size, and so copies it each time.
  out.append(entry.data(), entry.size());
}

template <typename Map>
auto Find(const Map& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type() : found->second;
}

}  // namespace

Result<Ledger> Ledger::From(const std::optional<Checkpoint>& checkpoint) {
  Ledger ledger;
  if (!checkpoint || (checkpoint->source.empty() && !checkpoint->splits.contains("version"))) return ledger;
  if (Find(checkpoint->splits, "version") != kVersion) {
    return Fail(ErrorKind::kConfig, "the list of files that were read was saved by a newer levada");
  }
  const auto damaged = [] {
    return Fail(ErrorKind::kBadData, "the list of files that were read is damaged");
  };
  ledger.older_ = Find(checkpoint->blobs, "files");
  if (const auto newer = Find(checkpoint->blobs, "newer_files")) ledger.newer_ = newer->bytes;
  for (const std::string_view entries :
       {ledger.older_ ? ledger.older_->bytes : std::string_view(), std::string_view(ledger.newer_)}) {
    if (entries.size() % kEntrySize != 0) return damaged();
    for (ByteReader in(entries); !in.empty();) {
      const std::uint64_t name = in.U64();
      ledger.stamps_[name] = in.U64();
    }
  }
  if (checkpoint->splits.contains("file")) {
    const std::string id = FromHex(Find(checkpoint->splits, "id")).value_or("");
    const auto records = ParseNumber<std::uint64_t>(Find(checkpoint->splits, "records"));
    if (id.size() != kEntrySize || !records) return damaged();
    ledger.begun_ = {Load<FileId>(id.data()), Find(checkpoint->splits, "file"), *records};
  }
  return ledger;
}

Ledger::Standing Ledger::StandingOf(const FileId& id) const {
  const auto known = stamps_.find(id.name);
  if (known == stamps_.end()) return Standing::kNew;
  if ((known->second & ~kGone) == id.stamp) return Standing::kRead;
  return (known->second & kGone) != 0 ? Standing::kNew : Standing::kChanged;
}

void Ledger::Finish(const FileId& id) {
  Set(id.name, id.stamp);
  begun_.reset();
  Compact();
}

bool Ledger::NoteGone(std::span<const FoundFile> listed) {
  const std::size_t before = newer_.size();
  std::unordered_set<std::uint64_t> names;
  names.reserve(listed.size());
  for (const FoundFile& file : listed) {
    names.insert(file.id.name);
    const auto known = stamps_.find(file.id.name);
    if (known != stamps_.end() && known->second == (file.id.stamp | kGone)) Set(file.id.name, file.id.stamp);
  }
  // An empty listing may be that of a disk that is not mounted, so nothing is forgotten for it.
  const auto was_gone = [](const auto& entry) { return (entry.second & kGone) != 0; };
  const auto gone = static_cast<std::size_t>(std::ranges::count_if(stamps_, was_gone));
  const bool forgets = !listed.empty() && gone > listed.size() + kSpareGone;
  if (forgets) std::erase_if(stamps_, was_gone);

  for (const auto& [name, stamp] : stamps_) {
    if ((stamp & kGone) == 0 && !names.contains(name)) Set(name, stamp | kGone);
  }
  if (!forgets && newer_.size() == before) return false;
  forgets ? Rewrite() : Compact();
  return true;
}

void Ledger::Set(std::uint64_t name, std::uint64_t stamp) {
  stamps_[name] = stamp;
  AppendEntry(name, stamp, newer_);
}

/// This balance makes what is rewritten for each file grow only as the root of their number.
void Ledger::Compact() {
  const auto root = static_cast<std::size_t>(std::sqrt(stamps_.size()));
  if (newer_.size() / kEntrySize > kLeastNewer + (2 * root)) Rewrite();
}

void Ledger::Rewrite() {
  std::string entries;
  entries.reserve(stamps_.size() * kEntrySize);
  for (const auto& [name, stamp] : stamps_) AppendEntry(name, stamp, entries);
  older_ = Blob::Make(std::move(entries));
  newer_.clear();
}

std::function<Checkpoint()> Ledger::Save() const {
  return [older = older_, newer = newer_, begun = begun_] {
    Checkpoint checkpoint{.splits = {{"version", std::string(kVersion)}}};
    if (older) checkpoint.blobs["files"] = older;
    if (!newer.empty()) checkpoint.blobs["newer_files"] = Blob::Make(newer);
    if (begun) {
      std::string id;
      AppendEntry(begun->id.name, begun->id.stamp, id);
      const std::string quoted =
          fmt::format("{:?}", begun->path);  // A split is UTF-8, and a path may not be.
      checkpoint.splits.insert({{"file", quoted.substr(1, quoted.size() - 2)},
                                {"id", ToHex(id)},
                                {"records", std::to_string(begun->records)}});
    }
    return checkpoint;
  };
}

}  // namespace levada::folders
