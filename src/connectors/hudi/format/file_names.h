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
  [[nodiscard]] bool is_own_log() const;

  /// For a log that the commit at `time` writes, so that no name is used twice, or by another writer.
  static std::string TokenOfLog(std::string_view time);

  std::string file_id;
  std::string time;     ///< Of the commit that wrote a base file, or of the base file that a log follows.
  int log_version = 0;  ///< From 1 within a slice.
  std::string token = "0-0-0";
};

/// Whether a path could not be a partition's: some part of it is empty, leaves the table, or is where Hudi or
/// levada keep their own files.
bool IsReservedPath(std::string_view path);

/// The id of a new file group, which with the bucket index starts with its bucket.
std::string NewFileId(std::optional<std::uint32_t> bucket);
std::optional<std::uint32_t> BucketOfFileId(std::string_view file_id);

}  // namespace levada::hudi
