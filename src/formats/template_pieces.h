#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace levada {

/// A stretch of text, or what stands between a pair of braces, which may be nothing.
struct TemplatePiece {
  std::string text;
  bool is_field = false;
};

/// Splits a text such as `{epoch_ms}|{json}`. `{{` and `}}` stand for braces. No two stretches are adjacent.
Result<std::vector<TemplatePiece>> SplitTemplate(std::string_view text);

}  // namespace levada
