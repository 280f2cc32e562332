#include "connectors/hudi/store/parallel.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/guarded.h"
#include "base/thread_pool.h"

namespace levada::hudi {
namespace {

constexpr std::size_t kMostThreads = 8;

Result<void> Run(const Tasks& tasks, std::size_t threads) {
  std::atomic<std::size_t> next = 0;
  std::atomic_flag failed;
  Result<void> outcome;
  const auto work = [&] {
    for (std::size_t task = next++; task < tasks.size() && !failed.test(); task = next++) {
      Result<void> done = Guarded(tasks[task]);
      if (!done && !failed.test_and_set()) outcome = std::move(done);
    }
  };
  {
    std::vector<std::jthread> others;
    while (others.size() + 1 < std::min(threads, tasks.size())) others.emplace_back(work);
    work();
  }
  return outcome;
}

}  // namespace

Result<void> RunBusy(const Tasks& tasks) { return Run(tasks, std::min(UsableCores(), kMostThreads)); }
Result<void> RunWaiting(const Tasks& tasks) { return Run(tasks, kMostThreads); }

}  // namespace levada::hudi
