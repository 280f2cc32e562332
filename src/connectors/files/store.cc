#include "connectors/files/store.h"

#include <arrow/buffer.h>
#include <arrow/filesystem/filesystem.h>
#include <arrow/io/interfaces.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>
#include <tuple>
#include <utility>

#include "base/byte_buffer.h"
#include "storage/arrow_errors.h"
#include "storage/listing.h"

namespace levada::files {
namespace {

using storage::Checked;
using storage::ErrorOf;
using storage::Location;
using storage::Storage;

using FileSystemPtr = std::shared_ptr<arrow::fs::FileSystem>;

/// Arrow's size for a part of an upload. It sends one that is whole without copying it.
constexpr std::size_t kUploadPart = 10 << 20;

class StreamOutput final : public Output {
 public:
  static Result<std::unique_ptr<Output>> Open(arrow::fs::FileSystem& files, const std::string& path) {
    return std::make_unique<StreamOutput>(LEVADA_TRY(Checked(files.OpenOutputStream(path), "creating", path)),
                                          path, files.type_name() == "local");
  }

  StreamOutput(std::shared_ptr<arrow::io::OutputStream> stream, std::string path, bool is_local)
      : stream_(std::move(stream)), path_(std::move(path)), is_local_(is_local) {}
  StreamOutput(const StreamOutput&) = delete;
  StreamOutput& operator=(const StreamOutput&) = delete;

  /// Arrow's own destructor would complete an upload.
  ~StreamOutput() override {
    if (!stream_->closed()) std::ignore = stream_->Abort();
  }

  Result<void> Write(std::string_view bytes) override {
    return Checked(stream_->Write(bytes), "writing", path_);
  }

  Result<void> Finish() override {
    if (is_local_) LEVADA_TRY(SyncPath(path_));
    return Checked(stream_->Close(), "writing", path_);
  }

 private:
  std::shared_ptr<arrow::io::OutputStream> stream_;
  std::string path_;
  bool is_local_;
};

/// An open upload holds a part in memory, so the bytes wait on the local disk and go up all at once.
class SpooledOutput final : public Output {
 public:
  SpooledOutput(FileSystemPtr files, std::string path, File spool)
      : files_(std::move(files)), path_(std::move(path)), spool_(std::move(spool)) {}

  Result<void> Write(std::string_view bytes) override {
    return spool_.WriteAt(std::exchange(size_, size_ + bytes.size()), bytes);
  }

  Result<void> Finish() override {
    const std::unique_ptr<Output> upload = LEVADA_TRY(StreamOutput::Open(*files_, path_));
    ByteBuffer buffer;
    for (std::size_t sent = 0; sent < size_; sent += kUploadPart) {
      const std::size_t count = std::min(kUploadPart, size_ - sent);
      const std::span part(buffer.Reserve(count), count);
      if (LEVADA_TRY(spool_.ReadAt(sent, part)) != count) {
        return Fail(ErrorKind::kFailed, "{} is shorter than what was written to it", spool_.path());
      }
      LEVADA_TRY(upload->Write({part.data(), count}));
    }
    return upload->Finish();
  }

 private:
  FileSystemPtr files_;
  std::string path_;
  File spool_;
  std::size_t size_ = 0;
};

/// Serves HDFS as it is. The other stores differ from that in a few steps.
class ArrowStore : public Store {
 public:
  explicit ArrowStore(FileSystemPtr files) : files_(std::move(files)) {}

  [[nodiscard]] Result<std::vector<std::string>> List(const std::string& folder) const override {
    return ListOfType(folder, arrow::fs::FileType::File);
  }

  [[nodiscard]] Result<std::vector<std::string>> ListFolders(const std::string& folder) const override {
    return ListOfType(folder, arrow::fs::FileType::Directory);
  }

  [[nodiscard]] Result<bool> Exists(const std::string& path) const override {
    return LEVADA_TRY(storage::Examine(*files_, path)).type() != arrow::fs::FileType::NotFound;
  }

  [[nodiscard]] Result<std::string> Read(const std::string& path) const override {
    const auto file = LEVADA_TRY(Checked(files_->OpenInputFile(path), "opening", path));
    const std::int64_t size = LEVADA_TRY(Checked(file->GetSize(), "examining", path));
    return LEVADA_TRY(Checked(file->Read(size), "reading", path))->ToString();
  }

  Result<void> MakeFolder(const std::string& folder) const override {
    return Checked(files_->CreateDir(folder, true), "creating", folder);
  }

  Result<std::optional<File>> Occupy(const std::string& folder, bool /*locks*/) const override {
    LEVADA_TRY(MakeFolder(folder));
    return std::nullopt;
  }

  Result<std::unique_ptr<Output>> Create(const std::string& path) const override {
    return StreamOutput::Open(*files_, path);
  }

