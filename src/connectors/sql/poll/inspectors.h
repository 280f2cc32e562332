#pragma once

#include <memory>

#include "connectors/sql/poll/settings.h"
#include "connectors/sql/source/method.h"
#include "engine/inspector.h"

namespace levada::sql {

std::unique_ptr<SourceInspector> MakeCopyInspector(Subject subject);
std::unique_ptr<SourceInspector> MakePollInspector(Subject subject, PollSettings settings);

}  // namespace levada::sql
