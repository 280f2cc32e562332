#include "formats/template_pieces.h"

namespace levada {

Result<std::vector<TemplatePiece>> SplitTemplate(std::string_view text) {
  std::vector<TemplatePiece> pieces;
  for (std::string_view rest = text; !rest.empty();) {
    const bool is_brace = rest.front() == '{' || rest.front() == '}';
    if (!is_brace || (rest.size() > 1 && rest[1] == rest[0])) {
      if (pieces.empty() || pieces.back().is_field) pieces.emplace_back();
      pieces.back().text += rest.front();
      rest.remove_prefix(is_brace ? 2 : 1);
      continue;
    }
    const std::size_t close = rest.find_first_of("{}", 1);
    if (rest.front() != '{' || close == std::string_view::npos || rest[close] != '}') {
      return Fail(ErrorKind::kConfig, "'{}' has a brace without its partner", text)
          .Hint("write a brace that stands for itself twice");
    }
    pieces.push_back({std::string(rest.substr(1, close - 1)), true});
    rest.remove_prefix(close + 1);
  }
  return pieces;
}

}  // namespace levada