  Result<void> Put(const std::string& path, std::string_view contents) const override {
    LEVADA_TRY(WriteWhole(path + ".new", contents));
    LEVADA_TRY(Move(path + ".new", path));
    return SyncFolder(FolderOf(path));
  }

  Result<void> Move(const std::string& from, const std::string& to) const override {
    return Checked(files_->Move(from, to), "creating", to);
  }

  Result<void> Remove(const std::string& path) const override {
    const arrow::Status removed = files_->DeleteFile(path);
    if (removed.ok() || !LEVADA_TRY(Exists(path))) return {};
    return ErrorOf(removed, "removing", path);
  }

  Result<void> SyncFolder(const std::string& /*folder*/) const override { return {}; }

 protected:
  Result<void> WriteWhole(const std::string& path, std::string_view contents) const {
    const std::unique_ptr<Output> output = LEVADA_TRY(StreamOutput::Open(*files_, path));
    LEVADA_TRY(output->Write(contents));
    return output->Finish();
  }

  const FileSystemPtr files_;

 private:
  Result<std::vector<std::string>> ListOfType(const std::string& folder, arrow::fs::FileType type) const {
    std::vector<std::string> names;
    for (const auto& entry : LEVADA_TRY(storage::ListFolder(*files_, folder))) {
      if (entry.type() == type) names.push_back(entry.base_name());
    }
    return names;
  }
};

class LocalStore final : public ArrowStore {
 public:
  using ArrowStore::ArrowStore;

  /// Arrow examines each name after it has read them all. It would miss both a file that goes meanwhile and
  /// the one that has replaced it.
  [[nodiscard]] Result<std::vector<std::string>> List(const std::string& folder) const override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
         entry.increment(error)) {
      if (std::error_code gone; !entry->is_directory(gone)) names.push_back(entry->path().filename());
    }
    if (!error || error == std::errc::no_such_file_or_directory) return names;
    errno = error.value();
    return FailWithErrno("listing", folder);
  }

  Result<void> MakeFolder(const std::string& folder) const override { return Make(folder, ACCESSPERMS); }

  Result<std::optional<File>> Occupy(const std::string& folder, bool locks) const override {
    LEVADA_TRY(Make(folder, S_IRWXU));
    if (!locks) return std::nullopt;
    File lock = LEVADA_TRY(File::Open(folder + "/lock", O_RDWR | O_CREAT));
    if (::flock(lock.descriptor(), LOCK_EX | LOCK_NB) == 0) return lock;
    if (errno != EWOULDBLOCK) return FailWithErrno("locking", lock.path());
    return Fail(ErrorKind::kFailed, "another process is running this pipeline: it holds {}", lock.path())
        .Hint("stop that one first, or give this pipeline another name");
  }

  Result<void> SyncFolder(const std::string& folder) const override { return SyncPath(folder); }

 private:
  static Result<void> Make(const std::string& folder, mode_t mode) {
    if (struct stat status{}; ::stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) return {};
    LEVADA_TRY(Make(FolderOf(folder), ACCESSPERMS));
    // Another pipeline may have made it meanwhile.
    if (::mkdir(folder.c_str(), mode) != 0 && errno != EEXIST) return FailWithErrno("creating", folder);
    if (struct stat status{}; ::stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) {
      return Fail(ErrorKind::kConfig, "{} is in the way: it is not a folder", folder);
    }
    return SyncPath(FolderOf(folder));
  }
};

class S3Store final : public ArrowStore {
 public:
  S3Store(FileSystemPtr files, std::string spill_directory)
      : ArrowStore(std::move(files)), spill_directory_(std::move(spill_directory)) {}

  Result<void> MakeFolder(const std::string& /*folder*/) const override { return {}; }

  Result<std::unique_ptr<Output>> Create(const std::string& path) const override {
    return std::make_unique<SpooledOutput>(files_, path, LEVADA_TRY(File::Temporary(spill_directory_)));
  }

  Result<void> Put(const std::string& path, std::string_view contents) const override {
    return WriteWhole(path, contents);
  }

 private:
  const std::string spill_directory_;
};

}  // namespace

Result<std::unique_ptr<Store>> OpenStore(const Location& location, std::string spill_directory) {
  FileSystemPtr files = LEVADA_TRY(location.Connect());
  if (location.storage() == Storage::kLocal) return std::make_unique<LocalStore>(std::move(files));
  if (location.storage() == Storage::kHdfs) return std::make_unique<ArrowStore>(std::move(files));
  return std::make_unique<S3Store>(std::move(files), std::move(spill_directory));
}

std::string FolderOf(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  LEVADA_CHECK(slash != std::string_view::npos);
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

}  // namespace levada::files
