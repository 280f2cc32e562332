#include <arrow/buffer.h>
#include <arrow/io/hdfs.h>
#include <arrow/util/io_util.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "base/random_token.h"
#include "base/strings.h"
#include "connectors/hudi/store/streams.h"
#include "connectors/hudi/store/volume.h"
#include "storage/arrow_errors.h"

namespace levada::hudi {
namespace {

using arrow::io::HdfsPathInfo;
using storage::Checked;

std::string Within(std::string_view path) { return std::string(SplitPath(path).second); }

bool IsMissing(const arrow::Status& status) { return arrow::internal::ErrnoFromStatus(status) == ENOENT; }

/// A hidden name beside `path`. It has no other dot, or Hudi could take it for a log.
std::string Staged(const std::string& path, std::string_view suffix) {
  std::string name(NameOf(path));
  std::ranges::replace(name, '.', '-');
  return fmt::format("{}/.{}-{}", ParentOf(path), name, suffix);
}

/// As Hudi names that of `hoodie.properties`.
std::string Backup(const std::string& path) { return path + ".backup"; }

/// HDFS has one atomic step to build on: a rename, which fails if its source is gone or its target is there.
class HdfsVolume final : public Volume {
 public:
  HdfsVolume(std::shared_ptr<arrow::io::HadoopFileSystem> files, MayChange may_change)
      : files_(std::move(files)), may_change_(std::move(may_change)) {}

  Result<Entries> List(const std::string& directory, bool whole_tree) const override {
    std::vector<HdfsPathInfo> found;
    const arrow::Status listed = files_->ListDirectory(Within(directory), &found);
    if (!IsMissing(listed)) LEVADA_TRY(Checked(listed, "listing", directory));
    Entries entries;
    for (const HdfsPathInfo& info : found) {
      entries.emplace_back(std::string(NameOf(info.name)), info.kind == arrow::io::ObjectType::DIRECTORY,
                           info.size);
    }
    return whole_tree ? Descend(directory, std::move(entries)) : entries;
  }

  Result<bool> Exists(const std::string& path) const override {
    return LEVADA_TRY(SizeOf(path)) || LEVADA_TRY(SizeOf(Backup(path)));
  }

  Result<std::optional<std::string>> Read(const std::string& path) const override {
    for (const std::string& each : {path, Backup(path)}) {
      if (const auto size = LEVADA_TRY(SizeOf(each))) {
        return std::optional(LEVADA_TRY(LEVADA_TRY(Open(each))(0, *size)));
      }
    }
    return std::nullopt;
  }

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenToRead(const std::string& path) const override {
    const std::optional<std::int64_t> size = LEVADA_TRY(SizeOf(path));
    if (!size) return NoSuchFile(path);
    return FileOfRanges(*size, "", LEVADA_TRY(Open(path)));
  }

  Result<std::shared_ptr<arrow::io::OutputStream>> OpenToWrite(const std::string& path) const override {
    LEVADA_TRY(may_change_());
    return StreamTo(std::make_unique<StagedUpload>(*this, LEVADA_TRY(Create(Staged(path, "new"))), path));
  }

  Result<void> Adopt(const std::string& staged, const std::string& path) const override {
    return Move(staged, path);
  }

  Result<void> Revoke(const std::string& path) const override { return RemoveTree(Staged(path, "new")); }

  Result<void> Write(const std::string& path, std::string_view contents) const override {
    LEVADA_TRY(may_change_());
    return WriteWhole(path, contents);
  }

  Result<void> Remove(std::span<const std::string> paths) const override {
    for (const std::string& path : paths) LEVADA_TRY(RemoveTree(path));
    return {};
  }

  Result<void> RemoveTree(const std::string& directory) const override {
    LEVADA_TRY(may_change_());
    return Delete(directory);
  }

  /// Creating a file makes its directories.
  Result<void> MakeDirectory(const std::string& /*path*/, bool /*durable*/) const override { return {}; }
  Result<void> Sync(const std::string& /*path*/) const override { return {}; }

  /// By way of a copy: the next owner may be counting on the draft when a rename that was held up arrives.
  Result<void> Publish(const std::string& draft, const std::string& path) const override {
    const std::optional<std::string> contents = LEVADA_TRY(Read(draft));
    if (!contents) return ChangedByAnother(draft);
    const std::string copy = Staged(draft, RandomToken());
    LEVADA_TRY(Write(copy, *contents));
    LEVADA_TRY(may_change_());
    if (!LEVADA_TRY(Rename(copy, path))) LEVADA_TRY(CheckPublished(draft, path));
    return RemoveTree(draft);
  }

  Result<void> Replace(const std::string& path, std::string_view contents) const override {
    const std::string staged = Staged(path, RandomToken());
    LEVADA_TRY(Write(staged, contents));
    if (LEVADA_TRY(SizeOf(path))) {
      LEVADA_TRY(RemoveTree(Backup(path)));
      LEVADA_TRY(Move(path, Backup(path)));
    }
    LEVADA_TRY(Move(staged, path));
    return RemoveTree(Backup(path));
  }

  Result<Storage::Version> Fetch(const std::string& path) const override {
    std::set<std::uint64_t> generations = LEVADA_TRY(GenerationsOf(path));
    while (!generations.empty()) {
      const std::uint64_t newest = *generations.rbegin();
      auto contents = Read(Generation(path, newest));
      if (contents && *contents) return Storage::Version{**std::move(contents), std::to_string(newest)};
      generations = LEVADA_TRY(GenerationsOf(path));  // Its owner may have replaced it meanwhile.
      if (generations.contains(newest)) return contents ? NoSuchFile(path) : std::move(contents).error();
    }
    return Storage::Version();
  }

