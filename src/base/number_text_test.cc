#include "base/number_text.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <limits>
#include <string>

#include "base/strings.h"

namespace levada {
namespace {

template <typename Write>
std::string Text(const Write& write) {
  std::array<char, 512> buffer{};
  return {buffer.data(), write(buffer.data())};
}

template <typename Float>
std::string Shortest(Float value) {
  return Text([&](char* at) { return WriteShortest(at, value); });
}

std::string Fixed(double value, int scale) {
  return Text([&](char* at) { return WriteFixed(at, value, scale); });
}

template <typename Integer>
std::string Decimal(Integer unscaled, int scale) {
  return Text([&](char* at) { return WriteDecimal(at, unscaled, scale); });
}

TEST(NumberText, IntegersAreRightAroundEveryPowerOfTen) {
  for (const std::uint64_t power : kPowersOfTen) {
    for (const std::uint64_t value : {power - 1, power, power + 1, 0 - power}) {
      const auto signed_value = static_cast<std::int64_t>(value);
      EXPECT_EQ(Text([&](char* at) { return WriteUnsigned(at, value); }), std::to_string(value));
      EXPECT_EQ(Text([&](char* at) { return WriteSigned(at, signed_value); }), std::to_string(signed_value));
    }
  }
  EXPECT_EQ(Decimal(std::numeric_limits<std::int64_t>::min(), 0), "-9223372036854775808");
}

TEST(NumberText, EveryGroupOfFourDigitsIsRightInBothHalves) {
  for (std::uint64_t group = 0; group < 10000; ++group) {
    const std::uint64_t value = (group * 10000) + (9999 - group);
    ASSERT_EQ(Text([&](char* at) { return WritePadded(at, value, 8); }), fmt::format("{:08}", value));
  }
}

TEST(NumberText, DecimalsKeepAllTheirDigits) {
  EXPECT_EQ(Decimal(std::int64_t{1050}, 2), "10.50");
  EXPECT_EQ(Decimal(std::int64_t{-1}, 18), "-0.000000000000000001");
  EXPECT_EQ(Decimal(WideInteger(), 3), "0.000");

  WideInteger nines;
  for (int i = 0; i < 76; ++i) nines.MultiplyAdd(10, 9);
  nines.Negate();
  EXPECT_EQ(Decimal(nines, 30), "-" + std::string(46, '9') + "." + std::string(30, '9'));
  EXPECT_EQ(Decimal(nines, 76), "-0." + std::string(76, '9'));
}

TEST(NumberText, NarrowAndWideDecimalsAgree) {
  EXPECT_TRUE(rc::check([](std::int64_t value) {
    const int scale = *rc::gen::inRange(0, 19);
    const std::uint64_t sign = value < 0 ? ~std::uint64_t{0} : 0;
    RC_ASSERT(Decimal(value, scale) ==
              Decimal(WideInteger{{static_cast<std::uint64_t>(value), sign, sign, sign}}, scale));
  }));
}

TEST(NumberText, FloatsTakeAnExponentWhereMySqlGivesOne) {
  EXPECT_EQ(Shortest(0.0), "0");
  EXPECT_EQ(Shortest(-0.0), "-0");
  EXPECT_EQ(Shortest(0.37), "0.37");
  EXPECT_EQ(Shortest(1e14), "100000000000000");
  EXPECT_EQ(Shortest(1e15), "1e15");
  EXPECT_EQ(Shortest(1234567890123456.8), "1234567890123456.8");
  EXPECT_EQ(Shortest(1e-15), "0.000000000000001");
  EXPECT_EQ(Shortest(-1.5e-16), "-1.5e-16");
  EXPECT_EQ(Shortest(5e-324), "5e-324");
  EXPECT_EQ(Shortest(1.1F), "1.1");
  EXPECT_EQ(Shortest(16777216.0F), "16777216");
}

TEST(NumberText, AnyDoubleReadsBack) {
  EXPECT_TRUE(rc::check([](std::uint64_t bits) {
    const auto value = std::bit_cast<double>(bits * 0x9E3779B97F4A7C15);
    RC_PRE(std::isfinite(value));
    RC_ASSERT(ParseNumber<double>(Shortest(value)) == value);
    RC_ASSERT(Shortest(value).size() <= kMaxNumberText);
  }));
}

TEST(NumberText, ShortDecimalsAndTheirNeighboursHaveTheFewestDigits) {
  EXPECT_TRUE(rc::check([] {
    const double typed =
        static_cast<double>(*rc::gen::inRange<std::int64_t>(1000, 2'000'000'000'000'000)) / 1e6;
    for (const double value : {typed, std::nextafter(typed, 0.0)})
      RC_ASSERT(Shortest(value) == fmt::to_string(value));
  }));
}

TEST(NumberText, FixedFloatsAreRoundedOrFilledWithZeros) {
  EXPECT_EQ(Fixed(1.5, 3), "1.500");
  EXPECT_EQ(Fixed(0, 2), "0.00");
  EXPECT_EQ(Fixed(12, 0), "12");
  EXPECT_EQ(Fixed(0.1, 20), "0.10000000000000000000");
  EXPECT_EQ(Fixed(0.1F, 10), "0.1000000015");
  EXPECT_EQ(Fixed(1e23, 1), "100000000000000000000000.0");
  EXPECT_EQ(Fixed(std::numeric_limits<double>::lowest(), 30).size(), kMaxFixedText + 30);
}

}  // namespace
}  // namespace levada
