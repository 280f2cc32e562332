#include "databases/mysql/text/code_page.h"

#include <simdutf.h>
#include <zstd.h>

#include <bit>
#include <cstring>

#include "base/result.h"

namespace levada::mysql {
namespace {

static_assert(std::endian::native == std::endian::little);

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wc23-extensions"
constexpr unsigned char kPackedTables[] = {
// NOLINT(modernize-avoid-c-arrays): the file gives the size.
#embed "generated/code_pages.zst"
};
#pragma GCC diagnostic pop

constexpr std::uint32_t kNotACharacter = 0xFFFFFFFF;

/// The values that one byte of a sequence may take.
struct ByteRange {
  unsigned first;
  unsigned count;

  [[nodiscard]] bool Has(unsigned byte) const { return byte - first < count; }

  /// Where a sequence lies among those of its length, if it lay at `index` before this byte.
  [[nodiscard]] std::size_t Extend(std::size_t index, unsigned byte) const {
    return (index * count) + byte - first;
  }
};

// A table lists all single bytes, then all pairs, then either the triples of EUC or the quadruples of GB
// 18030.
constexpr ByteRange kLead{0x81, 126};
constexpr ByteRange kTrail{0x40, 191};
constexpr ByteRange kEuc{0xA1, 94};
constexpr ByteRange kDigit{0x30, 10};
constexpr unsigned kEucShift = 0x8F;
constexpr std::size_t kPairsStart = 256;
constexpr std::size_t kLongerStart = kPairsStart + (std::size_t{kLead.count} * kTrail.count);

}  // namespace

CodePage::CodePage(std::size_t offset, std::size_t size, unsigned max_bytes) : max_bytes_(max_bytes) {
  const unsigned char* frame = kPackedTables + offset;
  std::vector<unsigned char> planes(ZSTD_getFrameContentSize(frame, size));
  LEVADA_CHECK(ZSTD_decompress(planes.data(), planes.size(), frame, size) == planes.size());

  utf8_.resize(planes.size() / 4);
  char32_t code_point = 0;
  for (std::size_t i = 0; i < utf8_.size(); ++i) {
    for (std::size_t plane = 0; plane < 4; ++plane) {
      code_point += char32_t{planes[(plane * utf8_.size()) + i]} << (8 * plane);
    }
    if (i < 0x80 && code_point != i) extends_ascii_ = false;
    if (code_point == kNotACharacter) {
      utf8_[i] = kNotACharacter;
      continue;
    }
    LEVADA_CHECK(simdutf::convert_utf32_to_utf8(&code_point, 1, reinterpret_cast<char*>(&utf8_[i])) != 0);
    if (code_point < basic_plane_.size()) {
      basic_plane_.set(code_point);
    } else {
      has_other_planes_ = true;
    }
  }
}

CodePage::Character CodePage::Read(std::string_view bytes) const {
  const auto byte = [bytes](std::size_t i) -> unsigned {
    return i < bytes.size() ? static_cast<unsigned char>(bytes[i]) : 0;
  };
  const Character single{utf8_[byte(0)], 1};
  if (max_bytes_ == 1 || !kLead.Has(byte(0))) return single;

  Character longer{kNotACharacter, 0};
  const std::size_t lead = kLead.Extend(0, byte(0));
  if (max_bytes_ == 3 && byte(0) == kEucShift && kEuc.Has(byte(1)) && kEuc.Has(byte(2))) {
    longer = {utf8_[kLongerStart + kEuc.Extend(kEuc.Extend(0, byte(1)), byte(2))], 3};
  } else if (kTrail.Has(byte(1))) {
    longer = {utf8_[kPairsStart + kTrail.Extend(lead, byte(1))], 2};
  } else if (max_bytes_ == 4 && kDigit.Has(byte(1)) && kLead.Has(byte(2)) && kDigit.Has(byte(3))) {
    longer = {
        utf8_[kLongerStart + kDigit.Extend(kLead.Extend(kDigit.Extend(lead, byte(1)), byte(2)), byte(3))], 4};
  }
  return longer.utf8 == kNotACharacter ? single : longer;
}

void CodePage::AppendUtf8(std::string_view bytes, ByteBuffer& out) const {
  char* next = out.Reserve(3 * bytes.size());
  while (!bytes.empty()) {
    const Character character = Read(bytes);
    std::memcpy(next, &character.utf8, sizeof character.utf8);
    next += (std::bit_width(character.utf8 | 1U) + 7) / 8;
    bytes.remove_prefix(character.size);
  }
  out.EndAt(next);
}

bool CodePage::Has(char32_t code_point) const {
  return code_point < basic_plane_.size() ? basic_plane_[code_point] : has_other_planes_;
}

}  // namespace levada::mysql
