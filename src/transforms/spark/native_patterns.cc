// Regular expressions and JSON paths.

#include <algorithm>
#include <cstdlib>
#include <variant>

#include "base/json_reader.h"
#include "base/strings.h"
#include "transforms/lines/replacement.h"
#include "transforms/spark/native.h"
#include "transforms/spark/syntax.h"

namespace levada::transforms::spark {
namespace {

using std::int64_t;
using std::string_view;
using Texts = std::vector<string_view>;

Result<const Regex*> RegexOf(string_view pattern) {
  const Result<Regex>& regex = Remembered<Regex::Compile>(pattern);
  if (!regex) return Fail(ErrorKind::kBadData, "a regular expression is not valid");
  return &*regex;
}

/// Calls `visit(matcher)` at each match, for as long as it returns true.
template <typename Visit>
Result<void> ForEachMatch(string_view text, const Regex& regex, std::size_t groups, const Visit& visit) {
  Matcher matcher(regex, groups);
  Matcher::Found found = matcher.First(text);
  while (found == Matcher::Found::kYes && visit(matcher)) found = matcher.Next();
  if (found != Matcher::Found::kGaveUp) return {};
  return Fail(ErrorKind::kBadData, "{}", Matcher::kGaveUpReason);
}

Result<bool> Matches(string_view text, string_view pattern) {
  bool matched = false;
  LEVADA_TRY(ForEachMatch(text, *LEVADA_TRY(RegexOf(pattern)), 0,
                          [&](const Matcher&) { return !(matched = true); }));
  return matched;
}

Result<Texts> ExtractSome(string_view text, string_view pattern, int64_t group, std::size_t most) {
  const Regex& regex = *LEVADA_TRY(RegexOf(pattern));
  const bool exists = group >= 0 && group < std::ssize(regex.group_names());
  Texts found;
  LEVADA_TRY(ForEachMatch(text, regex, exists ? group + 1 : 1, [&](const Matcher& match) {
    found.push_back(match.Group(exists ? group : 0).value_or(""));
    return found.size() < most;
  }));
  if (!exists && !found.empty()) return Fail(ErrorKind::kBadData, "the pattern has no group {}", group);
  return found;
}

Result<Texts> ExtractAll(string_view text, string_view pattern, int64_t group) {
  return ExtractSome(text, pattern, group, SIZE_MAX);
}

Result<string_view> Extract(string_view text, string_view pattern, int64_t group) {
  const Texts found = LEVADA_TRY(ExtractSome(text, pattern, group, 1));
  return found.empty() ? "" : found[0];
}

Result<std::string> Replace(string_view text, string_view pattern, string_view replacement) {
  const Regex& regex = *LEVADA_TRY(RegexOf(pattern));
  const Result<std::vector<Substitute>> parts = ParseReplacement(replacement, regex);
  if (!parts) return Fail(ErrorKind::kBadData, "the replacement of regexp_replace is not valid");
  const std::size_t groups = std::ranges::max(*parts, {}, &Substitute::group).group.value_or(0) + 1;
  std::string replaced;
  string_view rest = text;
  LEVADA_TRY(ForEachMatch(text, regex, groups, [&](const Matcher& match) {
    replaced.append(rest.begin(), match.Group(0)->begin());
    rest = {match.Group(0)->end(), text.end()};
    for (const Substitute& part : *parts) {
      replaced += part.text;
      if (part.group) replaced += match.Group(*part.group).value_or("");
    }
    return replaced.size() <= kLongestText;
  }));
  if (replaced.size() > kLongestText)
    return Fail(ErrorKind::kBadData, "regexp_replace makes too long a text");
  return replaced.append(rest);
}

Result<Texts> Split(string_view text, string_view pattern, int64_t limit) {
  Texts parts;
  string_view rest = text;
  if (limit == 1) return Texts{text};
  LEVADA_TRY(ForEachMatch(text, *LEVADA_TRY(RegexOf(pattern)), 1, [&](const Matcher& match) {
    const string_view delimiter = *match.Group(0);
    if (delimiter.end() == text.begin() || (pattern.empty() && delimiter.end() == text.end())) return true;
    parts.emplace_back(rest.begin(), delimiter.begin());
    // An empty pattern takes so many characters, and drops the rest.
    rest = {delimiter.end(), text.end()};
    return std::ssize(parts) + (pattern.empty() ? 0 : 1) != limit;
  }));
  if (std::ssize(parts) != limit || limit == 0) parts.push_back(rest);
  return parts;
}

using JsonPath = std::vector<std::variant<std::string, std::size_t>>;

Result<JsonPath> ParseJsonPath(string_view path) {
  const auto refusal = [&] { return Unsupported(fmt::format("the JSON path '{}'", path)); };
  if (!path.starts_with('$') || path.contains('*')) return refusal();
  JsonPath steps;
  for (string_view rest = path.substr(1); !rest.empty();) {
    const bool is_quoted = rest.starts_with("['");
    const std::size_t end = rest[0] == '.' ? std::min(rest.find_first_of(".[", 1), rest.size())
                                           : rest.find(is_quoted ? "']" : "]");
    if (end == string_view::npos || end <= (is_quoted ? 2U : 1U)) return refusal();
    if (rest[0] == '.' || is_quoted) {
      steps.emplace_back(std::string(rest.substr(0, end).substr(is_quoted ? 2 : 1)));
    } else if (const auto index = ParseNumber<std::size_t>(rest.substr(1, end - 1));
               index && rest[0] == '[') {
      steps.emplace_back(*index);
    } else {
      return refusal();
    }
    rest.remove_prefix(end + (is_quoted ? 2 : rest[0] == '[' ? 1 : 0));
  }
  return steps;
}

/// Copies one valid value as Jackson does, which prints fractions and escapes anew.
Result<void> Reprint(JsonReader& in, ByteBuffer& out) {
  const char first = in.Peek();
  std::string scratch;
  string_view text;
  if (first == '{' || first == '[') {
    out.AppendValue(first);
    const auto part = [&, start = out.size()](string_view name = "") {
      if (out.size() > start) out.Append(",");
      if (first == '{') AppendJsonString(name, out);
      if (first == '{') out.Append(":");
      return Reprint(in, out);
    };
    LEVADA_TRY(first == '{' ? in.TakeObject(part) : in.TakeArray(part));
    out.Append(first == '{' ? "}" : "]");
  } else if (first == '"' && in.TakeString(text, scratch)) {
    AppendJsonString(text, out);
  } else if (in.TakeWord(text)) {
    const bool is_fraction = first <= '9' && text.find_first_of(".eE") != string_view::npos;
    out.Append(is_fraction ? JavaText(std::strtod(std::string(text).c_str(), nullptr)) : std::string(text));
  }
  return {};
}

/// The JSON of the part of a valid `value` that `step` names. Empty if there is none, or a member is null.
string_view Descend(string_view value, const JsonPath::value_type& step) {
  JsonReader in(value);
  string_view found;
  std::size_t index = 0;
  const auto take = [&](string_view name = "") -> Result<void> {
    const string_view part = LEVADA_TRY(in.TakeValue());
    const auto* member = std::get_if<std::string>(&step);
    const bool is_it = member != nullptr ? name == *member && part != "null" : index++ == std::get<1>(step);
    if (is_it && found.empty()) found = part;
    return {};
  };
  std::ignore = step.index() == 0 ? in.TakeObject(take) : in.TakeArray(take);
  return found;
}

Result<std::optional<std::string>> GetJsonObject(string_view json, string_view path) {
  JsonReader in(json);
  string_view value = in.TakeValue().value_or("");
  if (value.empty() && json.starts_with("{'")) {
    return Fail(ErrorKind::kBadData, "get_json_object was given JSON in single quotes");
  }
  if (in.met_non_finite()) return std::nullopt;
  for (const auto& step : *Remembered<ParseJsonPath>(path)) value = Descend(value, step);
  if (value.empty()) return std::nullopt;
  if (value.starts_with('"')) return JsonText(value);
  ByteBuffer out;
  JsonReader part(value);
  LEVADA_TRY(Reprint(part, out));
  return std::string(out.view());
}

}  // namespace

Result<void> CheckJsonPath(string_view path) {
  LEVADA_TRY(ParseJsonPath(path));
  return {};
}

void native::RegisterPatterns(duckdb::Connection* connection) {
  Add<Matches>(connection, "rlike");
  Add<Extract>(connection, "regexp_extract");
  Add<ExtractAll>(connection, "regexp_extract_all");
  Add<Replace>(connection, "regexp_replace");
  Add<Split>(connection, "split");
  Add<GetJsonObject>(connection, "get_json_object");
}

}  // namespace levada::transforms::spark
