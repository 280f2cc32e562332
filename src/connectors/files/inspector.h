#pragma once

#include <memory>
#include <string>

#include "connectors/files/file_sink.h"
#include "engine/group/seating.h"
#include "engine/inspector.h"

/// Looking at a file sink without disturbing it.
namespace levada::files {

/// `settings` must outlive the result.
std::unique_ptr<SinkInspector> MakeInspector(const SinkSettings& settings);

/// Each seat has a journal, in a folder within that of the pipeline's own.
std::string JournalFolder(const SinkSettings& settings, const std::string& seat);

/// See Seating::PeekSeats.
Result<group::Seating::Checkpoints> PeekJournals(const SinkSettings& settings);

}  // namespace levada::files
