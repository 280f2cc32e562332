#include "engine/inspector.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "engine/service.h"
#include "engine/sink.h"
#include "engine/source.h"

namespace levada {

Result<std::string> CheckWritableDirectory(const std::string& path) {
  std::filesystem::path nearest = std::filesystem::absolute(path);
  // With the dot, a plain file in the directory's place is an error too.
  while (::access((nearest / ".").c_str(), W_OK | X_OK) != 0) {
    if (errno != ENOENT || !nearest.has_relative_path())
      return FailWithErrno("writing in", nearest.native()).As(ErrorKind::kConfig);
    nearest = nearest.parent_path();
  }
  return path;
}

Result<Standing> SourceInspector::Describe(const Checkpoint& saved) {
  return Standing{.positions = {saved.splits.begin(), saved.splits.end()}};
}

Result<Checkpoint> SourceInspector::Move(const std::optional<Checkpoint>& /*saved*/,
                                         std::string_view /*position*/) {
  return Fail(ErrorKind::kConfig, "this source has no position to move to")
      .Hint("without --position, `levada reset` starts it afresh");
}

Result<Checkpoint> SourceInspector::Recopy(const Checkpoint& /*saved*/, std::string_view /*table*/) {
  return Fail(ErrorKind::kConfig, "this source has no tables to copy")
      .Hint("without --table, `levada reset` starts it afresh");
}

std::unique_ptr<SourceInspector> Source::Inspect() const { return nullptr; }
std::unique_ptr<SinkInspector> Sink::Inspect() const { return nullptr; }
std::unique_ptr<ServiceInspector> Service::Inspect() const { return nullptr; }

}  // namespace levada
