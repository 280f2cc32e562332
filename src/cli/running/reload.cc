#include "cli/running/reload.h"

#include "base/guarded.h"
#include "base/log.h"
#include "cli/documents.h"

namespace levada::cli {
namespace {

std::optional<std::vector<Plan>> Read(const RunCommand& command) {
  Problems problems;
  const std::vector<Setting> documents = ReadDocuments(command, problems);
  // First, so that a file which changes meanwhile differs at the next reload.
  const std::vector<std::string> fingerprints = FingerprintsOf(documents);
  std::vector<Job> jobs = Assemble(documents, command, problems);
  for (const Error& problem : problems.errors()) log::Report(problem);
  if (!problems.empty()) return std::nullopt;
  return MakePlans(std::move(jobs), fingerprints);
}

}  // namespace

Reload::Reload(const RunCommand& command, const Doorbell& done)
    : thread_([this, &command, &done] {
        const Result<void> read = Guarded([&] {
          plans_ = Read(command);
          return Result<void>();
        });
        if (!read) log::Report(read.error());
        is_done_ = true;
        done.Ring();
      }) {}

}  // namespace levada::cli
