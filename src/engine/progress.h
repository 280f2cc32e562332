#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "engine/backlog.h"

namespace levada {

/// A pipeline at one moment, for the terminal, the metrics and the status page.
struct ProgressReport {
  using Time = std::chrono::system_clock::time_point;

  enum class Phase : std::uint8_t { kStarting, kCopying, kStreaming, kRetrying, kDone, kFailed };

  struct TableCopy {
    std::string table;
    std::uint64_t rows = 0;
    std::optional<std::uint64_t> expected;  ///< An estimate, which `rows` may pass.
    std::optional<Time> began;              ///< Empty while it waits.
    std::optional<Time> ended;
  };

  Phase phase = Phase::kStarting;
  Time began;

  // read = delivered + filtered + rejected, but for what is on its way.
  std::uint64_t read = 0;
  std::uint64_t delivered = 0;
  std::uint64_t filtered = 0;
  std::uint64_t rejected = 0;

  std::optional<std::chrono::milliseconds> lag;
  std::optional<Backlog> backlog;
  std::vector<TableCopy> copies;
  std::optional<Error> last_error;
};

/// The live account of one pipeline, over all its runs: a service has one for each reader, and a group one
/// for each share. Safe from any thread.
class Progress {
 public:
  [[nodiscard]] ProgressReport Report() const;
};

}  // namespace levada
