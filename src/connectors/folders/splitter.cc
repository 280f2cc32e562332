#include "connectors/folders/splitter.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "connectors/folders/reading.h"
#include "connectors/folders/standing.h"
#include "engine/spread/packing.h"

namespace levada::folders {
namespace {

/// A task that fails loses all its work.
constexpr std::uint64_t kLargestSplitBytes = 1 << 30;

/// The members of a DueFile.
using Packed = std::tuple<std::string, std::size_t, std::int64_t, std::int64_t, std::uint64_t, std::uint64_t,
                          std::uint64_t>;

Packed PackedOf(const DueFile& due) {
  const FoundFile& file = due.file;
  return {file.path,    file.name_at,  file.size, file.time.time_since_epoch().count(),
          file.id.name, file.id.stamp, due.skip};
}

DueFile DueFileOf(const Packed& packed) {
  const auto& [path, name_at, size, time, name, stamp, skip] = packed;
  return {{path, name_at, size, Instant(Instant::duration(time)), {name, stamp}}, skip};
}

std::vector<Split> Cut(std::span<const DueFile> files, std::size_t wanted) {
  std::uint64_t total = 0;
  for (const DueFile& due : files) total += due.file.size;
  const std::uint64_t size = std::min(total / wanted, kLargestSplitBytes);

  std::vector<Split> splits;
  std::vector<Packed> held;
  std::uint64_t bytes = 0;
  const auto close = [&] {
    splits.push_back({.text = spread::Pack(std::exchange(held, {})), .bytes = std::exchange(bytes, 0)});
  };
  for (const DueFile& due : files) {
    if (!held.empty() && bytes + due.file.size > kLargestSplitBytes) close();
    held.push_back(PackedOf(due));
    bytes += due.file.size;
    if (bytes >= size) close();
  }
  if (!held.empty()) close();
  return splits;
}

class FolderSplitter final : public SourceSplitter {
 public:
  explicit FolderSplitter(const FolderSettings& settings) : settings_(settings) {}

  Result<SplitPlan> Plan(const SourceRun& run, std::size_t wanted) override {
    DueFiles due = LEVADA_TRY(ListDue(settings_, run));
    SplitPlan plan{.splits = Cut(due.files, wanted), .end = std::move(due.end)};
    const bool has_text = std::ranges::any_of(due.files, [this](const DueFile& each) {
      const FileKind kind = KindOf(settings_, each.file);
      return kind == FileKind::kCsv || kind == FileKind::kJson;
    });
    if (!has_text || LEVADA_TRY(settings_.decoding.Load()).schema) return plan;
    plan.join = decode::InferredTypes::Join;
    LEVADA_TRY(plan.join(plan.shared, plan.end));
    return plan;
  }

  Result<void> ReadSplit(const std::string& split, const SourceRun& run) override {
    std::vector<DueFile> files;
    for (const Packed& packed : LEVADA_TRY(spread::Unpack<std::vector<Packed>>(split)))
      files.push_back(DueFileOf(packed));
    return ReadDue(settings_, run, files);
  }

 private:
  const FolderSettings& settings_;
};

}  // namespace

std::unique_ptr<SourceSplitter> MakeSplitter(const FolderSettings& settings) {
  return std::make_unique<FolderSplitter>(settings);
}

}  // namespace levada::folders
