#include "engine/spread/channel.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <span>
#include <utility>

#include "base/poll.h"

namespace levada::spread::channel {
namespace {

constexpr std::int32_t kEnd = -2;
/// Spark holds a frame in one array of the JVM's.
constexpr std::size_t kMostBytes = (std::size_t{1} << 31) - (1 << 20);

struct Header {
  std::int32_t tag = 0;
  std::uint32_t bytes = 0;
};

Error NoFrames() {
  return Fail(ErrorKind::kFailed, "standard input does not hold a step's frames")
      .Hint("only the Spark driver calls `levada step`; see docs/spark.md");
}

Result<void> WriteAll(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(STDOUT_FILENO, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return FailWithErrno("writing to", "the driver");
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return {};
}

Result<void> ReadAll(std::span<char> into) {
  while (!into.empty()) {
    const ssize_t count = ::read(STDIN_FILENO, into.data(), into.size());
    if (count == 0)
      return Fail(ErrorKind::kFailed, "the driver has gone, so this step ends and shows nothing");
    if (count < 0 && errno != EINTR) return FailWithErrno("reading from", "the driver");
    if (count > 0) into = into.subspan(static_cast<std::size_t>(count));
  }
  return {};
}

}  // namespace

void Open() {
  std::signal(SIGPIPE, SIG_IGN);
  for (const int pipe : {STDIN_FILENO, STDOUT_FILENO}) WidenPipe(pipe);
}

Result<void> Send(std::int32_t tag, std::string_view bytes) {
  if (bytes.size() > kMostBytes) return Fail(ErrorKind::kFailed, "a block or a report is larger than 2 GB");
  const Header header{tag, static_cast<std::uint32_t>(bytes.size())};
  LEVADA_TRY(WriteAll({reinterpret_cast<const char*>(&header), sizeof header}));
  return WriteAll(bytes);
}

Result<void> SendEnd() { return Send(kEnd, ""); }

Result<std::optional<std::string>> Receive() {
  Header header;
  LEVADA_TRY(ReadAll({reinterpret_cast<char*>(&header), sizeof header}));
  if (header.tag == kEnd) return std::nullopt;
  if (header.tag != kMessage || header.bytes > kMostBytes) return NoFrames();
  std::string bytes;
  bytes.resize_and_overwrite(header.bytes, [&](char*, std::size_t) { return header.bytes; });
  LEVADA_TRY(ReadAll(bytes));
  return std::optional(std::move(bytes));
}

Result<std::string> ReceiveOne() {
  std::optional<std::string> frame = LEVADA_TRY(Receive());
  if (!frame) return NoFrames();
  return *std::move(frame);
}

Result<std::vector<std::string>> ReceiveList() {
  std::vector<std::string> frames;
  while (std::optional<std::string> frame = LEVADA_TRY(Receive())) frames.push_back(*std::move(frame));
  return frames;
}

}  // namespace levada::spread::channel
