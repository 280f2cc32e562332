#include "connectors/mysql/capture/excerpt.h"

namespace levada::mysql {

std::string Excerpt(std::string_view statement) {
  constexpr std::size_t kLongest = 160;
  std::string line;
  for (const unsigned char c : statement) {
    const bool continues_character = (c & 0xC0) == 0x80;
    if (line.size() >= kLongest && !continues_character) return line + "...";
    if (c > ' ') {
      line += static_cast<char>(c);
    } else if (!line.empty() && !line.ends_with(' ')) {
      line += ' ';
    }
  }
  return line;
}

}  // namespace levada::mysql
