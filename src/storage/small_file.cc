#include "storage/small_file.h"

#include <arrow/buffer.h>
#include <arrow/filesystem/filesystem.h>
#include <arrow/io/interfaces.h>

#include <tuple>
#include <utility>
#include <vector>

#include "base/file.h"
#include "base/stop_signals.h"
#include "storage/arrow_errors.h"
#include "storage/location.h"

namespace levada::storage {

bool IsRemote(std::string_view path) { return path.starts_with("s3://") || path.starts_with("hdfs://"); }

Result<std::string> ReadSmallFile(const std::string& path, std::size_t limit,
                                  std::span<const Setting> options) {
  if (!IsRemote(path)) return ReadFile(path, limit);
  Url url = LEVADA_TRY(Url::Parse(path));
  std::vector<Setting> settings(options.begin(), options.end());
  for (auto& [key, value] : std::exchange(url.query, {})) settings.push_back({key, value, {url.Identity()}});

  Location location(url.scheme == "s3" ? Storage::kS3 : Storage::kHdfs);
  OptionSet declared;
  location.Declare(declared);
  Problems problems;
  declared.Apply(settings, problems);
  if (!problems.empty()) return problems.errors().front();
  LEVADA_TRY(location.SetUrl(url));

  const std::string shown = url.Identity();
  const auto system = LEVADA_TRY(WithoutStopSignals([&] { return location.Connect(); }));
  const arrow::fs::FileInfo info =
      LEVADA_TRY(Checked(system->GetFileInfo(location.path()), "finding", shown));
  if (!info.IsFile()) return Fail(ErrorKind::kConfig, "there is no file {}", shown);
  if (std::cmp_greater(info.size(), limit))
    return Fail(ErrorKind::kConfig, "{} is longer than {} bytes", shown, limit);
  const auto file = LEVADA_TRY(Checked(system->OpenInputFile(info), "opening", shown));
  return LEVADA_TRY(Checked(file->ReadAt(0, info.size()), "reading", shown))->ToString();
}

std::shared_ptr<void> HoldAwsSdk() {
  auto location = std::make_shared<Location>(Storage::kS3);
  std::ignore = location->SetUrl({.scheme = "s3", .hosts = {{"none"}}, .has_authority = true});
  return location;
}

}  // namespace levada::storage
