#include "connectors/folders/folder.h"

#include <arrow/filesystem/filesystem.h>
#include <arrow/io/memory.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>

#include "base/file.h"
#include "base/strings.h"
#include "storage/listing.h"
#include "storage/s3_errors.h"

namespace levada::folders {
namespace {

constexpr std::int64_t kLargestFetchedWhole = 4 << 20;

using arrow::fs::FileInfo;
using arrow::fs::FileType;
using storage::Checked;
using storage::Storage;

/// What programs add to a name while they write or download.
constexpr auto kUnfinishedEndings = std::to_array<std::string_view>(
    {".tmp", ".temp", ".part", ".partial", ".filepart", ".inprogress", ".crdownload", "._copying_", "~"});

/// Filesystems that other machines write to, unseen by this kernel: NFS, SMB in its versions, Ceph and FUSE.
constexpr auto kSharedSystems = std::to_array<std::int64_t>(
    {NFS_SUPER_MAGIC, SMB_SUPER_MAGIC, 0xFF534D42, 0xFE534D42, 0xC36400, 0x65735546});

bool IsPassedOver(std::string_view relative) {
  return std::ranges::any_of(SplitList(relative, '/'), [](std::string_view part) {
    const std::string name = AsciiLower(part);
    return name.starts_with('.') || name.starts_with('_') || name.starts_with("~$") ||
           std::ranges::any_of(kUnfinishedEndings, [&](std::string_view end) { return name.ends_with(end); });
  });
}

/// As a shell matches, where `**/` stands for any number of folders.
bool Matches(const std::string& pattern, const std::string& path) {
  const std::size_t any = pattern.find("**/");
  if (any == std::string::npos) return ::fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME) == 0;
  std::string head = pattern.substr(0, any);
  for (auto spare = std::ranges::count(path, '/'); spare >= 0; --spare, head += "*/") {
    if (Matches(head + pattern.substr(any + 3), path)) return true;
  }
  return false;
}

/// Linux grants a lease to read only if nobody has the file open for writing, and only to its owner.
std::optional<bool> IsOpenForWriting(const std::string& path) {
  const Result<File> file = File::Open(path, O_RDONLY | O_NONBLOCK);
  // A writer that comes while the lease lasts makes a signal, which by default would end the process.
  if (!file || ::fcntl(file->descriptor(), F_SETSIG, SIGURG) != 0) return std::nullopt;
  struct statfs system{};
  if (::fstatfs(file->descriptor(), &system) != 0 || std::ranges::contains(kSharedSystems, system.f_type)) {
    return std::nullopt;
  }
  if (::fcntl(file->descriptor(), F_SETLEASE, F_RDLCK) == 0) return false;
  return errno == EAGAIN ? std::optional(true) : std::nullopt;
}

/// Leaves out the links, such as `latest.csv`, to a file that is listed too, or that an earlier link leads
/// to.
void DropAliases(std::vector<FoundFile>& files) {
  // Only those that look like another are asked about.
  std::map<std::pair<Instant, std::int64_t>, std::vector<const FoundFile*>> alike;
  for (const FoundFile& file : files) alike[{file.time, file.size}].push_back(&file);
  std::set<std::string> aliases;
  for (auto& [stamp, group] : alike) {
    if (group.size() == 1) continue;
    std::error_code gone;
    const auto links = std::ranges::stable_partition(
        group, [&](const FoundFile* file) { return !std::filesystem::is_symlink(file->path, gone); });
    if (links.empty()) continue;
    std::set<std::filesystem::path> targets;
    for (const FoundFile* file : group) {
      const std::filesystem::path target = std::filesystem::canonical(file->path, gone);
      if (!gone && !targets.insert(target).second) aliases.insert(file->path);
    }
  }
  std::erase_if(files, [&](const FoundFile& file) { return aliases.contains(file.path); });
}

}  // namespace

Result<Folder> Folder::Reach(const storage::Location& location) {
  Folder folder;
  folder.system_ = LEVADA_TRY(location.Connect());
  folder.storage_ = location.storage();
  std::string& root = folder.root_ = location.path();
  if (folder.storage_ == Storage::kLocal) root = std::filesystem::absolute(root).lexically_normal();
  folder.is_known_folder_ = root.ends_with('/');
  while (root.size() > 1 && root.ends_with('/')) root.pop_back();

  const FileType type = LEVADA_TRY(folder.ExamineRoot()).type();
  folder.is_one_file_ = type == FileType::File;
  const std::size_t wildcard = root.find_first_of("*?[");
  const std::size_t slash = root.rfind('/', wildcard);
  if (type == FileType::NotFound && wildcard != std::string::npos && slash != std::string::npos) {
    folder.pattern_ = root.substr(slash + 1);
    root.resize(std::max<std::size_t>(slash, 1));
  }
  folder.is_known_folder_ |= type == FileType::Directory || !folder.pattern_.empty();
  return folder;
}

