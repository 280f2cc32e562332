#include "connectors/folders/standing.h"

namespace levada::folders {

FileKind KindOf(const FolderSettings& settings, const FoundFile& file) {
  return settings.kind == FileKind::kUnknown ? KindByName(file.path) : settings.kind;
}

bool Waits(const FolderSettings& settings, const Ledger& ledger, const FoundFile& file) {
  const Ledger::Standing standing = ledger.StandingOf(file.id);
  const bool is_unread = standing == Ledger::Standing::kNew ||
                         (standing == Ledger::Standing::kChanged && settings.changed == OnChange::kReread);
  return is_unread && KindOf(settings, file) != FileKind::kUnknown;
}

Error UnknownKind(const FoundFile& file) {
  return Fail(ErrorKind::kConfig, "the name of {} does not say what it holds", file.path)
      .Hint("set format; for plain lines, use tail: with finished=true");
}

Error ChangedAfterReading(const FoundFile& file) {
  return Fail(ErrorKind::kConfig, "{} changed after it was read", file.path)
      .Hint("set changed=reread to read all of it again, or changed=ignore; for files that grow, use tail:");
}

Error LostMidway(const Ledger::Progress& begun) {
  return Fail(ErrorKind::kPositionLost, "{} changed or went after {} of its records", begun.path,
              begun.records)
      .Hint("put it back as it was, or set changed=reread or changed=ignore");
}

}  // namespace levada::folders
