#include "model/loose_text.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <utility>

#include "base/strings.h"

namespace levada {
namespace {

/// Letters that Unicode does not decompose, and that collations take for others.
constexpr auto kRespellings = std::to_array<std::pair<char32_t, std::string_view>>({
    {U'æ', "ae"},  {U'ð', "d"},   {U'đ', "d"},   {U'ħ', "h"},   {U'ı', "i"},   {U'ł', "l"},
    {U'ŀ', "l"},   {U'ŋ', "n"},   {U'ø', "o"},   {U'œ', "oe"},  {U'ŧ', "t"},   {U'þ', "th"},
    {U'ґ', "г"},   {U'·', ""},    {U'ー', ""},   {U'ـ', ""},  // is y.
    {U'ぁ', "あ"}, {U'ぃ', "い"}, {U'ぅ', "う"}, {U'ぇ', "え"}, {U'ぉ', "お"}, {U'っ', "つ"},
    {U'ゃ', "や"}, {U'ゅ', "ゆ"}, {U'ょ', "よ"}, {U'ゎ', "わ"}, {U'ゕ', "か"}, {U'ゖ', "け"},
});

/// Pairs of letters that a collation takes for one, which has by now lost its accent. "ie" is "ue".
constexpr auto kDigraphs = std::to_array<std::string_view>({"aa", "ae", "oe", "ss", "th", "ie"});

/// Latin's j is i and its v is u, Baltic y is i, and Nordic w is v and ü is y. The signs share their weights
/// with letters in the default collations of latin1 and gbk.
char MergeLetters(char c) {
  if (std::string_view("jyuvw~").contains(c)) return 'i';
  if (c == '[' || c == '\\') return 'a';
  return c == ']' ? 'o' : c;
}

void AppendVaguely(char32_t letter, std::string& out) {
  if (letter >= ' ' && letter <= '~') {
    out += MergeLetters(static_cast<char>(letter));
    return;
  }
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(letter));
  if (category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF) return;
  if (letter >= U'ァ' && letter <= U'ヶ') letter -= U'ァ' - U'ぁ';
  if (letter > 0xFFFF) letter = U'\uFFFD';  // The older collations tell no two of these apart.

  const auto* respelling =
      std::ranges::find(kRespellings, letter, [](const auto& each) { return each.first; });
  if (respelling != kRespellings.end()) {
    out += respelling->second;
    return;
  }
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(letter), bytes.data());
  out.append(bytes.begin(), bytes.begin() + size);
}

}  // namespace

bool IsPlainText(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

std::string LooseText(std::string_view text) {
  while (text.ends_with(' ')) text.remove_suffix(1);
  if (IsPlainText(text)) return AsciiLower(text);
  constexpr auto kOptions = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT |
                                                           UTF8PROC_CASEFOLD | UTF8PROC_STRIPMARK);
  utf8proc_uint8_t* made = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &made, kOptions);
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owned(made, std::free);
  return size < 0 ? std::string(text) : std::string(made, made + size);
}

std::string VagueText(std::string_view text) {
  std::string loose = LooseText(text);
  std::string letters;
  for (std::string_view rest = loose; !rest.empty();) {
    utf8proc_int32_t letter = 0;
    const auto size =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(rest.data()), std::ssize(rest), &letter);
    if (size < 0) return loose;
    AppendVaguely(static_cast<char32_t>(letter), letters);
    rest.remove_prefix(size);
  }
  std::string vague;
  for (const char c : letters) {
    const auto completes = [&](std::string_view pair) { return vague.ends_with(pair[0]) && c == pair[1]; };
    if (std::ranges::none_of(kDigraphs, completes)) vague += c;
  }
  while (vague.ends_with(' ')) vague.pop_back();
  return vague;
}

Kinship KinshipOf(const Spelling& row, const Spelling& parent, std::span<const Spelling> others) {
  if (row.exact == parent.exact) return Kinship::kChild;
  if (std::ranges::contains(others, row.exact, &Spelling::exact)) return Kinship::kNotChild;
  const auto is_likely = [&](const Spelling& each) { return IsLikelyEqual(row, each); };
  if (is_likely(parent) == std::ranges::any_of(others, is_likely)) return Kinship::kUnknown;
  return is_likely(parent) ? Kinship::kChild : Kinship::kNotChild;
}

}  // namespace levada
