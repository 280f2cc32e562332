#pragma once

#include <string>
#include <string_view>

/// A cascade names its children by their parent's text, which a collation may let them spell another way.
/// The model has no collations, so a sink finds the rows that may be meant by these two forms. One of those
/// is the changed parent's unless another parent may be its own too, and then only the source can tell.
namespace levada {

/// Without case, accents, width or trailing blanks, as most collations compare text.
std::string LooseText(std::string_view text);

/// Looser still: also without what some collation's own rules pass over, as German takes "oe" for "ö". Texts
/// that are loosely equal are vaguely equal. No rule applies between two texts that are both plain.
std::string VagueText(std::string_view text);

/// Whether it is all printable ASCII.
bool IsPlainText(std::string_view text);

}  // namespace levada
