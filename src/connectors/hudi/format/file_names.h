#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace levada::hudi {

/// What the name of a base file or a log file says.
struct FileName {
  /// Nothing for any other file.
  static std::optional<FileName> Parse(std::string_view name);

  [[nodiscard]] std::string Text() const;
  [[nodiscard]] bool is_log() const { return log_version > 0; }
  [[nodiscard]] bool is_own() const;

  /// For a log that the commit at `time` writes, so that no name is used twice.
  static std::string TokenOfLog(std::string_view time);

  /// Spark's tokens count stages from 1 and Flink's count tasks from 1, so neither makes this one.
  static constexpr std::string_view kOwnToken = "0-0-0";

  std::string file_id;
  std::string time;     ///< Of the commit that wrote a base file, or of the base file that a log follows.
  int log_version = 0;  ///< From 1 within a slice.
  std::string token{kOwnToken};
};

/// The id of a new file group, which with the bucket index starts with its bucket.
std::string NewFileId(std::optional<std::uint32_t> bucket);
std::optional<std::uint32_t> BucketOfFileId(std::string_view file_id);

}  // namespace levada::hudi
