#include "compat/streamer/paths.h"

#include <re2/re2.h>

#include "base/percent_text.h"
#include "base/strings.h"
#include "storage/small_file.h"

namespace levada::compat::streamer {

Result<std::string> PathOf(std::string_view hadoop_path) {
  static const RE2 kUrl(R"((?s)([A-Za-z][\w+.-]*):(?://([^/]*))?(/.*)?)");
  while (hadoop_path.size() > 1 && hadoop_path.ends_with('/') && !hadoop_path.ends_with("://")) {
    hadoop_path.remove_suffix(1);
  }
  std::string scheme;
  std::string authority;
  std::string path;
  if (!RE2::FullMatch(hadoop_path, kUrl, &scheme, &authority, &path)) return std::string(hadoop_path);
  scheme = AsciiLower(scheme);
  if (scheme == "file" && (authority.empty() || authority == "localhost")) return path;
  if (scheme == "s3a" || scheme == "s3n") scheme = "s3";
  if (scheme != "s3" && scheme != "hdfs") {
    return Fail(ErrorKind::kConfig, "levada cannot reach this {}: path", scheme)
        .Hint("it reaches /PATH, file:///PATH, s3a://BUCKET/PATH and hdfs://HOST/PATH");
  }
  if (authority.contains(':') && (authority.contains('@') || (scheme == "s3" && path.contains('@')))) {
    return Fail(ErrorKind::kConfig, "the path holds a login")
        .Hint("set fs.s3a.access.key and fs.s3a.secret.key");
  }
  return fmt::format("{}://{}{}", scheme, authority, Escaped(path));
}

std::string HudiUrlOf(const std::string& path) {
  return "hudi:" + (storage::IsRemote(path) ? path : Escaped(path));
}

std::string FolderUrlOf(const std::string& path) {
  return storage::IsRemote(path) ? path : "file:" + Escaped(path);
}

std::string Escaped(std::string_view text, std::string_view reserved) {
  return PercentEncoded(text, reserved);
}

}  // namespace levada::compat::streamer
