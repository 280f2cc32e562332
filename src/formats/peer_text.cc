#include "formats/peer_text.h"

#include <simdutf.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <ranges>

#include "base/byte_reader.h"
#include "base/json_text.h"

namespace levada {
namespace {

/// Ends the number at `start` with ".0" unless it has a fraction.
char* EnsureFraction(char* start, char* end) {
  for (const char* digit = end; digit != start;) {
    if (*--digit == '.') return end;
  }
  return Put(end, ".0");
}

template <typename Float>
char* WriteLikeJava(char* at, Float value) {
  const Float magnitude = std::abs(value);
  if (magnitude == 0 || (magnitude >= static_cast<Float>(1e-3) && magnitude < static_cast<Float>(1e7))) {
    return EnsureFraction(at, WriteShortest(at, value));
  }
  if (std::isnan(value)) return Put(at, "NaN");
  if (std::isinf(value)) return value > 0 ? Put(at, "Infinity") : Put(at, "-Infinity");
  char* end = std::to_chars(at, at + kMaxNumberText, value, std::chars_format::scientific).ptr;
  char* mark = std::find(at, end, 'e');
  int exponent = 0;
  std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, exponent);
  return WriteSigned(Put(EnsureFraction(at, mark), "E"), exponent);
}

char* WriteWkbAndSrid(ByteBuffer& out, char* at, std::string_view stored) {
  // A NOT NULL column that was added to a table with rows holds empty values.
  const std::size_t prefix = stored.size() < sizeof(std::uint32_t) ? 0 : sizeof(std::uint32_t);
  const std::uint32_t srid = prefix == 0 ? 0 : Load<std::uint32_t>(stored.data());
  at = MakeRoom(out, WriteBase64(out, Put(at, R"("wkb":)"), stored.substr(prefix)), kMaxNumberText);
  at = Put(at, R"(,"srid":)");
  return srid == 0 ? Put(at, "null") : WriteUnsigned(at, srid);
}

}  // namespace

char* WriteJavaNumber(char* at, double value) { return WriteLikeJava(at, value); }
char* WriteJavaNumber(char* at, float value) { return WriteLikeJava(at, value); }

char* StripZeros(char* start, char* end) {
  char* const first = *start == '-' ? start + 1 : start;
  const std::string_view text(first, end);
  const std::size_t lead = text.find_first_not_of("0.");
  if (lead == std::string_view::npos) return Put(start, "0");
  const std::size_t last = text.find_last_not_of("0.");
  const std::size_t point = std::min(text.find('.'), text.size());
  const int exponent = static_cast<int>(point) - static_cast<int>(lead) - (lead < point ? 1 : 0);
  constexpr int kLeastPlainExponent = -6;
  if (last + 1 >= point && exponent >= kLeastPlainExponent) return first + last + 1;

  // The digits lie on one side of the point, so they have none among them.
  const std::size_t more = last - lead;
  *first = text[lead];
  std::memmove(first + 2, first + lead + 1, more);
  first[1] = '.';
  char* const at = first + (more == 0 ? 1 : more + 2);
  return WriteSigned(exponent < 0 ? Put(at, "E") : Put(at, "E+"), exponent);
}

char* WriteBase64(ByteBuffer& out, char* at, std::string_view bytes) {
  at = Put(MakeRoom(out, at, simdutf::base64_length_from_binary(bytes.size()) + 2), "\"");
  return Put(at + simdutf::binary_to_base64(bytes.data(), bytes.size(), at), "\"");
}

char* WriteBigInteger(ByteBuffer& out, char* at, const WideInteger& value) {
  auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
  std::ranges::reverse(bytes);
  std::string_view shortest(bytes);
  const auto sign_of = [](char byte) { return static_cast<char>(static_cast<signed char>(byte) >> 7); };
  while (shortest.size() > 1 && shortest[0] == sign_of(shortest[1])) shortest.remove_prefix(1);
  return WriteBase64(out, at, shortest);
}

// Most decimals come this way, and are too short to repay a call of simdutf.
char* WriteBigInteger(char* at, std::int64_t value) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  int bytes = (std::bit_width(static_cast<std::uint64_t>(value < 0 ? ~value : value)) / 8) + 1;
  std::uint64_t bits = static_cast<std::uint64_t>(value) << (64 - (8 * bytes));
  *at++ = '"';
  for (; bytes > 0; bytes -= 3, bits <<= 24) {
    *at++ = kDigits[bits >> 58];
    *at++ = kDigits[(bits >> 52) % 64];
    *at++ = bytes > 1 ? kDigits[(bits >> 46) % 64] : '=';
    *at++ = bytes > 2 ? kDigits[(bits >> 40) % 64] : '=';
  }
  return Put(at, "\"");
}

