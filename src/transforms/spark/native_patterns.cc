// Regular expressions.

#include <algorithm>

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

}  // namespace

void native::RegisterPatterns(duckdb::Connection* connection) {
  Add<Matches>(connection, "rlike");
  Add<Extract>(connection, "regexp_extract");
  Add<ExtractAll>(connection, "regexp_extract_all");
  Add<Replace>(connection, "regexp_replace");
  Add<Split>(connection, "split");
}

}  // namespace levada::transforms::spark
