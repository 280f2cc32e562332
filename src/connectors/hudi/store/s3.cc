#include <algorithm>

#include "connectors/hudi/store/s3_uploads.h"
#include "connectors/hudi/store/volume.h"
#include "storage/bucket.h"

namespace levada::hudi {
namespace {

using storage::Bucket;

/// The first request for a file brings Parquet's footer, and all of most logs.
constexpr std::int64_t kTailBytes = 1 << 20;

std::string KeyOf(std::string_view path) { return std::string(SplitPath(path).second.substr(1)); }

std::string PrefixOf(std::string_view directory) {
  const std::string key = KeyOf(directory);
  return key.empty() || key.ends_with('/') ? key : key + '/';
}

class S3Volume final : public Volume {
 public:
  S3Volume(Bucket bucket, MayChange may_change)
      : bucket_(std::move(bucket)), may_change_(std::move(may_change)) {}

  Result<Entries> List(const std::string& directory, bool whole_tree) const override {
    const std::string prefix = PrefixOf(directory);
    Entries entries;
    for (const auto& [key, size] : LEVADA_TRY(bucket_.List(prefix, whole_tree))) {
      // Hadoop makes empty objects that stand for directories.
      const bool is_directory = key.ends_with('/');
      if (key.size() <= prefix.size() || (is_directory && whole_tree)) continue;
      entries.emplace_back(key.substr(prefix.size(), key.size() - prefix.size() - (is_directory ? 1 : 0)),
                           is_directory, size);
    }
    return entries;
  }

  Result<bool> Exists(const std::string& path) const override {
    const std::string key = KeyOf(path);
    const std::vector<Bucket::Entry> alike = LEVADA_TRY(bucket_.List(key, /*whole_tree=*/false));
    return key.empty() || std::ranges::contains(alike, key, &Bucket::Entry::key) ||
           std::ranges::contains(alike, PrefixOf(path), &Bucket::Entry::key);
  }

  Result<std::optional<std::string>> Read(const std::string& path) const override {
    std::optional<Bucket::Object> object = LEVADA_TRY(bucket_.Get(KeyOf(path)));
    return object ? std::optional(std::move(object->bytes)) : std::nullopt;
  }

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenToRead(const std::string& path) const override {
    LEVADA_TRY(Sync(path));
    Bucket::Object tail = LEVADA_TRY(GetRange(path, fmt::format("-{}", kTailBytes)));
    const auto read = [this, path](std::int64_t offset, std::int64_t count) -> Result<std::string> {
      return LEVADA_TRY(GetRange(path, fmt::format("{}-{}", offset, offset + count - 1))).bytes;
    };
    return FileOfRanges(static_cast<std::int64_t>(tail.size), std::move(tail.bytes), read);
  }

  Result<std::shared_ptr<arrow::io::OutputStream>> OpenToWrite(const std::string& path) const override {
    return StreamTo(uploads_.Start(KeyOf(path)));
  }

  Result<std::shared_ptr<arrow::io::OutputStream>> OpenToStage(const std::string& staged,
                                                               const std::string& path) const override {
    return StreamTo(uploads_.Start(KeyOf(path), KeyOf(staged)));
  }

  Result<void> Adopt(const std::string& staged, const std::string& path) const override {
    const std::optional<std::string> ticket = LEVADA_TRY(Read(staged));
    if (!ticket) return NoSuchFile(staged);
    return uploads_.Complete(KeyOf(path), *ticket);
  }

  Result<void> Revoke(const std::string& path) const override {
    LEVADA_TRY(may_change_());
    return bucket_.AbortUploads(KeyOf(path));
  }

  Result<void> Write(const std::string& path, std::string_view contents) const override {
    LEVADA_TRY(may_change_());
    LEVADA_TRY(bucket_.Put(KeyOf(path), contents));
    return {};
  }

  Result<void> Remove(std::span<const std::string> paths) const override {
    std::vector<std::string> keys;
    for (const std::string& path : paths) keys.push_back(KeyOf(path));
    return RemoveKeys(keys);
  }

  Result<void> RemoveTree(const std::string& directory) const override {
    std::vector<std::string> keys;
    for (Bucket::Entry& entry : LEVADA_TRY(bucket_.List(PrefixOf(directory), /*whole_tree=*/true))) {
      keys.push_back(std::move(entry.key));
    }
    return RemoveKeys(keys);
  }

  Result<void> MakeDirectory(const std::string& /*path*/, bool /*durable*/) const override { return {}; }

  Result<void> Sync(const std::string& path) const override { return uploads_.Await(KeyOf(path)); }

  /// A copy, so that a request that was held up comes to nothing once the next owner has removed the draft.
  Result<void> Publish(const std::string& draft, const std::string& path) const override {
    LEVADA_TRY(may_change_());
    if (!LEVADA_TRY(bucket_.CopyIfAbsent(KeyOf(draft), KeyOf(path)))) LEVADA_TRY(CheckPublished(draft, path));
    return Remove({&draft, 1});
  }

  /// Conditional, so that a request that was held up does not undo the next owner's.
  Result<void> Replace(const std::string& path, std::string_view contents) const override {
    const Storage::Version old = LEVADA_TRY(Fetch(path));
    LEVADA_TRY(may_change_());
    if (LEVADA_TRY(Swap(path, old.tag, contents))) return {};
    return ChangedByAnother(path);
  }

  Result<Storage::Version> Fetch(const std::string& path) const override {
    Bucket::Object object = LEVADA_TRY(bucket_.Get(KeyOf(path))).value_or(Bucket::Object());
    return Storage::Version{std::move(object.bytes), std::move(object.tag)};
  }

  Result<std::optional<std::string>> Swap(const std::string& path, const std::string& tag,
                                          std::string_view contents) const override {
    if (auto next = LEVADA_TRY(bucket_.Put(KeyOf(path), contents, tag))) return next;
    // The answer to a first attempt may have been lost.
    Storage::Version now = LEVADA_TRY(Fetch(path));
    return !now.tag.empty() && now.contents == contents ? std::optional(std::move(now.tag)) : std::nullopt;
  }

  void Settle() const override { uploads_.Settle(); }

 private:
  Result<Bucket::Object> GetRange(const std::string& path, const std::string& range) const {
    std::optional<Bucket::Object> object = LEVADA_TRY(bucket_.Get(KeyOf(path), range));
    if (!object) return NoSuchFile(path);
    return *std::move(object);
  }

  Result<void> RemoveKeys(std::span<const std::string> keys) const {
    if (keys.empty()) return {};
    LEVADA_TRY(may_change_());
    return bucket_.Remove(keys);
  }

  const Bucket bucket_;
  const MayChange may_change_;
  mutable S3Uploads uploads_{bucket_, may_change_};
};

}  // namespace

Result<std::unique_ptr<Volume>> ConnectToS3(const storage::Location& location, MayChange may_change) {
  return std::make_unique<S3Volume>(LEVADA_TRY(Bucket::Connect(location)), std::move(may_change));
}

}  // namespace levada::hudi
