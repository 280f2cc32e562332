#pragma once

#include <memory>

#include "connectors/tail/setup.h"
#include "engine/inspector.h"

namespace levada::tail {

/// Finds the logs as a run would, and reads no lines. Must not outlive `setup`.
std::unique_ptr<SourceInspector> MakeInspector(const Setup& setup);

}  // namespace levada::tail
