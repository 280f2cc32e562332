#include "connectors/tail/ledger.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <ranges>
#include <string>

#include "base/strings.h"

namespace levada::tail {
namespace {

constexpr int kVersion = 1;
constexpr std::size_t kMostRecent = 64;
constexpr std::size_t kPageSize = 128;

/// Holds the version, the first start's time and the edition. Every other split is named by a log's number.
constexpr const char* kHeader = "ledger";

Error Malformed() { return Fail(ErrorKind::kBadData, "the saved positions of the files are malformed"); }

std::vector<std::string_view> HeaderOf(const Checkpoint& checkpoint) {
  const auto header = checkpoint.splits.find(kHeader);
  return header == checkpoint.splits.end() ? std::vector<std::string_view>() : SplitList(header->second, ' ');
}

Result<void> LoadEntry(std::string_view name, std::string_view text, Ledger::Saved& saved) {
  const auto number = ParseNumber<LogNumber>(name);
  if (!number) return Malformed();
  saved.positions.erase(*number);
  if (!text.empty()) saved.positions.emplace(*number, LEVADA_TRY(Position::Parse(text)));
  return {};
}

}  // namespace

struct Ledger::Page {
  [[nodiscard]] const std::shared_ptr<const Blob>& AsBlob() const {
    std::call_once(made, [this] {
      std::string text;
      for (std::size_t i = 0; i < kPageSize; ++i) {
        if (positions[i]) text += fmt::format("{} {}\n", first + i, positions[i]->ToText());
      }
      blob = Blob::Make(std::move(text));
    });
    return blob;
  }

  [[nodiscard]] bool empty() const {
    return std::ranges::all_of(positions, [](const auto& position) { return position == nullptr; });
  }

  std::size_t first = 0;  ///< The number of its first log.
  /// Null where there is no log. A change to any of them copies all, so this is no map.
  std::array<std::shared_ptr<const Position>, kPageSize> positions;
  mutable std::once_flag made;
  mutable std::shared_ptr<const Blob> blob;
};

Result<Ledger::Saved> Ledger::Load(const Checkpoint& checkpoint) {
  const std::vector<std::string_view> header = HeaderOf(checkpoint);
  if (!header.empty() && ParseNumber<int>(header[0]) > kVersion) {
    return Fail(ErrorKind::kConfig,
                "the saved positions have format {}, and this levada reads only format {}", header[0],
                kVersion);
  }
  const auto since = header.size() == 3 ? ParseNumber<std::int64_t>(header[1]) : std::nullopt;
  if (!since) return Malformed();

  Saved saved{.since = FileTime(FileTime::duration(*since)), .edition = EditionOf(checkpoint)};
  for (const auto& [name, blob] : checkpoint.blobs) {
    if (!name.starts_with("page/")) continue;
    for (const std::string_view line : SplitList(blob->bytes, '\n')) {
      const std::string_view number = line.substr(0, line.find(' '));
      LEVADA_TRY(LoadEntry(number, line.substr(number.size()), saved));
    }
  }
  for (const auto& [name, text] : checkpoint.splits) {
    if (name != kHeader) LEVADA_TRY(LoadEntry(name, text, saved));
  }
  return saved;
}

std::uint64_t Ledger::EditionOf(const Checkpoint& checkpoint) {
  const std::vector<std::string_view> header = HeaderOf(checkpoint);
  return header.empty() ? 0 : ParseNumber<std::uint64_t>(header.back()).value_or(0);
}

Ledger::Ledger(const Saved& saved) : since_(saved.since), pages_(std::make_shared<const Pages>()) {
  for (const auto& [number, position] : saved.positions) Set(number, position);
  edition_ = saved.edition;
}

void Ledger::Set(LogNumber number, const Position& position) {
  Record({number, std::make_shared<const Position>(position)});
}

void Ledger::Erase(LogNumber number) { Record({number, nullptr}); }

void Ledger::Record(Change change) {
  ++edition_;
  if (const auto known = std::ranges::find(recent_, change.first, &Change::first); known != recent_.end()) {
    *known = std::move(change);
    return;
  }
  if (recent_.size() == kMostRecent) FoldRecent();
  recent_.push_back(std::move(change));
}

void Ledger::FoldRecent() {
  Pages pages = *pages_;
  std::map<std::size_t, std::shared_ptr<Page>> rewritten;
  for (auto& [number, position] : recent_) {
    const std::size_t index = number / kPageSize;
    if (index >= pages.size()) pages.resize(index + 1);
    std::shared_ptr<Page>& page = rewritten[index];
    if (!page) {
      page = std::make_shared<Page>();
      page->first = index * kPageSize;
      if (pages[index]) page->positions = pages[index]->positions;
      pages[index] = page;
    }
    page->positions[number % kPageSize] = std::move(position);
  }
  recent_.clear();
  pages_ = std::make_shared<const Pages>(std::move(pages));
}

std::move_only_function<Checkpoint()> Ledger::Snapshot() const {
  return [since = since_, edition = edition_, pages = pages_, recent = recent_] {
    Checkpoint checkpoint{.source = "tail"};
    checkpoint.splits[kHeader] = fmt::format("{} {} {}", kVersion, since.time_since_epoch().count(), edition);
    for (const auto& [number, position] : recent)
      checkpoint.splits[std::to_string(number)] = position ? position->ToText() : "";
    for (const auto& [index, page] : std::views::enumerate(*pages)) {
      if (page && !page->empty()) checkpoint.blobs[fmt::format("page/{}", index)] = page->AsBlob();
    }
    return checkpoint;
  };
}

}  // namespace levada::tail
