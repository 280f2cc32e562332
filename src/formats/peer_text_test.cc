#include "formats/peer_text.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace levada {
namespace {

template <typename Write>
std::string Text(const Write& write) {
  ByteBuffer out;
  out.EndAt(write(out, out.Reserve(kMaxNumberText)));
  return std::string(out.view());
}

template <typename Float>
std::string Java(Float value) {
  return Text([&](ByteBuffer&, char* at) { return WriteJavaNumber(at, value); });
}

TEST(PeerText, JavaNumbersArePlainFromAThousandthToTenMillion) {
  EXPECT_EQ(Java(-0.0), "-0.0");
  EXPECT_EQ(Java(0.001), "0.001");
  EXPECT_EQ(Java(0.001F), "0.001");
  EXPECT_EQ(Java(0.00099), "9.9E-4");
  EXPECT_EQ(Java(9999999.0), "9999999.0");
  EXPECT_EQ(Java(1e7F), "1.0E7");
  EXPECT_EQ(Java(-1.25e300), "-1.25E300");
  EXPECT_EQ(Java(-INFINITY), "-Infinity");
  EXPECT_EQ(Java(NAN), "NaN");
}

TEST(PeerText, NarrowAndWideIntegersAgreeRoundEveryPowerOfTwo) {
  const auto narrow = [](std::int64_t value) {
    return Text([&](ByteBuffer&, char* at) { return WriteBigInteger(at, value); });
  };
  EXPECT_EQ(narrow(1234), R"("BNI=")");
  EXPECT_EQ(narrow(128), R"("AIA=")");
  EXPECT_EQ(narrow(-128), R"("gA==")");
  for (int bit = 0; bit < 64; ++bit) {
    const std::uint64_t power = std::uint64_t{1} << bit;
    for (const std::uint64_t bits : {power - 1, power, ~power, ~power + 1}) {
      const std::uint64_t sign = 0 - (bits >> 63);
      const WideInteger wide{{bits, sign, sign, sign}};
      EXPECT_EQ(narrow(static_cast<std::int64_t>(bits)),
                Text([&](ByteBuffer& out, char* at) { return WriteBigInteger(out, at, wide); }));
    }
  }
}

TEST(PeerText, Latin1MakesItsOwnRoom) {
  std::string bytes;
  std::string expected;
  for (int i = 0; i < 1000; ++i) {
    bytes += "\x01\"\xe9";
    expected += R"(\u0001\"é)";
  }
  EXPECT_EQ(Text([&](ByteBuffer& out, char* at) { return WriteLatin1(out, at, bytes); }),
            '"' + expected + '"');
}

TEST(PeerText, ADocumentKeepsItsOwnEscapesWhereverTheyLie) {
  for (std::string blanks; blanks.size() < 40; blanks += ' ') {
    const std::string document = blanks + "[\t\r\"é\\n\"]";
    const std::string padded = document + std::string(ByteBuffer::kPadding, '"');
    const std::string_view text = std::string_view(padded).substr(0, document.size());
    EXPECT_EQ(Text([&](ByteBuffer& out, char* at) { return WriteDocumentAsString(out, at, text); }),
              '"' + blanks + R"([\t\r\"é\\n\"]")");
  }
}

TEST(PeerText, AnEmptyGeometryHasNoSrid) {
  EXPECT_EQ(Text([](ByteBuffer& out, char* at) { return WriteGeometry(out, at, ""); }),
            R"({"wkb":"","srid":null,"extensions":null})");
}

TEST(PeerText, ASetMaskHasABitForEachMember) {
  std::vector<std::string> labels(64);
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = std::to_string(i);
  EXPECT_EQ(SetMask("", labels), 0);
  EXPECT_EQ(SetMask("1,63", labels), (std::uint64_t{1} << 63) + 2);
}

}  // namespace
}  // namespace levada
