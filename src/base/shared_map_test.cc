#include "base/shared_map.h"

#include <gtest/gtest.h>

#include <random>
#include <utility>

namespace levada {
namespace {

TEST(SharedMapTest, EachCopyKeepsWhatAnOrdinaryMapHeldThen) {
  using Model = std::map<std::string, int>;
  std::vector<std::pair<SharedMap<int>, Model>> copies;
  SharedMap<int> map;
  Model model;
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  for (int step = 0; step < 20'000; ++step) {
    const std::string key = std::to_string(random() % 500);
    const int* found = map.Find(key);
    ASSERT_EQ(found == nullptr ? -1 : *found, model.contains(key) ? model[key] : -1) << key;
    const bool is_emptying = (step / 5000) % 2 == 1;
    if (is_emptying || random() % 4 == 0) {
      map.Erase(key);
      model.erase(key);
    } else {
      map.Edit(key) = model[key] = step;
    }
    if (step % 100 == 0) copies.emplace_back(map, model);
  }
  for (const auto& [copy, expected] : copies) EXPECT_TRUE(std::ranges::equal(copy.entries(), expected));
}

TEST(SharedMapTest, AnEditLeavesDistantEntriesShared) {
  SharedMap<int> map;
  for (int number = 1000; number < 2000; ++number) map.Edit(std::to_string(number)) = number;
  SharedMap<int> copy = map;
  copy.Edit("1000") = 0;
  EXPECT_EQ(*map.Find("1000"), 1000);
  EXPECT_EQ(copy.Find("1500"), map.Find("1500"));
}

}  // namespace
}  // namespace levada
