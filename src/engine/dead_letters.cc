#include "engine/dead_letters.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "base/log.h"
#include "base/random_token.h"
#include "base/strings.h"
#include "config/quantity.h"

namespace levada {
namespace {

constexpr std::size_t kCopyBytes = 256 << 10;

/// 0 if there is no such file.
std::uint64_t SizeOf(const std::string& path) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  return error ? 0 : size;
}

}  // namespace

Result<void> DeadLetters::Recover(std::string_view marks) {
  waiting_.reset();
  waiting_bytes_ = 0;
  LEVADA_TRY(PublishWaiting(marks));
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(policy_.directory, absent)) {
    if (entry.path().filename().string().starts_with(HiddenPrefix())) ::unlink(entry.path().c_str());
  }
  return {};
}

Result<void> DeadLetters::PublishWaiting(std::string_view marks) const {
  for (const std::string_view mark : SplitList(marks, ',')) {
    const std::vector<std::string_view> parts = SplitList(mark, ' ');
    if (parts.size() != 2 || !FromHex(parts[0])) continue;
    Result<File> waiting = File::Open(HiddenPath(parts[0]), O_RDONLY);
    // They were published, perhaps just now by the process that this one takes over from.
    if (std::error_code absent; !waiting && !std::filesystem::exists(HiddenPath(parts[0]), absent)) continue;
    // A crash may have left some of them there. The user may also have moved the file away since.
    LEVADA_TRY(
        Publish({LEVADA_TRY(std::move(waiting)), "", ParseNumber<std::uint64_t>(parts[1]).value_or(-1)}));
  }
  return {};
}

Result<void> DeadLetters::PublishAllWaiting() const {
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(policy_.directory, absent)) {
    if (entry.path().filename().string().starts_with(HiddenPrefix()))
      LEVADA_TRY(Publish({LEVADA_TRY(File::Open(entry.path(), O_RDONLY))}));
  }
  return {};
}

Result<void> DeadLetters::Add(std::string_view letters) {
  if (SizeOf(path()) + waiting_bytes_ + letters.size() > policy_.limit) {
    return Fail(ErrorKind::kFailed, "the dead letters in {} would pass their limit of {}", path(),
                FormatBytes(policy_.limit))
        .Hint("see why they were rejected, then move that file away or raise dead_letters_limit");
  }
  if (!waiting_) {
    LEVADA_TRY(MakeDirectory(policy_.directory));
    token_ = RandomToken();
    waiting_ = LEVADA_TRY(File::Open(HiddenPath(token_), O_RDWR | O_CREAT | O_EXCL));
  }
  LEVADA_TRY(waiting_->WriteAt(waiting_bytes_, letters));
  waiting_bytes_ += letters.size();
  if (!std::exchange(has_warned_, true)) log::Warn("rejected records go to {}", path());
  return {};
}

Result<std::optional<DeadLetters::Bundle>> DeadLetters::Seal() {
  if (!waiting_) return std::nullopt;
  LEVADA_TRY(waiting_->Sync());
  LEVADA_TRY(SyncPath(policy_.directory));
  const std::uint64_t offset = SizeOf(path());
  Bundle bundle{*std::move(waiting_), fmt::format("{} {}", token_, offset), offset};
  waiting_.reset();
  waiting_bytes_ = 0;
  return bundle;
}

Result<void> DeadLetters::Publish(const Bundle& bundle) const {
  // A process that has taken over may have put them there already.
  LEVADA_TRY(CopyTo(std::min(bundle.offset, SizeOf(path())), bundle.file));
  ::unlink(bundle.file.path().c_str());
  return {};
}

std::string DeadLetters::HiddenPath(std::string_view token) const {
  return fmt::format("{}/{}{}", policy_.directory, HiddenPrefix(), token);
}

Result<void> DeadLetters::CopyTo(std::uint64_t offset, const File& waiting) const {
  const File published = LEVADA_TRY(File::Open(path(), O_WRONLY | O_CREAT));
  std::string block(kCopyBytes, '\0');
  for (std::uint64_t done = 0;;) {
    const std::size_t count = LEVADA_TRY(waiting.ReadAt(done, block));
    if (count == 0) break;
    LEVADA_TRY(published.WriteAt(offset + done, std::string_view(block).substr(0, count)));
    done += count;
  }
  LEVADA_TRY(published.Sync());
  return offset == 0 ? SyncPath(policy_.directory) : Result<void>();
}

}  // namespace levada
