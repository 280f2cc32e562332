#include "databases/mysql/text/names.h"

#include <simdutf.h>

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace levada::mysql {
namespace {

/// Every `step`th character from `first` to `last` has its lower case `shift` further on.
struct CaseRange {
  char16_t first;
  char16_t last;
  int step;
  int shift;
};

constexpr auto kCaseRanges = std::to_array<CaseRange>({
#include "databases/mysql/text/generated/lower_case.inc"
});

char16_t Lower(char16_t letter) {
  const auto* range = std::ranges::lower_bound(kCaseRanges, letter, {}, &CaseRange::last);
  if (range == kCaseRanges.end() || letter < range->first || (letter - range->first) % range->step != 0) {
    return letter;
  }
  return static_cast<char16_t>(letter + range->shift);
}

bool IsAsciiName(std::string_view name) { return simdutf::validate_ascii(name.data(), name.size()); }

}  // namespace

std::string FoldName(std::string_view name) {
  if (IsAsciiName(name) || !simdutf::validate_utf8(name.data(), name.size())) return AsciiLower(name);
  std::u16string letters(name.size(), 0);
  letters.resize(simdutf::convert_valid_utf8_to_utf16(name.data(), name.size(), letters.data()));
  std::ranges::transform(letters, letters.begin(), Lower);
  std::string folded(3 * letters.size(), 0);
  folded.resize(simdutf::convert_valid_utf16_to_utf8(letters.data(), letters.size(), folded.data()));
  return folded;
}

bool SameName(std::string_view a, std::string_view b) {
  if (EqualsIgnoringCase(a, b)) return true;
  return !(IsAsciiName(a) && IsAsciiName(b)) && FoldName(a) == FoldName(b);
}

}  // namespace levada::mysql
