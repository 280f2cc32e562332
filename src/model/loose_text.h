#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

/// A cascade names its children by their parent's text, which a collation may let them spell another way.
/// The model has no collations, so a sink finds the rows that may be meant, and tells from the other parents
/// whether they are.
namespace levada {

/// Without case, accents, width or trailing blanks, as most collations compare text.
std::string LooseText(std::string_view text);

/// Looser still: also without what some collation's own rules pass over, as German takes "oe" for "ö". Texts
/// that are loosely equal are vaguely equal.
std::string VagueText(std::string_view text);

/// Whether it is all printable ASCII.
bool IsPlainText(std::string_view text);

/// The values of a foreign key's columns, joined into one text in any way that keeps them apart.
struct Spelling {
  std::string exact;
  std::string loose;     ///< With LooseText of each that is text.
  bool is_plain = true;  ///< Whether each that is text is plain.
};

/// Of two that are vaguely equal. Hardly any collation has rules of its own for plain text.
inline bool IsLikelyEqual(const Spelling& a, const Spelling& b) {
  return a.loose == b.loose || !a.is_plain || !b.is_plain;
}

enum class Kinship : std::uint8_t { kChild, kNotChild, kUnknown };

/// Whether `row` refers to `parent`, which it vaguely equals. `others` are the other parents that it vaguely
/// equals. Only the source's collation could settle kUnknown.
Kinship KinshipOf(const Spelling& row, const Spelling& parent, std::span<const Spelling> others);

}  // namespace levada
