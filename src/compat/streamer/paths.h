#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace levada::compat::streamer {

/// A path as Hadoop spells it, as a local one or an s3:// or hdfs:// URL with no options.
Result<std::string> PathOf(std::string_view hadoop_path);

/// The URL of the Hudi table, or of the folder of files, at such a path.
std::string HudiUrlOf(const std::string& path);
std::string FolderUrlOf(const std::string& path);

/// `text` as a part of a URL, in which none of `reserved` and no % may stand.
std::string Escaped(std::string_view text, std::string_view reserved = "?");

}  // namespace levada::compat::streamer
