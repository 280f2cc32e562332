#include "databases/mysql/rows/mariadb_values.h"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <memory>
#include <new>

#include "base/byte_reader.h"
#include "base/json_text.h"
#include "base/number_text.h"
#include "base/uuid_text.h"

namespace levada::mysql {
namespace {

constexpr std::size_t kLongestText = 48;

using Octets = std::array<std::uint8_t, 16>;

Octets ZeroPadded(std::string_view bytes) {
  Octets octets{};
  std::ranges::copy(bytes, octets.begin());
  return octets;
}

char* WriteDotted(char* at, const Octets& octets, std::size_t first) {
  for (std::size_t i = 0; i < kInet4Bytes; ++i)
    at = WriteUnsigned(i == 0 ? at : Put(at, "."), octets[first + i]);
  return at;
}

libdeflate_decompressor* ThreadDecompressor() {
  thread_local std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  return decompressor.get();
}

}  // namespace

void AppendUuid(std::string_view bytes, ByteBuffer& out) {
  out.EndAt(WriteUuid(out.Reserve(kUuidText), ZeroPadded(bytes)));
}

void AppendInet4(std::string_view bytes, ByteBuffer& out) {
  out.EndAt(WriteDotted(out.Reserve(kLongestText), ZeroPadded(bytes), 0));
}

void AppendInet6(std::string_view bytes, ByteBuffer& out) {
  const Octets octets = ZeroPadded(bytes);
  std::array<unsigned, kInet6Bytes / 2> words{};
  // The first of the longest runs of zeros becomes "::". Unlike inet_ntop, MariaDB shortens even a run of
  // one.
  std::size_t gap_end = 0;
  std::size_t gap_size = 0;
  for (std::size_t i = 0, run = 0; i < words.size(); ++i) {
    words[i] = (octets[2 * i] * 256U) + octets[(2 * i) + 1];
    run = words[i] == 0 ? run + 1 : 0;
    if (run > gap_size) {
      gap_size = run;
      gap_end = i + 1;
    }
  }

  char* at = out.Reserve(kLongestText);
  if (gap_size == gap_end && (gap_size == 6 || (gap_size == 5 && words[5] == 0xFFFF))) {
    out.EndAt(WriteDotted(Put(at, gap_size == 6 ? "::" : "::ffff:"), octets, kInet6Bytes - kInet4Bytes));
    return;
  }
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i + gap_size == gap_end && gap_size > 0) {
      at = Put(at, "::");
      i = gap_end - 1;
    } else {
      if (i != 0 && i != gap_end) *at++ = ':';
      at = std::to_chars(at, at + 4, words[i], 16).ptr;
    }
  }
  out.EndAt(at);
}

bool AppendUncompressed(std::string_view bytes, std::size_t limit, ByteBuffer& out) {
  // The first byte holds the method, whether zlib's wrapper is left off, and the width of the length after
  // it.
  constexpr unsigned kZlib = 8;
  constexpr std::size_t kBestDeflateRatio = 1032;
  if (bytes.empty()) return true;
  ByteReader in(bytes);
  const std::uint8_t header = in.U8();
  if (header >> 4 == 0) {
    out.Append(in.rest());
    return true;
  }
  std::size_t size = 0;
  for (const char byte : in.Bytes(header & 7U)) size = (size << 8) | static_cast<std::uint8_t>(byte);
  const std::string_view packed = in.rest();
  if (header >> 4 != kZlib || !in.ok() || size > std::min(limit, packed.size() * kBestDeflateRatio))
    return false;

  const auto inflate = (header & 8U) != 0 ? libdeflate_deflate_decompress : libdeflate_zlib_decompress;
  char* at = out.Reserve(size);
  if (inflate(ThreadDecompressor(), packed.data(), packed.size(), at, size, nullptr) != LIBDEFLATE_SUCCESS)
    return false;
  out.EndAt(at + size);
  return true;
}

}  // namespace levada::mysql
