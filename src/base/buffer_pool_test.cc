#include "base/buffer_pool.h"

#include <gtest/gtest.h>

#include <string>

namespace levada {
namespace {

ByteBuffer Holding(std::size_t bytes) {
  ByteBuffer buffer;
  buffer.Append(std::string(bytes, 'x'));
  return buffer;
}

TEST(BufferPoolTest, GivesBackEmptiedBuffersAndKeepsNoMoreThanItsLimit) {
  BufferPool pool(1000);
  pool.Return(Holding(600));
  pool.Return(Holding(700));

  ByteBuffer kept = pool.Take();
  EXPECT_TRUE(kept.empty());
  EXPECT_GE(kept.capacity(), 600);
  EXPECT_EQ(pool.Take().capacity(), 0);

  pool.Return(std::move(kept));
  EXPECT_GE(pool.Take().capacity(), 600);
}

}  // namespace
}  // namespace levada
