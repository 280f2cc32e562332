#include "cli/testing/difference.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "base/json_reader.h"

namespace levada::cli::testing {
namespace {

constexpr std::size_t kContextLines = 2;

/// How far ahead the two lists are searched for lines that meet again.
constexpr std::size_t kLookAhead = 100;

std::string Quoted(std::string_view text) {
  ByteBuffer out;
  AppendJsonString(text, out);
  return std::string(out.view());
}

/// `json` is valid.
std::string Normalize(std::string_view json, std::span<const std::string> ignored) {
  std::vector<std::string> parts;
  if (json.starts_with('{')) {
    const JsonObject object = JsonObject::Parse(json).value();
    for (const auto& [name, value] : object.members) {
      if (!std::ranges::contains(ignored, name))
        parts.push_back(Quoted(name) + ":" + Normalize(value, ignored));
    }
    std::ranges::sort(parts);
    return fmt::format("{{{}}}", fmt::join(parts, ","));
  }
  if (json.starts_with('[')) {
    for (const std::string_view item : JsonItems(json).value()) parts.push_back(Normalize(item, ignored));
    return fmt::format("[{}]", fmt::join(parts, ","));
  }
  return JsonText(json).transform(Quoted).value_or(std::string(json));
}

void CompareMembers(std::string_view expected, std::string_view found, const std::string& path,
                    std::string& told) {
  if (expected == found) return;
  const Result<JsonObject> wanted = JsonObject::Parse(expected);
  const Result<JsonObject> got = JsonObject::Parse(found);
  if (!wanted || !got) {
    if (!path.empty()) told += fmt::format("{}: expected {}, found {}\n", path, expected, found);
    return;
  }
  std::set<std::string> names;
  for (const auto& [name, value] : wanted->members) names.insert(name);
  for (const auto& [name, value] : got->members) names.insert(name);
  for (const std::string& name : names) {
    CompareMembers(wanted->Find(name).value_or("nothing"), got->Find(name).value_or("nothing"),
                   path.empty() ? name : fmt::format("{}.{}", path, name), told);
  }
}

/// How many lines of each list to pass over, as few as can be, until the two meet again or both end.
std::pair<std::size_t, std::size_t> Gap(std::size_t expected_left, std::size_t found_left,
                                        const Meets& meets) {
  for (std::size_t both = 0; both < kLookAhead; ++both) {
    for (std::size_t missing = 0; missing <= both; ++missing) {
      const std::size_t extra = both - missing;
      if (missing < expected_left && extra < found_left && meets(missing, extra)) return {missing, extra};
    }
  }
  return {std::min(expected_left, kLookAhead), std::min(found_left, kLookAhead)};
}

}  // namespace

std::string Difference(std::span<const std::string> expected, std::span<const std::string> found,
                       const Meets& meets) {
  std::vector<std::string> lines;
  for (std::size_t e = 0, f = 0; e < expected.size() || f < found.size();) {
    const auto [missing, extra] = Gap(expected.size() - e, found.size() - f,
                                      [&](std::size_t i, std::size_t j) { return meets(e + i, f + j); });
    for (std::size_t i = 0; i < missing; ++i) lines.push_back("- " + expected[e++]);
    for (std::size_t i = 0; i < extra; ++i) lines.push_back("+ " + found[f++]);
    if (missing + extra > 0) continue;
    lines.push_back("  " + found[f++]);
    ++e;
  }

  const auto differs = [](const std::string& line) { return !line.starts_with(' '); };
  if (std::ranges::none_of(lines, differs)) return "";
  std::string text;
  bool in_gap = false;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool is_near = std::any_of(lines.begin() + (i - std::min(i, kContextLines)),
                                     lines.begin() + std::min(i + kContextLines + 1, lines.size()), differs);
    if (is_near || !in_gap) text += is_near ? lines[i] + "\n" : "  ...\n";
    in_gap = !is_near;
  }
  return text;
}

std::string Canonical(std::string_view line, std::span<const std::string> ignored) {
  JsonReader in(line);
  if (in.Peek() != '{' && in.Peek() != '[') return std::string(line);
  const Result<std::string_view> json = in.TakeValue();
  return json && in.Finish() ? Normalize(*json, ignored) : std::string(line);
}

std::string MemberDifferences(std::string_view expected, std::string_view found) {
  std::string told;
  CompareMembers(expected, found, "", told);
  return told;
}

}  // namespace levada::cli::testing
