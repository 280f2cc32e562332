#include "connectors/hudi/format/history.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/guarded.h"
#include "base/strings.h"
#include "connectors/hudi/format/parquet_file.h"

namespace levada::hudi {
namespace {

constexpr std::string_view kManifestPrefix = "manifest_";
constexpr std::size_t kFilesPerMerge = 10;
constexpr std::uint64_t kMostMergedBytes = 4 << 20;  ///< They take many times that in memory.

/// A reader may still be using one of the last few.
constexpr int kKeptManifests = 3;

/// Sizes by name. A name is `<first time>_<last completion>_<level>.parquet`.
using Manifest = std::map<std::string, std::uint64_t>;

const FieldsPtr& Columns() {
  static const FieldsPtr kColumns = arrow::schema(
      {arrow::field("instantTime", arrow::utf8()), arrow::field("completionTime", arrow::utf8()),
       arrow::field("action", arrow::utf8()), arrow::field("metadata", arrow::binary()),
       arrow::field("plan", arrow::binary()), arrow::field("version", arrow::int32(), false)});
  return kColumns;
}

class History {
 public:
  History(const Storage& storage, const std::string& directory) : storage_(storage), directory_(directory) {}

  /// 0 if there is no history yet.
  Result<int> Version() const {
    const std::optional<std::string> text = LEVADA_TRY(storage_.ReadIfThere(PathOf("_version_")));
    if (const auto version = text ? ParseNumber<int>(TrimSpace(*text)) : std::nullopt) return *version;
    // Hudi removes that file to replace it.
    int newest = 0;
    for (const Storage::Entry& entry : LEVADA_TRY(storage_.List(directory_))) {
      newest = std::max(newest, VersionOf(entry.name));
    }
    return newest;
  }

  Result<Manifest> ReadManifest(int version) const {
    if (version == 0) return Manifest();
    return Guarded([&]() -> Result<Manifest> {
             const auto json = nlohmann::json::parse(LEVADA_TRY(storage_.Read(ManifestPath(version))));
             Manifest manifest;
             for (const auto& file : json.at("files")) manifest[file.at("fileName")] = file.at("fileLen");
             return manifest;
           })
        .While("reading {}", ManifestPath(version));
  }

  Result<std::vector<BatchPtr>> ReadFile(const std::string& name, const FieldsPtr& columns) const {
    return ReadPlainParquet(LEVADA_TRY(storage_.OpenToRead(PathOf(name))), columns)
        .While("reading {}", PathOf(name));
  }

  Result<void> WriteFile(std::string_view first, std::string_view last, int level,
                         const std::vector<BatchPtr>& batches, Manifest& manifest) const {
    const std::string name = fmt::format("{}_{}_{}.parquet", first, last, level);
    const std::string bytes = LEVADA_TRY(ToPlainParquet(batches));
    manifest[name] = bytes.size();
    return storage_.Replace(PathOf(name), bytes);
  }

  /// Makes one file of the next level of the newest files of `level`, if there are enough. Returns whether
  /// so.
  Result<bool> MergeLevel(int level, Manifest& manifest) const {
    std::vector<std::string> names;
    std::uint64_t bytes = 0;
    for (auto file = manifest.rbegin(); file != manifest.rend() && names.size() < kFilesPerMerge; ++file) {
      if (!file->first.ends_with(fmt::format("_{}.parquet", level))) break;
      names.insert(names.begin(), file->first);
      bytes += file->second;
    }
    if (names.size() < kFilesPerMerge || bytes > kMostMergedBytes) return false;
    std::vector<BatchPtr> batches;
    std::string_view last;
    for (const std::string& name : names) {
      batches.append_range(LEVADA_TRY(ReadFile(name, Columns())));
      last = std::max(last, SplitList(name, '_')[1]);
      manifest.erase(name);
    }
    LEVADA_TRY(WriteFile(SplitList(names.front(), '_')[0], last, level + 1, batches, manifest));
    return true;
  }

  Result<void> Publish(int version, const Manifest& manifest) const {
    auto files = nlohmann::json::array();
    for (const auto& [name, bytes] : manifest) files.push_back({{"fileName", name}, {"fileLen", bytes}});
    LEVADA_TRY(storage_.Replace(ManifestPath(version), nlohmann::json{{"files", files}}.dump()));
    return storage_.Replace(PathOf("_version_"), std::to_string(version));
  }

