#pragma once

#include "connectors/folders/folder_source.h"
#include "connectors/folders/ledger.h"

/// What is to become of a file, for a run and its inspector alike.
namespace levada::folders {

FileKind KindOf(const FolderSettings& settings, const FoundFile& file);

/// Whether a run would read `file` once it is finished.
bool Waits(const FolderSettings& settings, const Ledger& ledger, const FoundFile& file);

Error UnknownKind(const FoundFile& file);
Error ChangedAfterReading(const FoundFile& file);
Error LostMidway(const Ledger::Progress& begun);

}  // namespace levada::folders
