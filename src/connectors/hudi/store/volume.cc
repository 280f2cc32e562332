#include "connectors/hudi/store/volume.h"

namespace levada::hudi {

Result<Volume::Entries> Volume::Descend(const std::string& directory, Entries top) const {
  Entries files;
  for (Storage::Entry& entry : top) {
    if (!entry.is_directory) {
      files.push_back(std::move(entry));
      continue;
    }
    for (const Storage::Entry& below : LEVADA_TRY(List(Join(directory, entry.name), /*whole_tree=*/true))) {
      files.emplace_back(Join(entry.name, below.name), false, below.bytes);
    }
  }
  return files;
}

Result<void> Volume::CheckPublished(const std::string& draft, const std::string& path) const {
  if (LEVADA_TRY(Read(draft)) == LEVADA_TRY(Read(path))) return {};
  return ChangedByAnother(path);
}

Error NoSuchFile(std::string_view path) { return Fail(ErrorKind::kFailed, "there is no file {}", path); }

Error ChangedByAnother(std::string_view path) {
  return Fail(ErrorKind::kTransient, "another writer has changed {}", path);
}

}  // namespace levada::hudi
