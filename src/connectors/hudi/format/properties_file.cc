#include "connectors/hudi/format/properties_file.h"

#include "base/strings.h"
#include "formats/java_escapes.h"

namespace levada::hudi {
namespace {

/// The values as they are written.
Properties Split(std::string_view text) {
  Properties written;
  for (const std::string_view line : SplitList(text, '\n')) {
    const std::size_t equals = line.find('=');
    if (line.starts_with('#') || equals == std::string_view::npos) continue;
    written[std::string(TrimSpace(line.substr(0, equals)))] = TrimSpace(line.substr(equals + 1));
  }
  return written;
}

std::string Unescape(const std::string& written) {
  std::string_view rest = written;
  return java::TakeUntil(rest, "").value_or(written);
}

}  // namespace

Properties ParseProperties(std::string_view text) {
  Properties properties = Split(text);
  for (auto& [key, value] : properties) value = Unescape(value);
  return properties;
}

std::string PrintProperties(const Properties& properties, std::string_view previous) {
  Properties written = Split(previous);
  std::string text;
  for (const auto& [key, value] : properties) {
    text +=
        fmt::format("{}={}\n", key, Unescape(written[key]) == value ? written[key] : java::Escaped(value));
  }
  return text;
}

}  // namespace levada::hudi
