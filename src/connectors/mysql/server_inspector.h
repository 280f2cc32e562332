#pragma once

#include <memory>

#include "connectors/mysql/server_source.h"

namespace levada::mysql {

std::unique_ptr<SourceInspector> MakeServerInspector(ServerSource::Options options);

}  // namespace levada::mysql
