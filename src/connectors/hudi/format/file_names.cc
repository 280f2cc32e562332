#include "connectors/hudi/format/file_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <ranges>

#include "base/strings.h"

namespace levada::hudi {
namespace {

constexpr std::string_view kBaseSuffix = ".parquet";
constexpr std::string_view kLogInfix = ".log.";
constexpr std::size_t kBucketDigits = 8;

/// A token starts with the number of a task, and no job has so many.
constexpr std::string_view kOwnTask = "999999-";

}  // namespace

std::optional<FileName> FileName::Parse(std::string_view name) {
  const auto parts = SplitList(name, '_');
  if (parts.size() != 3 || name.ends_with(".crc") || name.ends_with(".cdc") || name.ends_with(".new"))
    return std::nullopt;
  if (!name.starts_with('.')) {
    if (!parts[2].ends_with(kBaseSuffix)) return std::nullopt;
    const std::string_view time = parts[2].substr(0, parts[2].size() - kBaseSuffix.size());
    return FileName{std::string(parts[0]), std::string(time), 0, std::string(parts[1])};
  }
  const std::size_t infix = parts[1].find(kLogInfix);
  if (infix == std::string_view::npos) return std::nullopt;
  const auto version = ParseNumber<int>(parts[1].substr(infix + kLogInfix.size()));
  if (!version || *version < 1) return std::nullopt;
  return FileName{std::string(parts[0].substr(1)), std::string(parts[1].substr(0, infix)), *version,
                  std::string(parts[2])};
}

std::string FileName::Text() const {
  if (is_log()) return fmt::format(".{}_{}{}{}_{}", file_id, time, kLogInfix, log_version, token);
  return fmt::format("{}_{}_{}{}", file_id, token, time, kBaseSuffix);
}

bool FileName::is_own_log() const { return token.starts_with(kOwnTask); }

std::string FileName::TokenOfLog(std::string_view time) {
  return fmt::format("{}{}-{}", kOwnTask, time.substr(2, 6), ParseNumber<int>(time.substr(8)).value_or(0));
}

bool IsReservedPath(std::string_view path) {
  return std::ranges::any_of(path | std::views::split('/'), [](auto part) {
    const std::string_view name(part);
    return name.empty() || name == "." || name == ".." || name.starts_with(".hoodie") || name == ".levada";
  });
}

std::string NewFileId(std::optional<std::uint32_t> bucket) {
  std::random_device random;
  const std::string first = bucket ? fmt::format("{:08}", *bucket) : fmt::format("{:08x}", random());
  return fmt::format("{}-{:04x}-4{:03x}-8{:03x}-{:04x}{:08x}-0", first, random() & 0xFFFF, random() & 0xFFF,
                     random() & 0xFFF, random() & 0xFFFF, random());
}

std::optional<std::uint32_t> BucketOfFileId(std::string_view file_id) {
  return ParseNumber<std::uint32_t>(file_id.substr(0, kBucketDigits));
}

}  // namespace levada::hudi
