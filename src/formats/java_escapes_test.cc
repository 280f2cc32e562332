#include "formats/java_escapes.h"

#include <gtest/gtest.h>

namespace levada::java {
namespace {

TEST(JavaEscapes, AreThoseThatPropertiesStoreWrites) {
  const std::string value = "订单:é😀=\\";
  const std::string written = R"(\u8BA2\u5355\:\u00E9\uD83D\uDE00\=\\)";
  EXPECT_EQ(Escaped(value), written);
  std::string_view rest = written;
  EXPECT_EQ(TakeUntil(rest, "=").value_or(""), value);
  EXPECT_EQ(rest, "");
}

}  // namespace
}  // namespace levada::java
