#include "compat/kettle/element.h"

#include <simdutf.h>

#include <algorithm>
#include <pugixml.hpp>

#include "base/file.h"
#include "base/strings.h"

namespace levada::compat::kettle {
namespace {

constexpr std::size_t kLargestFile = 64 << 20;
constexpr int kDeepest = 64;

/// Gives the line of each of a rising series of offsets.
class LineCounter {
 public:
  explicit LineCounter(std::string_view text) : text_(text) {}

  int LineAt(std::ptrdiff_t offset) {
    const auto end = static_cast<std::size_t>(std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(text_)));
    for (; counted_ < end; ++counted_) line_ += text_[counted_] == '\n' ? 1 : 0;
    return line_;
  }

 private:
  std::string_view text_;
  std::size_t counted_ = 0;
  int line_ = 1;
};

Result<Setting> Convert(pugi::xml_node node, const std::string& path, LineCounter& lines, int depth) {
  Setting setting{.key = node.name(), .place = {path, lines.LineAt(node.offset_debug())}};
  if (depth > kDeepest) return Fail(ErrorKind::kConfig, "its elements nest more than {} deep", kDeepest);
  for (const pugi::xml_node child : node.children()) {
    if (child.type() == pugi::node_element) {
      setting.children.push_back(LEVADA_TRY(Convert(child, path, lines, depth + 1)));
    } else {
      setting.text += child.value();
    }
  }
  if (!simdutf::validate_utf8(setting.text.data(), setting.text.size())) {
    return Fail(ErrorKind::kConfig, "line {} is not UTF-8", setting.place.line)
        .Hint("save the file as UTF-8, as Spoon and Hop do");
  }
  if (setting.key != "password") setting.text = std::string(TrimSpace(setting.text));
  return setting;
}

}  // namespace

Element Element::operator[](std::string_view name) const {
  if (setting_ == nullptr) return {};
  const auto found = std::ranges::find(setting_->children, name, &Setting::key);
  return found == setting_->children.end() ? Element() : Element(*found);
}

std::vector<Element> Element::All(std::string_view name) const {
  std::vector<Element> named = children();
  std::erase_if(named, [&](const Element& child) { return child.setting_->key != name; });
  return named;
}

std::vector<Element> Element::children() const {
  if (setting_ == nullptr) return {};
  return {setting_->children.begin(), setting_->children.end()};
}

bool Element::is_on() const { return EqualsIgnoringCase(text(), "Y") || EqualsIgnoringCase(text(), "true"); }

Result<Setting> ReadXml(const std::string& path) {
  const std::string text = LEVADA_TRY(ReadFile(path, kLargestFile));
  LineCounter lines(text);
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size());
  if (!parsed) {
    return Fail(ErrorKind::kConfig, "it is not XML: {} on line {}", AsciiLower(parsed.description()),
                lines.LineAt(parsed.offset));
  }
  if (!document.document_element().next_sibling().empty()) {
    return Fail(ErrorKind::kConfig, "it holds more than one XML document");
  }
  return Convert(document.document_element(), path, lines, 0);
}

}  // namespace levada::compat::kettle
