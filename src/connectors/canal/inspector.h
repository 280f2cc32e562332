#pragma once

#include <memory>

#include "connectors/canal/settings.h"
#include "connectors/canal/socket.h"
#include "engine/inspector.h"

namespace levada::canal {

/// Its readers are the client ids. Until one has subscribed, the only reader is the first start, at which
/// each will begin.
std::unique_ptr<ServiceInspector> MakeInspector(const Address& address, const DestinationSettings& settings);

}  // namespace levada::canal
