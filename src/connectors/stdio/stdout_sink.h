#pragma once

#include <unistd.h>

#include <memory>

#include "engine/connector.h"

namespace levada::stdio {

/// `-`: records on standard output, or on another `descriptor`, at least once. A position is kept only if the
/// user gave a state directory. Once the reader has gone, deliveries fail with kStopped; SIGPIPE must be
/// ignored.
std::unique_ptr<SinkConnector> MakeStdoutConnector(int descriptor = STDOUT_FILENO);

}  // namespace levada::stdio
