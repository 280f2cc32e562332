#include "engine/progress.h"

#include "engine/source_progress.h"

namespace levada {

ProgressReport Progress::Report() const { return {}; }

void SourceProgress::Connected() const {}
void SourceProgress::WillCopy(const TableName& /*table*/, std::optional<std::uint64_t> /*rows*/) const {}
void SourceProgress::Copied(const TableName& /*table*/) const {}
void SourceProgress::Behind(Backlog /*backlog*/) const {}

}  // namespace levada
