#include "storage/small_file.h"

#include <arrow/buffer.h>
#include <arrow/filesystem/filesystem.h>
#include <arrow/io/interfaces.h>

#include <csignal>
#include <tuple>
#include <utility>
#include <vector>

#include "base/file.h"
#include "storage/arrow_errors.h"
#include "storage/location.h"

namespace levada::storage {
namespace {

/// The threads that a filesystem starts before any pipeline runs must not be given the process's signals.
Result<std::shared_ptr<arrow::fs::FileSystem>> ConnectDeafly(const Location& location) {
  sigset_t stops;
  sigset_t before;
  sigemptyset(&stops);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&stops, number);
  ::pthread_sigmask(SIG_BLOCK, &stops, &before);
  auto system = location.Connect();
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return system;
}

}  // namespace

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
  const auto system = LEVADA_TRY(ConnectDeafly(location));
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
