#include "databases/mysql/text/charset.h"

#include <simdutf.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <mutex>
#include <optional>

#include "base/strings.h"
#include "databases/mysql/text/code_page.h"

namespace levada::mysql {
namespace {

struct CollationRange {
  unsigned first;
  unsigned last;
  std::string_view charset;
};

constexpr auto kMySqlCollations = std::to_array<CollationRange>({
#include "databases/mysql/text/generated/mysql_collations.inc"
});

constexpr auto kMariaDbCollations = std::to_array<CollationRange>({
#include "databases/mysql/text/generated/mariadb_collations.inc"
});

constexpr std::size_t kMostCharsets = 64;

const Charset* FindCollation(std::span<const CollationRange> ranges, unsigned id) {
  const auto range = std::ranges::lower_bound(ranges, id, {}, &CollationRange::last);
  return range != ranges.end() && id >= range->first ? Charset::Named(range->charset) : nullptr;
}

/// Most values are so short that a call into simdutf would cost more than looking at them.
bool IsAscii(std::string_view bytes) {
  constexpr std::size_t kShort = 64;
  if (bytes.size() > kShort) return simdutf::validate_ascii(bytes.data(), bytes.size());
  std::uint64_t seen = 0;
  for (std::uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    seen |= word;
  }
  for (const unsigned char byte : bytes) seen |= byte;
  return (seen & 0x8080808080808080) == 0;
}

bool IsUtf8(std::string_view bytes) {
  return IsAscii(bytes) || simdutf::validate_utf8(bytes.data(), bytes.size());
}

bool StartsWithSurrogate(std::string_view bytes) {
  const auto byte = [bytes](std::size_t i) { return static_cast<unsigned char>(bytes[i]); };
  return bytes.size() >= 3 && byte(0) == 0xED && (byte(1) & 0xE0) == 0xA0 && (byte(2) & 0xC0) == 0x80;
}

/// Servers store surrogates in UTF-8 columns, each as one character, though UTF-8 forbids them.
void AppendRepairedUtf8(std::string_view bytes, ByteBuffer& out) {
  while (!bytes.empty()) {
    const std::size_t valid = simdutf::validate_utf8_with_errors(bytes.data(), bytes.size()).count;
    out.Append(bytes.substr(0, valid));
    bytes.remove_prefix(valid);
    if (bytes.empty()) return;
    out.AppendValue('?');
    bytes.remove_prefix(StartsWithSurrogate(bytes) ? 3 : 1);
  }
}

/// Converts UTF-16 or UTF-32 a block at a time, since `bytes` are neither aligned nor in this machine's
/// order. Without `pairs`, surrogates are not joined.
template <typename Unit>
void AppendWide(std::string_view bytes, std::endian order, bool pairs, ByteBuffer& out) {
  const auto is_surrogate = [](Unit unit) { return unit >= 0xD800 && unit <= 0xDFFF; };
  const auto is_high = [](Unit unit) { return unit >= 0xD800 && unit <= 0xDBFF; };
  const auto is_low = [](Unit unit) { return unit >= 0xDC00 && unit <= 0xDFFF; };

  std::array<Unit, 512> block;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled before it is read.
  while (bytes.size() >= sizeof(Unit)) {
    std::size_t count = std::min(block.size(), bytes.size() / sizeof(Unit));
    std::memcpy(block.data(), bytes.data(), count * sizeof(Unit));
    if (order != std::endian::native) {
      for (Unit& unit : std::span(block).first(count)) unit = std::byteswap(unit);
    }
    if (count == block.size() && is_high(block.back())) --count;  // Its partner is in the next block.
    bytes.remove_prefix(count * sizeof(Unit));

    for (std::size_t i = 0; i < count; ++i) {
      if (pairs && is_high(block[i]) && i + 1 < count && is_low(block[i + 1])) {
        ++i;
      } else if (is_surrogate(block[i]) || char32_t{block[i]} > 0x10FFFF) {
        block[i] = '?';
      }
    }
    char* start = out.Reserve(4 * count);
    if constexpr (sizeof(Unit) == 2) {
      out.EndAt(start + simdutf::convert_valid_utf16_to_utf8(block.data(), count, start));
    } else {
      out.EndAt(start + simdutf::convert_valid_utf32_to_utf8(block.data(), count, start));
    }
  }
  if (!bytes.empty()) out.AppendValue('?');
}

}  // namespace

std::span<const Charset> Charset::All() {
  static constexpr auto kAll = std::to_array<Charset>({
#include "databases/mysql/text/generated/charsets.inc"
  });
  static_assert(kAll.size() <= kMostCharsets && std::ranges::is_sorted(kAll, {}, &Charset::name_));
  return kAll;
}

const Charset* Charset::Named(std::string_view name) {
  std::string wanted = AsciiLower(name);
  if (wanted == "utf8") wanted = "utf8mb3";
  const auto found = std::ranges::lower_bound(All(), wanted, {}, &Charset::name_);
  return found != All().end() && found->name_ == wanted ? &*found : nullptr;
}

const Charset* Charset::OfCollation(unsigned id, bool mariadb) {
  const Charset* own = mariadb ? FindCollation(kMariaDbCollations, id) : nullptr;
  // Newer MariaDB servers take over MySQL's collations with their numbers.
  return own != nullptr ? own : FindCollation(kMySqlCollations, id);
}

const Charset* Charset::OfCollation(std::string_view name) { return Named(name.substr(0, name.find('_'))); }

const CodePage& Charset::code_page() const {
  struct Slot {
    std::atomic<bool> ready;
    std::once_flag once;
    std::optional<CodePage> page;
  };
  static std::array<Slot, kMostCharsets> slots;

  Slot& slot = slots[this - All().data()];
  if (!slot.ready.load(std::memory_order_acquire)) [[unlikely]] {
    std::call_once(slot.once, [&] { slot.page.emplace(table_offset_, table_size_, max_bytes_); });
    slot.ready.store(true, std::memory_order_release);
  }
  return *slot.page;  // NOLINT(bugprone-unchecked-optional-access)
}

bool Charset::IsUtf8Already(std::string_view bytes) const {
  switch (encoding_) {
    case Encoding::kUtf8:
    case Encoding::kUtf8Bmp:
      return IsUtf8(bytes);
    case Encoding::kCodePage:
      return IsAscii(bytes) && code_page().extends_ascii();
    default:
      return bytes.empty();
  }
}

void Charset::AppendUtf8(std::string_view bytes, ByteBuffer& out) const {
  if (IsUtf8Already(bytes)) [[likely]] {
    out.Append(bytes);
    return;
  }
  switch (encoding_) {
    case Encoding::kUtf8:
    case Encoding::kUtf8Bmp:
      AppendRepairedUtf8(bytes, out);
      break;
    case Encoding::kUcs2:
      AppendWide<char16_t>(bytes, std::endian::big, false, out);
      break;
    case Encoding::kUtf16:
      AppendWide<char16_t>(bytes, std::endian::big, true, out);
      break;
    case Encoding::kUtf16Le:
      AppendWide<char16_t>(bytes, std::endian::little, true, out);
      break;
    case Encoding::kUtf32:
      AppendWide<char32_t>(bytes, std::endian::big, false, out);
      break;
    case Encoding::kCodePage:
      code_page().AppendUtf8(bytes, out);
      break;
  }
}

std::string Charset::ToUtf8(std::string_view bytes) const {
  if (IsUtf8Already(bytes)) return std::string(bytes);
  ByteBuffer out;
  AppendUtf8(bytes, out);
  return std::string(out.view());
}

bool Charset::CanHold(std::string_view utf8) const {
  if (encoding_ == Encoding::kUtf8Bmp || encoding_ == Encoding::kUcs2) {
    return std::ranges::all_of(utf8, [](unsigned char byte) { return byte < 0xF0; });
  }
  if (encoding_ != Encoding::kCodePage || IsUtf8Already(utf8)) return true;
  std::u32string code_points(utf8.size(), 0);
  code_points.resize(simdutf::convert_utf8_to_utf32(utf8.data(), utf8.size(), code_points.data()));
  return std::ranges::all_of(code_points,
                             [this](char32_t code_point) { return code_page().Has(code_point); });
}

std::size_t Charset::IndivisiblePrefix(std::string_view bytes) const {
  return encoding_ == Encoding::kCodePage && max_bytes_ > 1 ? code_page().CharacterSize(bytes) : 1;
}

}  // namespace levada::mysql