  /// Each version is a file `NAME.N`, and the highest counts.
  Result<std::optional<std::string>> Swap(const std::string& path, const std::string& tag,
                                          std::string_view contents) const override {
    const std::uint64_t next = ParseNumber<std::uint64_t>(tag).value_or(0) + 1;
    const std::string staged = Staged(path, RandomToken());
    LEVADA_TRY(WriteWhole(staged, contents));
    if (!LEVADA_TRY(Rename(staged, Generation(path, next)))) return std::nullopt;
    // The name may have been free only because a later owner has long since used and removed it.
    std::set<std::uint64_t> generations = LEVADA_TRY(GenerationsOf(path));
    if (generations.empty() || *generations.rbegin() != next) return std::nullopt;
    generations.erase(next);
    for (const std::uint64_t old : generations) LEVADA_TRY(Delete(Generation(path, old)));
    return std::optional(std::to_string(next));
  }

 private:
  using Output = std::shared_ptr<arrow::io::HdfsOutputStream>;

  class StagedUpload final : public Upload {
   public:
    StagedUpload(const HdfsVolume& volume, Output out, std::string path)
        : volume_(volume), out_(std::move(out)), path_(std::move(path)) {}

    Result<void> Append(std::string_view bytes) override {
      return Checked(out_->Write(bytes), "writing", path_);
    }

    Result<void> Finish() override {
      LEVADA_TRY(Checked(out_->Close(), "writing", path_));
      return volume_.Move(Staged(path_, "new"), path_);
    }

   private:
    const HdfsVolume& volume_;
    Output out_;
    std::string path_;
  };

  /// The plain name is the first, as in a copy from another store.
  static std::string Generation(const std::string& path, std::uint64_t number) {
    return number == 0 ? path : fmt::format("{}.{}", path, number);
  }

  Result<std::set<std::uint64_t>> GenerationsOf(const std::string& path) const {
    const std::string directory = ParentOf(path);
    std::set<std::uint64_t> numbers;
    for (const Storage::Entry& entry : LEVADA_TRY(List(directory, /*whole_tree=*/false))) {
      const auto number =
          ParseNumber<std::uint64_t>(entry.name.substr(entry.name.rfind('.') + 1)).value_or(0);
      if (Generation(path, number) == Join(directory, entry.name)) numbers.insert(number);
    }
    return numbers;
  }

  /// Nothing if it is not there. Arrow's own Exists would say the same of a fault.
  Result<std::optional<std::int64_t>> SizeOf(const std::string& path) const {
    HdfsPathInfo info{};
    const arrow::Status examined = files_->GetPathInfo(Within(path), &info);
    if (IsMissing(examined)) return std::nullopt;
    LEVADA_TRY(Checked(examined, "examining", path));
    return std::optional(info.size);
  }

  Result<ReadRange> Open(const std::string& path) const {
    std::shared_ptr<arrow::io::HdfsReadableFile> file;
    LEVADA_TRY(Checked(files_->OpenReadable(Within(path), &file), "opening", path));
    return ReadRange([file, path](std::int64_t offset, std::int64_t count) -> Result<std::string> {
      std::string bytes(count, '\0');
      bytes.resize(LEVADA_TRY(Checked(file->ReadAt(offset, count, bytes.data()), "reading", path)));
      return bytes;
    });
  }

  Result<Output> Create(const std::string& path) const {
    if (Within(path).contains(':'))
      return Fail(ErrorKind::kConfig, "HDFS allows no colon in the name {}", path);
    Output out;
    LEVADA_TRY(Checked(files_->OpenWritable(Within(path), /*append=*/false, &out), "creating", path));
    return out;
  }

  Result<void> WriteWhole(const std::string& path, std::string_view contents) const {
    const Output out = LEVADA_TRY(Create(path));
    LEVADA_TRY(Checked(out->Write(contents), "writing", path));
    return Checked(out->Close(), "writing", path);
  }

  Result<void> Delete(const std::string& path) const {
    const arrow::Status deleted = files_->Delete(Within(path), /*recursive=*/true);
    if (deleted.ok() || !LEVADA_TRY(SizeOf(path))) return {};
    return storage::ErrorOf(deleted, "removing", path);
  }

  /// False if `to` is taken, and then `from` is removed.
  Result<bool> Rename(const std::string& from, const std::string& to) const {
    const arrow::Status renamed = files_->Rename(Within(from), Within(to));
    if (renamed.ok()) return true;
    if (!LEVADA_TRY(SizeOf(to))) return storage::ErrorOf(renamed, "creating", to);
    LEVADA_TRY(Delete(from));
    return false;
  }

  Result<void> Move(const std::string& from, const std::string& to) const {
    LEVADA_TRY(may_change_());
    return Checked(files_->Rename(Within(from), Within(to)), "creating", to);
  }

  const std::shared_ptr<arrow::io::HadoopFileSystem> files_;
  const MayChange may_change_;
};

}  // namespace

Result<std::unique_ptr<Volume>> ConnectToHdfs(const storage::Location& location, MayChange may_change) {
  return std::make_unique<HdfsVolume>(LEVADA_TRY(location.ConnectToHdfsClient()), std::move(may_change));
}

}  // namespace levada::hudi