/// In S3, the right to all that is below a folder is none to ask after the folder itself.
Result<FileInfo> Folder::ExamineRoot() const {
  Result<FileInfo> root = storage::Examine(*system_, root_);
  if (root || !storage::IsS3Denial(root.error())) return root;
  if (!LEVADA_TRY(storage::ListFolder(*system_, root_)).empty()) return FileInfo(root_, FileType::Directory);
  if (is_known_folder_) return FileInfo(root_, FileType::NotFound);
  return std::move(root).error().Hint("if it is a folder with no file yet, end its path with a slash");
}

std::string Folder::name() const {
  const std::string last = root_.substr(root_.rfind('/') + 1);
  return is_one_file_ ? last.substr(0, last.find('.', 1)) : last;
}

FoundFile Folder::Describe(const FileInfo& info) const {
  const std::string_view name = std::string_view(info.path()).substr(root_.size());
  // To the second, since S3 tells a listing the milliseconds and other requests not.
  const auto time = std::chrono::floor<std::chrono::microseconds>(info.mtime());
  const Instant stamped = storage_ == Storage::kS3 ? std::chrono::floor<std::chrono::seconds>(time) : time;
  const std::array<std::int64_t, 2> stamp{info.size(), stamped.time_since_epoch().count()};
  return {.path = info.path(),
          .name_at = is_one_file_ ? root_.rfind('/') + 1 : root_.size() + (root_ == "/" ? 0 : 1),
          .size = info.size(),
          .time = time,
          .id = {XXH3_64bits(name.data(), name.size()), XXH3_64bits(stamp.data(), sizeof stamp) << 1}};
}

Result<void> Folder::Gather(const std::string& folder, std::vector<FoundFile>& files) const {
  // S3 lists all levels in one sweep. Elsewhere hidden folders are never entered.
  const bool whole_tree = storage_ == Storage::kS3;
  for (const FileInfo& entry : LEVADA_TRY(storage::ListFolder(*system_, folder, whole_tree))) {
    if (entry.path().size() <= root_.size()) continue;
    const std::string relative = entry.path().substr(root_.size() + (root_ == "/" ? 0 : 1));
    if (IsPassedOver(relative)) continue;
    if (entry.IsFile() && entry.size() > 0 && (pattern_.empty() || Matches(pattern_, relative))) {
      files.push_back(Describe(entry));
    }
    const bool may_match = pattern_.empty() || pattern_.contains("**/") ||
                           std::ranges::count(relative, '/') < std::ranges::count(pattern_, '/');
    if (!entry.IsDirectory() || whole_tree || !may_match) continue;
    std::error_code unknown;
    if (storage_ == Storage::kLocal && std::filesystem::is_symlink(entry.path(), unknown)) continue;
    LEVADA_TRY(Gather(entry.path(), files));
  }
  return {};
}

Result<std::vector<FoundFile>> Folder::List(bool must_exist) const {
  const FileInfo root = LEVADA_TRY(ExamineRoot());
  std::vector<FoundFile> files;
  if (root.IsDirectory()) {
    LEVADA_TRY(Gather(root_, files));
  } else if (root.IsFile()) {
    if (root.size() > 0) files.push_back(Describe(root));
  } else if (must_exist || (storage_ != Storage::kS3 && !is_one_file_)) {
    return Fail(ErrorKind::kConfig, "there is no file or folder {}", root_);
  }
  std::ranges::sort(files, {}, [](const FoundFile& file) { return std::tie(file.time, file.path); });
  if (storage_ == Storage::kLocal) DropAliases(files);
  return files;
}

Result<Folder::State> Folder::StateOf(const FoundFile& file, std::chrono::milliseconds settle) const {
  const std::optional<bool> is_open =
      storage_ == Storage::kLocal ? IsOpenForWriting(file.path) : std::nullopt;
  const FileInfo now = LEVADA_TRY(storage::Examine(*system_, file.path));
  if (is_open == true || !now.IsFile() || Describe(now).id != file.id) return State::kUnfinished;
  if (is_open == false || storage_ == Storage::kS3) return State::kFinished;
  // A time in the future is that of another clock.
  return std::chrono::abs(std::chrono::system_clock::now() - file.time) < settle ? State::kYoung
                                                                                 : State::kFinished;
}

Result<std::shared_ptr<WatchedFile>> Folder::Open(const FoundFile& file) const {
  FileInfo info(file.path, FileType::File);
  info.set_size(file.size);
  auto input = LEVADA_TRY(Checked(system_->OpenInputFile(info), "opening", file.path));
  // A reader looks at a file's start, its footer or each of its columns, and each look would be a request.
  if (storage_ != Storage::kLocal && file.size <= kLargestFetchedWhole) {
    input = std::make_shared<arrow::io::BufferReader>(
        LEVADA_TRY(Checked(input->Read(file.size), "reading", file.path)));
  }
  return std::make_shared<WatchedFile>(std::move(input), file.path);
}

}  // namespace levada::folders