  /// Removes the old manifests, and the files that only they list.
  Result<void> Sweep(int newest) const {
    const std::vector<Storage::Entry> entries = LEVADA_TRY(storage_.List(directory_));
    Manifest kept;
    for (const Storage::Entry& entry : entries) {
      const int version = VersionOf(entry.name);
      if (version <= std::max(0, newest - kKeptManifests) || version > newest) continue;
      kept.merge(LEVADA_TRY(ReadManifest(version)));
      kept[entry.name];
    }
    std::vector<std::string> paths;
    for (const Storage::Entry& entry : entries) {
      const bool is_ours = VersionOf(entry.name) > 0 || entry.name.ends_with(".parquet");
      if (is_ours && !kept.contains(entry.name)) paths.push_back(PathOf(entry.name));
    }
    return storage_.RemoveAll(paths);
  }

 private:
  static int VersionOf(std::string_view name) {
    if (!name.starts_with(kManifestPrefix)) return 0;
    return ParseNumber<int>(name.substr(kManifestPrefix.size())).value_or(0);
  }

  [[nodiscard]] std::string PathOf(std::string_view name) const { return Join(directory_, name); }
  [[nodiscard]] std::string ManifestPath(int version) const {
    return PathOf(fmt::format("{}{}", kManifestPrefix, version));
  }

  const Storage& storage_;
  const std::string& directory_;
};

Result<BatchPtr> RowsOf(const Timeline& timeline, std::span<const Event> events) {
  std::array<arrow::StringBuilder, 3> texts;
  std::array<arrow::BinaryBuilder, 2> files;
  arrow::Int32Builder versions;
  for (const Event& event : events) {
    LEVADA_TRY_ARROW(texts[0].Append(event.time) & texts[1].Append(event.order()) &
                     texts[2].Append(format_as(event.action)) & versions.Append(1));
    const Event first = timeline.StatesOf(event).front();
    const std::array<std::string, 2> contents = {
        LEVADA_TRY(timeline.Read(event)),
        first.state == State::kRequested ? LEVADA_TRY(timeline.Read(first)) : ""};
    for (std::size_t part = 0; part < files.size(); ++part) {
      LEVADA_TRY_ARROW(contents[part].empty() ? files[part].AppendNull()
                                              : files[part].Append(contents[part]));
    }
  }
  arrow::ArrayVector columns;
  for (auto& builder : texts) columns.push_back(LEVADA_TRY_ARROW(builder.Finish()));
  for (auto& builder : files) columns.push_back(LEVADA_TRY_ARROW(builder.Finish()));
  columns.push_back(LEVADA_TRY_ARROW(versions.Finish()));
  return arrow::RecordBatch::Make(Columns(), std::ssize(events), std::move(columns));
}

}  // namespace

Result<void> AddToHistory(const Storage& storage, const std::string& directory, const Timeline& timeline,
                          std::span<const Event> events) {
  LEVADA_TRY(storage.MakeDirectory(directory));
  const History history(storage, directory);
  const int version = LEVADA_TRY(history.Version());
  Manifest manifest = LEVADA_TRY(history.ReadManifest(version));
  const std::string last = std::ranges::max(events, {}, &Event::order).order();
  LEVADA_TRY(
      history.WriteFile(events.front().time, last, 0, {LEVADA_TRY(RowsOf(timeline, events))}, manifest));
  for (int level = 0;; ++level) {
    if (!LEVADA_TRY(history.MergeLevel(level, manifest))) break;
  }
  LEVADA_TRY(history.Publish(version + 1, manifest));
  return history.Sweep(version + 1);
}

Result<std::map<std::string, std::string>> ReadCompletions(const Storage& storage,
                                                           const std::string& directory) {
  const History history(storage, directory);
  const FieldsPtr columns = arrow::schema({Columns()->field(0), Columns()->field(1)});
  std::map<std::string, std::string> completions;
  for (const auto& [name, bytes] : LEVADA_TRY(history.ReadManifest(LEVADA_TRY(history.Version())))) {
    for (const BatchPtr& batch : LEVADA_TRY(history.ReadFile(name, columns))) {
      const auto text = [&](int column, std::int64_t row) {
        return std::static_pointer_cast<arrow::StringArray>(batch->column(column))->GetString(row);
      };
      for (std::int64_t row = 0; row < batch->num_rows(); ++row) completions[text(0, row)] = text(1, row);
    }
  }
  return completions;
}

}  // namespace levada::hudi
