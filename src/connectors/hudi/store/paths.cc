#include <algorithm>
#include <filesystem>

#include "base/strings.h"
#include "connectors/hudi/store/volume.h"

namespace levada::hudi {

std::pair<std::string_view, std::string_view> SplitPath(std::string_view path) {
  const std::size_t mark = path.find("://");
  if (mark == std::string_view::npos || path.find('/') < mark) return {{}, path};
  const std::size_t start = std::min(path.find('/', mark + 3), path.size());
  return {path.substr(0, start), start == path.size() ? std::string_view("/") : path.substr(start)};
}

std::string ParentOf(std::string_view path) {
  return std::string(path.substr(0, std::max<std::size_t>(path.rfind('/'), 1)));
}

std::string_view NameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

Result<std::string> WholePath(std::string_view path) {
  if (path.starts_with("file://")) path.remove_prefix(7);
  const auto [store, below] = SplitPath(path);
  if (store.empty()) return ResolvePath(std::filesystem::current_path(), std::string(path));

  const std::string scheme = AsciiLower(store.substr(0, store.find(':')));
  if (scheme != "s3" && scheme != "s3a" && scheme != "hdfs") {
    return Fail(ErrorKind::kConfig, "Hudi tables on {}:// are not supported", scheme)
        .Hint("use a local or mounted disk, s3:// or hdfs://");
  }
  if (store.contains('@')) {
    return Fail(ErrorKind::kConfig, "a table's path takes no user")
        .Hint("S3 has the options access_key and secret_key, and Hadoop reads HADOOP_USER_NAME");
  }
  return ResolvePath(scheme + std::string(store.substr(scheme.size())), std::string(below));
}

std::string Join(std::string_view directory, std::string_view name) {
  const bool needs_slash = !directory.empty() && !name.empty() && !directory.ends_with('/');
  return fmt::format("{}{}{}", directory, needs_slash ? "/" : "", name);
}

std::string RelativePath(const std::string& from, const std::string& to) {
  return std::filesystem::path(SplitPath(to).second).lexically_relative(SplitPath(from).second);
}

std::string ResolvePath(const std::string& from, const std::string& relative) {
  const auto [store, below] = SplitPath(from);
  std::string path =
      std::string(store) + (std::filesystem::path(below) / relative).lexically_normal().string();
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

}  // namespace levada::hudi
