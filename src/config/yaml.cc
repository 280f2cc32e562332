#include "config/yaml.h"

#include <simdutf.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <utility>

#include "base/file.h"
#include "config/secrets.h"
#include "config/spelling.h"
#include "config/variables.h"

namespace levada {
namespace {

using Shape = Setting::Shape;

constexpr std::size_t kMaxFileBytes = 1 << 20;
constexpr std::size_t kMaxDepth = 32;
/// Of all values in memory, which aliases could otherwise multiply without bound.
constexpr std::size_t kMaxExpandedBytes = 16 << 20;

std::size_t BytesOf(const Setting& setting) {
  std::size_t bytes = sizeof setting + setting.key.size() + setting.text.size() + setting.place.name.size();
  for (const Setting& child : setting.children) bytes += BytesOf(child);
  return bytes;
}

std::size_t DepthOf(const Setting& setting) {
  std::size_t depth = 0;
  for (const Setting& child : setting.children) depth = std::max(depth, 1 + DepthOf(child));
  return depth;
}

bool StartsWithCurlyQuote(std::string_view text) {
  return text.starts_with("“") || text.starts_with("”") || text.starts_with("‘") || text.starts_with("’");
}

/// The parser's own messages speak of its grammar, so this looks for what people do that breaks it.
std::string_view LikelyMend(std::string_view text) {
  if (text.contains("\n\t") || text.contains(" \t")) return "indent with spaces, not tabs";
  if (text.contains("\u00A0")) return "replace the file's non-breaking spaces with plain ones";
  if (text.contains("```")) return "remove the lines of ```";
  if (text.contains('\r') && !text.contains('\n')) return "end lines with LF or CR LF, not CR alone";
  return "check the indentation, and put quotes round a lone - or a value that starts with * or holds ': '";
}

Error Explain(const YAML::Exception& exception, std::string_view text) {
  if (exception.msg == YAML::ErrorMsg::DOC_IN_SCALAR) {
    return Fail(ErrorKind::kConfig, "a quote before this line is never closed");
  }
  // After a colon the parser quotes the text, which may be a secret.
  return Fail(ErrorKind::kConfig, "cannot read this YAML: {}",
              exception.msg.substr(0, exception.msg.find(':')))
      .Hint("{}", LikelyMend(text));
}

/// Builds Settings from the parser's events. Throwing is the only way to stop that parser, so a fault after
/// which nothing can be read is thrown as the parser's own are.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string file, Problems& problems, Dollars dollars)
      : file_(std::move(file)), problems_(problems), dollars_(dollars) {}

