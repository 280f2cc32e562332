#pragma once

#include <memory>

#include "engine/connector.h"

namespace levada::mysql {

/// `mysql://user@host:port[,host:port][/database]`: a server's rows, then its binlog or what queries find.
std::unique_ptr<SourceConnector> MakeServerConnector();

/// `binlog:GLOB`: binlog files, with no server.
std::unique_ptr<SourceConnector> MakeFileConnector();

}  // namespace levada::mysql
