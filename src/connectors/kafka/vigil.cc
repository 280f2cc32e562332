#include "connectors/kafka/vigil.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/log.h"
#include "base/pause.h"
#include "connectors/kafka/client.h"
#include "engine/outcome.h"

namespace levada::kafka {
namespace {

/// Most stops are over by then, and need no connection.
constexpr std::chrono::milliseconds kBetweenProbes{500};

/// With the longest wait that does not see `give_up`, it stays within the time that a stop may take.
constexpr std::chrono::milliseconds kProbeTimeout{3000};

void AwaitEither(const std::stop_token& one, const std::stop_token& other) {
  std::stop_source either;
  const auto wake = [&] { either.request_stop(); };
  const std::stop_callback by_one(one, wake);
  const std::stop_callback by_other(other, wake);
  while (!either.stop_requested()) std::ignore = Pause(std::chrono::hours(1), either.get_token());
}

}  // namespace

std::jthread KeepVigil(Cluster cluster, std::stop_token stop, std::stop_source give_up) {
  cluster.timeout = std::min(cluster.timeout, kProbeTimeout);
  return std::jthread([cluster = std::move(cluster), stop = std::move(stop),
                       give_up = std::move(give_up)](const std::stop_token& ended) mutable {
    cluster.stop = ended;
    AwaitEither(stop, ended);
    while (Pause(kBetweenProbes, ended)) {
      // On a new connection, since on the sink's own the answer would wait behind its records.
      const auto reached = Guarded([&] { return Client::Connect(RD_KAFKA_PRODUCER, cluster, {}); });
      if (!FailedWith(reached, ErrorKind::kTransient)) continue;
      log::Warn("no broker answers at {}; stopping without a last commit", cluster.address);
      give_up.request_stop();
      return;
    }
  });
}

}  // namespace levada::kafka
