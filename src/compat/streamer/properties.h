#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "config/setting.h"

namespace levada::compat::streamer {

inline constexpr std::string_view kPrefix = "hoodie.streamer.";
inline constexpr std::string_view kOldPrefix = "hoodie.deltastreamer.";

/// What is read of Hadoop's and Hive's own settings.
inline constexpr auto kSiteKeys = std::to_array<std::string_view>(
    {"fs.defaultFS", "fs.s3a.endpoint", "fs.s3a.endpoint.region", "fs.s3a.connection.ssl.enabled",
     "fs.s3a.access.key", "fs.s3a.secret.key", "fs.s3a.session.token", "hive.metastore.uris"});

/// `key` with the present prefix in place of the old.
std::string PresentKey(std::string_view key);

/// HoodieStreamer's properties. Of a key that is given twice, in either spelling, the last is kept.
class Properties {
 public:
  /// Adds the kSiteKeys of the core-site.xml and hive-site.xml that the environment leads to, if any.
  void AddSiteFiles(Problems& problems);

  /// Adds the file that `path` names, and in their places those that it includes. It is not in Java's format:
  /// a backslash stands for itself, except that one at a line's end joins the next line to it.
  void AddFile(const Setting& path, Problems& problems);

  /// Adds one KEY=VALUE.
  void AddLine(std::string_view line, const Place& place, Problems& problems);

  void Set(Setting setting);

  /// Null if it is not there. `key` is in its present spelling.
  [[nodiscard]] const Setting* Find(std::string_view key) const;

  /// As PathOf, but a path that starts with a slash is on `fs.defaultFS`.
  [[nodiscard]] Result<std::string> Locate(std::string_view hadoop_path) const;

  /// With the keys as they were written.
  [[nodiscard]] Setting AsMap() const;

 private:
  Result<void> Read(std::string_view written, Problems& problems);

  std::map<std::string, Setting, std::less<>> settings_;  ///< By present key.
  std::vector<std::string> open_files_;
  int files_ = 0;
};

}  // namespace levada::compat::streamer
