#include "base/ordered_queue.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <latch>
#include <random>
#include <thread>
#include <vector>

namespace levada {
namespace {

using namespace std::chrono_literals;

OrderedQueue::Job WithStep(OrderedQueue::Step step) {
  return [step = std::move(step)]() mutable { return std::move(step); };
}

TEST(OrderedQueueTest, StepsRunInOrderAndWithinTheCapacityWhateverTheJobsTake) {
  constexpr std::size_t kCapacity = 100;
  ThreadPool pool(4);
  OrderedQueue queue(pool, kCapacity);
  std::mt19937 random(1);
  std::atomic<std::size_t> held = 0;
  std::vector<int> order;
  for (int i = 0; i < 1000; ++i) {
    const std::size_t weight = 1 + (random() % 40);
    const std::chrono::microseconds delay(random() % 200);
    const auto job = [&, i, weight, delay]() -> OrderedQueue::Step {
      EXPECT_LE(held += weight, kCapacity);
      std::this_thread::sleep_for(delay);
      return [&, i, weight] {
        order.push_back(i);
        held -= weight;
      };
    };
    ASSERT_TRUE(queue.Push(weight, job, {}));
  }
  queue.Drain();
  EXPECT_EQ(order.size(), 1000);
  EXPECT_TRUE(std::ranges::is_sorted(order));
}

TEST(OrderedQueueTest, JobsRunSideBySide) {
  ThreadPool pool(3);
  OrderedQueue queue(pool, 3);
  std::latch all_running(3);
  int steps = 0;
  const auto job = [&]() -> OrderedQueue::Step {
    all_running.arrive_and_wait();
    return [&] { ++steps; };
  };
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(queue.Push(1, job, {}));
  queue.Drain();
  EXPECT_EQ(steps, 3);
}

TEST(OrderedQueueTest, AJobHeavierThanTheCapacityGoesThroughAlone) {
  ThreadPool pool(2);
  OrderedQueue queue(pool, 10);
  std::atomic<int> steps = 0;
  const auto slow_step = [&] {
    std::this_thread::sleep_for(5ms);
    ++steps;
  };
  ASSERT_TRUE(queue.Push(1, WithStep(slow_step), {}));
  ASSERT_TRUE(queue.Push(1000, WithStep(slow_step), {}));
  EXPECT_GE(steps, 1);
  ASSERT_TRUE(queue.Push(1, WithStep(slow_step), {}));
  EXPECT_GE(steps, 2);
}

TEST(OrderedQueueTest, AStopFreesAPushThatWaitsForRoom) {
  ThreadPool pool(1);
  std::latch release(1);
  OrderedQueue queue(pool, 10);
  ASSERT_TRUE(queue.Push(10, WithStep([&] { release.wait(); }), {}));
  EXPECT_TRUE(queue.Push(0, WithStep([] {}), {})) << "a job of no weight needs no room";

  std::stop_source stop;
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(5ms);
    stop.request_stop();
  });
  EXPECT_FALSE(queue.Push(1, WithStep([] { ADD_FAILURE(); }), stop.get_token()));
  release.count_down();
}

}  // namespace
}  // namespace levada