// WriteJsonString starts afresh after each escape, and a document has a quote every few bytes.
char* WriteDocumentAsString(ByteBuffer& out, char* at, std::string_view document) {
  using Block [[gnu::vector_size(16)]] = std::uint8_t;
  using Halves [[gnu::vector_size(16)]] = std::uint64_t;
  constexpr Block kLaneBits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  constexpr std::uint64_t kSumOfBytes = 0x0101010101010101;

  at = Put(MakeRoom(out, at, (2 * document.size()) + 2), "\"");
  while (!document.empty()) {
    const char* const text = document.data();
    const std::size_t size = std::min(document.size(), sizeof(Block));
    const auto block = Load<Block>(text);
    const auto bits = std::bit_cast<Halves>(((block < ' ') | (block == '"') | (block == '\\')) & kLaneBits);
    std::uint64_t special = ((bits[0] * kSumOfBytes) >> 56) | (((bits[1] * kSumOfBytes) >> 56) << 8);
    std::size_t done = 0;
    for (special &= (1U << size) - 1; special != 0; special &= special - 1) {
      const auto place = static_cast<std::size_t>(std::countr_zero(special));
      std::memcpy(at, text + done, sizeof block);
      at = Put(at + (place - done), "\\");
      done = place;
      // A document's only control characters are the blanks between its tokens.
      if (text[place] < ' ') [[unlikely]]
        *at++ = text[done++] == '\t' ? 't' : 'r';
    }
    std::memcpy(at, text + done, sizeof block);
    at += size - done;
    document.remove_prefix(size);
  }
  return Put(at, "\"");
}

char* WriteLatin1(ByteBuffer& out, char* at, std::string_view bytes) {
  constexpr std::size_t kLongestEscape = 6;
  *at++ = '"';
  for (const char byte : bytes) {
    at = MakeRoom(out, at, kLongestEscape + 1);
    const auto code = static_cast<unsigned char>(byte);
    if (code >= 0x80) {
      *at++ = static_cast<char>(0xC0 | (code >> 6));
      *at++ = static_cast<char>(0x80 | (code & 0x3F));
    } else if (code < ' ' || byte == '"' || byte == '\\') {
      at = PutJsonEscape(at, byte);
    } else {
      *at++ = byte;
    }
  }
  return Put(at, "\"");
}

char* WriteJavaBuffer(ByteBuffer& out, char* at, std::string_view bytes) {
  at = MakeRoom(out, WriteBase64(out, Put(at, R"({"array":)"), bytes), kMaxNumberText);
  return Put(WriteUnsigned(Put(at, R"(,"limit":)"), bytes.size()), R"(,"position":0})");
}

char* WriteGeometry(ByteBuffer& out, char* at, std::string_view stored) {
  return WriteText(out, WriteWkbAndSrid(out, Put(at, "{"), stored), R"(,"extensions":null})");
}

char* WritePoint(ByteBuffer& out, char* at, std::string_view stored) {
  // The server stores a point little-endian, after its SRID, byte order and type.
  constexpr std::size_t kX = 9;
  const bool whole = stored.size() == kX + (2 * sizeof(double));
  for (std::size_t i = 0; i < 2; ++i) {
    at = MakeRoom(out, WriteText(out, at, i == 0 ? R"({"x":)" : R"(,"y":)"), 2 * kMaxNumberText);
    const double value = whole ? Load<double>(stored.data() + kX + (i * sizeof(double))) : NAN;
    at = std::isfinite(value) ? WriteJavaNumber(at, value) : Put(at, "null");
  }
  return WriteText(out, WriteWkbAndSrid(out, Put(at, ","), stored), "}");
}

char* WriteSetArray(ByteBuffer& out, char* at, std::string_view members) {
  if (members.empty()) return Put(at, "[]");
  *at++ = '[';
  for (const auto member : std::views::split(members, ',')) {
    at = WriteText(out, WriteJsonString(out, at, std::string_view(member)), ",");
  }
  at[-1] = ']';
  return at;
}

std::uint64_t SetMask(std::string_view members, std::span<const std::string> labels) {
  std::uint64_t mask = 0;
  auto next = labels.begin();
  for (const auto member : std::views::split(members, ',')) {
    const auto label = std::find(next, labels.end(), std::string_view(member));
    if (label == labels.end()) continue;
    mask |= std::uint64_t{1} << (label - labels.begin());
    next = label + 1;
  }
  return mask;
}

}  // namespace levada
