#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "config/setting.h"

namespace levada::storage {

/// Whether `path` is an s3:// or hdfs:// URL.
bool IsRemote(std::string_view path);

/// The whole of a local file, or of one that IsRemote, which is reached by its URL's options and `options`.
/// One longer than `limit` is an error.
Result<std::string> ReadSmallFile(const std::string& path, std::size_t limit,
                                  std::span<const Setting> options = {});

/// The AWS SDK stops with the last Location in S3, and cannot start again. This counts as one, for a program
/// that makes them now and then. It starts nothing.
std::shared_ptr<void> HoldAwsSdk();

}  // namespace levada::storage
