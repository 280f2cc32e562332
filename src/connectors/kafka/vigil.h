#pragma once

#include <stop_token>
#include <thread>

#include "connectors/kafka/cluster_options.h"

namespace levada::kafka {

/// Tells a last commit that is slow from one that cannot be made. Once `stop` is requested, the thread
/// connects to the cluster again and again, and requests `give_up` if no broker answers for a few seconds.
[[nodiscard]] std::jthread KeepVigil(Cluster cluster, std::stop_token stop, std::stop_source give_up);

}  // namespace levada::kafka
