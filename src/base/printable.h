#pragma once

#include <string>
#include <string_view>

namespace levada {

/// `text` as valid UTF-8 that a terminal shows and does not obey. Control characters, those that reorder
/// text, and bytes that are no character become `\xNN`.
std::string Printable(std::string_view text);

}  // namespace levada