  std::vector<Setting> TakeDocuments() { return std::move(documents_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // After a stray comma the parser reports empty documents without end, never moving on.
    if (std::exchange(document_start_, mark.pos) == mark.pos) throw YAML::ParserException(mark, "stray text");
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Attach({.place = At(mark), .shape = Shape::kNothing}, anchor, mark);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    CheckTag(mark, tag);
    if (tag == kUnquoted && StartsWithCurlyQuote(text)) {
      problems_.Add(At(mark), Fail(ErrorKind::kConfig, "YAML does not take curly quotes as quotes")
                                  .Hint("use straight ones: \" or '"));
    }
    Result<std::string> value = AwaitsKey() || dollars_ == Dollars::kPlain ? text : Expand(text);
    if (!value) problems_.Add(At(mark), value.error());
    Attach({.text = value.value_or(""), .place = At(mark)}, anchor, mark);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      throw YAML::ParserException(mark, "an alias is inside the value that it names");
    CheckDepth(mark, DepthOf(found->second));
    Spend(mark, BytesOf(found->second));
    Attach(found->second, YAML::NullAnchor, mark);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(Shape::kList, mark, tag, anchor);
  }
  void OnSequenceEnd() override { Close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(Shape::kMap, mark, tag, anchor);
  }
  void OnMapEnd() override { Close(); }

 private:
  static constexpr std::string_view kUnquoted = "?";
  static constexpr std::string_view kQuoted = "!";

  /// A list or map whose end has not come yet.
  struct Collection {
    Setting setting;
    YAML::Mark mark;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<Setting> key;  ///< The key whose value comes next.
    std::set<std::string> keys;
  };

  [[nodiscard]] Place At(const YAML::Mark& mark) const { return {file_, mark.line + 1}; }

  [[nodiscard]] bool AwaitsKey() const {
    return !open_.empty() && open_.back().setting.shape == Shape::kMap && !open_.back().key;
  }

  [[nodiscard]] Result<std::string> Expand(std::string text) const {
    const std::string section = open_.empty() || !open_.front().key ? "" : open_.front().key->text;
    if (dollars_ == Dollars::kWithoutLogins && (section == "source" || section == "sink")) {
      if (open_.back().key && NamesSecret(WithoutFileSuffix(open_.back().key->text))) return "";
      const std::size_t start = text.find(":${");
      const std::size_t end = text.find('}', start);
      if (end != std::string::npos && text[end + 1] == '@') text.erase(start, end + 1 - start);
    }
    return ExpandVariables(text);
  }

  void CheckTag(const YAML::Mark& mark, const std::string& tag) {
    if (tag == kUnquoted || tag == kQuoted || tag.starts_with("tag:yaml.org,2002:")) return;
    problems_.Add(At(mark), Fail(ErrorKind::kConfig, "YAML takes a value that starts with ! as a tag")
                                .Hint("put the value in quotes"));
  }

  void CheckDepth(const YAML::Mark& mark, std::size_t more) const {
    if (open_.size() + more > kMaxDepth) throw YAML::ParserException(mark, "values are nested too deeply");
  }

  void Spend(const YAML::Mark& mark, std::size_t bytes) {
    spent_ += bytes;
    if (spent_ > kMaxExpandedBytes) throw YAML::ParserException(mark, "the values expand to too much");
  }

  void Open(Shape shape, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    CheckTag(mark, tag);
    CheckDepth(mark, 1);
    open_.push_back({{.place = At(mark), .shape = shape}, mark, anchor});
  }

  void Close() {
    Collection closed = std::move(open_.back());
    open_.pop_back();
    Attach(std::move(closed.setting), closed.anchor, closed.mark);
  }

  void Attach(Setting value, YAML::anchor_t anchor, const YAML::Mark& mark) {
    Spend(mark, sizeof value + value.text.size());
    if (anchor != YAML::NullAnchor) {
      Spend(mark, BytesOf(value));
      anchors_[anchor] = value;
    }
    if (open_.empty()) {
      if (value.shape != Shape::kNothing) documents_.push_back(std::move(value));
      return;
    }
    Collection& parent = open_.back();
    if (AwaitsKey()) {
      if (value.shape != Shape::kText) throw YAML::ParserException(mark, "a key is missing, or is not text");
      if (!parent.keys.insert(value.text).second) {
        problems_.Add(At(mark), Fail(ErrorKind::kConfig, "'{}' is given twice", LeadingName(value.text))
                                    .Hint("keep one; a line of --- starts another pipeline"));
      }
      parent.key = std::move(value);
      return;
    }
    if (const std::optional<Setting> key = std::exchange(parent.key, std::nullopt)) {
      value.key = key->text;
      value.place = key->place;
    }
    parent.setting.children.push_back(std::move(value));
  }

  std::string file_;
  Problems& problems_;
  Dollars dollars_;
  std::vector<Setting> documents_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Setting> anchors_;
  std::size_t spent_ = 0;
  int document_start_ = -1;
};

}  // namespace

std::vector<Setting> ParseYaml(const std::string& text, const std::string& file, Problems& problems,
                               Dollars dollars) {
  // Text with a NUL can only be UTF-16 or UTF-32, which the parser decodes.
  const bool is_wide = text.contains('\0');
  const simdutf::result utf8 = simdutf::validate_utf8_with_errors(text.data(), text.size());
  if (!is_wide && utf8.is_err()) {
    const auto line = 1 + std::ranges::count(text.substr(0, utf8.count), '\n');
    problems.Add({file, static_cast<int>(line)},
                 Fail(ErrorKind::kConfig, "the text is not UTF-8").Hint("save the file as UTF-8"));
    return {};
  }
  // Without an end marker the parser lets an unclosed quote swallow the rest of the file.
  std::istringstream stream(is_wide ? text : text + "\n...\n");
  TreeBuilder builder(file, problems, dollars);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& exception) {
    problems.Add({file, exception.mark.line + 1}, Explain(exception, text));
  }
  return builder.TakeDocuments();
}

std::vector<Setting> ReadYamlFile(const std::string& path, Problems& problems, Dollars dollars) {
  const Result<std::string> text = ReadFile(path, kMaxFileBytes);
  if (text) return ParseYaml(*text, path, problems, dollars);
  problems.Add({"pipeline file"}, text.error());
  return {};
}

}  // namespace levada
