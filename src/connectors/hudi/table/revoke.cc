#include "connectors/hudi/table/revoke.h"

#include <vector>

#include "connectors/hudi/store/parallel.h"

namespace levada::hudi {

Result<void> RevokeMarked(const Table& table) {
  if (IsLocal(table.path())) return {};
  const Storage& storage = table.storage();

  Tasks aborts;
  for (const Storage::Entry& marker : LEVADA_TRY(storage.ListTree(table.MetaPath(".temp")))) {
    const std::size_t start = marker.name.find('/') + 1;  // After the instant.
    const std::size_t end = marker.name.rfind(".marker.");
    if (end == std::string::npos || end < start) continue;
    aborts.emplace_back([&storage, path = Join(table.path(), marker.name.substr(start, end - start))] {
      return storage.Revoke(path);
    });
  }
  return RunWaiting(aborts);
}

Result<bool> RevokeUnfinished(const Table& table, const std::string& decided) {
  if (IsLocal(table.path())) return false;
  LEVADA_TRY(RevokeMarked(table));
  const Storage& storage = table.storage();

  const std::string scratch = table.MetaPath(kScratchDirectory);
  const std::vector<Storage::Entry> drafts = LEVADA_TRY(storage.List(scratch));
  std::vector<std::string> undecided;
  for (const Storage::Entry& draft : drafts) {
    if (draft.name != decided + ".draft") undecided.push_back(Join(scratch, draft.name));
  }
  LEVADA_TRY(storage.RemoveAll(undecided));
  return !drafts.empty();
}

Result<void> RemoveSecondName(const Table& table, const std::string& decided) {
  const Event* commit = table.timeline.WriteAt(decided);
  if (commit == nullptr || commit->completion.empty()) return {};
  const std::string& directory = table.timeline.directory();
  for (const Storage::Entry& file : LEVADA_TRY(table.storage().List(directory))) {
    if (file.name.starts_with(decided + "_") && file.name.ends_with(fmt::format(".{}", commit->action)) &&
        file.name != commit->FileName()) {
      LEVADA_TRY(table.storage().Remove(Join(directory, file.name)));
    }
  }
  return {};
}

}  // namespace levada::hudi
