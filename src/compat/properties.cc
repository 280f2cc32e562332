#include "compat/properties.h"

#include <simdutf.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/file.h"
#include "base/strings.h"
#include "formats/java_escapes.h"

namespace levada::compat {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kBlanks = " \t\f";

std::string_view SkipBlanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kBlanks), text.size()));
}

/// Takes the next line off `text`, less its leading blanks and its LF, CR or CRLF.
std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return SkipBlanks(line);
}

bool Continues(std::string_view line) { return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1; }

Result<Setting> ParseLine(std::string_view line, const Place& place) {
  std::string key = LEVADA_TRY(java::TakeUntil(line, "=: \t\f"));
  line = SkipBlanks(line);
  if (line.starts_with('=') || line.starts_with(':')) line.remove_prefix(1);
  return Setting{std::move(key), std::string(TrimSpace(LEVADA_TRY(java::TakeUntil(line, "")))), place};
}

/// Text from a web page has them for blanks, and they cannot be seen in any error that they would cause.
bool IsPaddedWithNoBreakSpace(std::string_view line) {
  constexpr std::string_view kSpace = "\u00A0";
  const std::size_t separator = line.find_first_of("=:");
  const std::string_view value = TrimSpace(line.substr(separator + 1));
  return line.substr(0, separator).contains(kSpace) || value.starts_with(kSpace) || value.ends_with(kSpace);
}

Error NotUtf8() { return Fail(ErrorKind::kConfig, "the text is not UTF-8").Hint("save the file as UTF-8"); }

}  // namespace

std::vector<Setting> PropertyLines(std::string_view text, const std::string& path, Problems& problems) {
  if (text.contains('\0')) {
    problems.Add({path}, NotUtf8());
    return {};
  }
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<Setting> lines;
  for (int number = 1; !text.empty(); ++number) {
    const Place place{path, number};
    std::string line(TakeLine(text));
    if (line.empty() || line.starts_with('#') || line.starts_with('!')) continue;
    for (bool continues = Continues(line); continues; ++number) {
      line.pop_back();
      const std::string_view next = TakeLine(text);
      line += next;
      continues = Continues(next);
    }
    if (!simdutf::validate_utf8(line.data(), line.size())) {
      problems.Add(place, NotUtf8());
    } else if (IsPaddedWithNoBreakSpace(line)) {
      problems.Add(place,
                   Fail(ErrorKind::kConfig, "a non-breaking space would be part of the key or the value")
                       .Hint("replace it with a plain one"));
    } else {
      lines.push_back({"", std::move(line), place});
    }
  }
  return lines;
}

std::vector<Setting> ReadProperties(const std::string& path, Problems& problems) {
  const Result<std::string> file = ReadFile(path, kMostPropertiesBytes);
  if (!file) {
    problems.Add({path}, file.error());
    return {};
  }
  std::map<std::string, Setting> by_key;
  for (const Setting& line : PropertyLines(*file, path, problems)) {
    if (Result<Setting> setting = ParseLine(line.text, line.place)) {
      by_key.insert_or_assign(setting->key, *setting);
    } else {
      problems.Add(line.place, setting.error());
    }
  }
  auto settings = std::ranges::to<std::vector>(std::views::values(by_key));
  std::ranges::sort(settings, {}, [](const Setting& setting) { return setting.place.line; });
  return settings;
}

}  // namespace levada::compat
