#include "engine/reconcile/snapshots.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>

#include "base/log.h"
#include "base/random_token.h"
#include "base/strings.h"
#include "engine/reconcile/conversion.h"

namespace levada::reconcile {
namespace {

constexpr std::string_view kSplitPrefix = "diff/table/";

/// Whether rows of the one can be found among those of the other.
bool HaveSameIdentity(const TableSchema& old, const TableSchema& now) {
  const auto same = [](const Column& a, const Column& b) { return a.name == b.name && StoreAlike(a, b); };
  if (old.key.empty() && now.key.empty()) return std::ranges::equal(old.columns, now.columns, same);
  return std::ranges::equal(
      old.key, now.key, [&](std::size_t a, std::size_t b) { return same(old.columns[a], now.columns[b]); });
}

}  // namespace

std::map<std::string, Snapshots::Entry> Snapshots::EntriesOf(const Checkpoint& checkpoint) {
  std::map<std::string, Entry> entries;
  for (const auto& [split, position] : checkpoint.splits) {
    if (!split.starts_with(kSplitPrefix)) continue;
    Entry& entry = entries[split.substr(kSplitPrefix.size())];
    const std::vector<std::string_view> parts = SplitList(position, ' ');
    if (parts.size() != 2 || !FromHex(parts[0])) continue;
    if (const auto rows = ParseNumber<std::uint64_t>(parts[1])) entry = {std::string(parts[0]), *rows};
  }
  return entries;
}

std::map<std::string, std::optional<std::uint64_t>> Snapshots::ListIn(const Checkpoint& checkpoint) {
  std::map<std::string, std::optional<std::uint64_t>> places;
  for (const auto& [place, entry] : EntriesOf(checkpoint))
    places[place] = entry.name.empty() ? std::nullopt : std::optional(entry.rows);
  return places;
}

void Snapshots::Disown(const std::string& place, Checkpoint& checkpoint) {
  checkpoint.splits[std::string(kSplitPrefix) + place] = "";
}

void Snapshots::StandAt(const Checkpoint& committed) {
  entries_ = EntriesOf(committed);
  std::set<std::string> named;
  for (const Entry& entry : entries_ | std::views::values) named.insert(entry.name);
  if (const auto backlog = committed.splits.find(kBacklogSplit); backlog != committed.splits.end())
    named.insert(backlog->second.substr(0, backlog->second.find(' ')));
  std::erase_if(nameless_, [&](const auto& file) { return !named.contains(file.first); });
  if (!durable_) return;
  // A file that cannot be removed wastes only space, and is tried again after the next round.
  std::error_code ignored;
  for (const auto& file : std::filesystem::directory_iterator(directory_, ignored)) {
    if (!named.contains(file.path().filename())) Remove(file.path().filename());
  }
}

Result<std::string> Snapshots::PlaceOf(const TableName& table) const {
  return table.database.find_first_of(".\"") == std::string::npos
             ? format_as(table)
             : fmt::format("{:?}.{}", table.database, table.table);
}

Result<RowFileReader> Snapshots::Read(const std::string& name) const {
  if (const auto found = nameless_.find(name); found != nameless_.end()) {
    return RowFileReader::Open(found->second);
  }
  const std::string path = directory_ + "/" + name;
  if (name.empty() || (::access(path.c_str(), F_OK) != 0 && errno == ENOENT)) {
    return Fail(ErrorKind::kBadData, "{} is not there", path);
  }
  return RowFileReader::Open(std::make_shared<File>(LEVADA_TRY(File::Open(path, O_RDONLY))));
}

Result<KeptTable> Snapshots::Open(const SchemaPtr& fed, const std::stop_token& /*stop*/) {
  KeptTable table{.key = KeyNames(*fed), .is_verbatim = true};
  const auto found = entries_.find(LEVADA_TRY(PlaceOf(fed->name)));
  if (found == entries_.end() || found->second.name.empty()) return table;
  Result<RowFileReader> reader = Read(found->second.name);
  if (!reader && reader.error().kind() != ErrorKind::kBadData) return std::move(reader).error();
  if (!reader || !HaveSameIdentity(*reader->yardstick()->schema(), *fed)) {
    log::Warn("truncating {} and copying it again: {}", fed->name,
              reader ? "its rows are now told apart otherwise" : reader.error().message());
    return table;
  }
  table.schema = reader->yardstick()->schema();
  table.scan = [this, entry = found->second, file = *std::move(reader)](
                   std::size_t /*bytes*/, const RowsTaker& take) -> Result<void> {
    RowFileReader rest = file;
    ByteBuffer bytes;
    for (std::uint64_t count = 0; count < entry.rows;) {
      Result<TableRows> rows = [&]() -> Result<TableRows> {
        const std::size_t size = LEVADA_TRY(rest.Next(bytes));
        return rest.yardstick()->Unpack(bytes.view(), size);
      }();
      if (!rows && rows.error().kind() == ErrorKind::kBadData && Remove(entry.name)) {
        return std::move(rows).error().As(ErrorKind::kTransient);
      }
      if (rows) count += rows->size();
      LEVADA_TRY(take(LEVADA_TRY(std::move(rows))));
    }
    return {};
  };
  return table;
}

std::optional<std::uint64_t> Snapshots::RowsAt(const std::string& place) const {
  const auto found = entries_.find(place);
  return found == entries_.end() ? std::nullopt : std::optional(found->second.rows);
}

Result<Snapshots::Draft> Snapshots::NewDraft() {
  std::string name = RandomToken() + RandomToken();
  LEVADA_TRY(MakeDirectory(directory_));
  auto file = std::make_shared<File>(
      LEVADA_TRY(durable_ ? File::Open(directory_ + "/" + name, O_RDWR | O_CREAT | O_EXCL)
                          : File::Temporary(directory_)));
  return Draft{std::move(name), RowFileWriter(std::move(file))};
}

Result<void> Snapshots::Keep(const Draft& draft) {
  if (durable_) {
    LEVADA_TRY(draft.writer.file()->Sync());
    LEVADA_TRY(SyncPath(directory_));
  } else {
    nameless_[draft.name] = draft.writer.file();
  }
  return {};
}

Result<void> Snapshots::Adopt(const Draft& draft, const std::string& place, Checkpoint& next) {
  LEVADA_TRY(Keep(draft));
  next.splits[std::string(kSplitPrefix) + place] = fmt::format("{} {}", draft.name, draft.writer.rows());
  return {};
}

Result<void> Snapshots::Lose(const std::string& place) {
  const std::string& name = entries_.at(place).name;
  if (name.empty() || Remove(name) || errno == ENOENT) return {};
  return FailWithErrno("removing", directory_ + "/" + name);
}

Result<void> Snapshots::Lose() {
  for (const std::string& place : entries_ | std::views::keys) LEVADA_TRY(Lose(place));
  return {};
}

bool Snapshots::Remove(const std::string& name) {
  return nameless_.erase(name) > 0 || ::unlink((directory_ + "/" + name).c_str()) == 0;
}

}  // namespace levada::reconcile
