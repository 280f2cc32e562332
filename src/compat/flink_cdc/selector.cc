#include "compat/flink_cdc/selector.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/strings.h"

namespace levada::compat::flink_cdc {
namespace {

/// The parts between separators, less the empty ones. A backslash before a separator makes it part of one.
std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == separator) {
      parts.emplace_back();
      continue;
    }
    if (text[i] == '\\' && i + 1 < text.size()) {
      ++i;
      if (text[i] != separator) parts.back() += '\\';
    }
    parts.back() += text[i];
  }
  for (std::string& part : parts) part = std::string(TrimSpace(part));
  std::erase(parts, "");
  return parts;
}

/// A part that can stand beside the other in one expression.
Result<std::string> Embeddable(std::string_view part) {
  if (const RE2 regex(part, RE2::Quiet); !regex.ok()) {
    return Fail(ErrorKind::kConfig, "'{}' is not a regular expression that levada reads: {}", part,
                regex.error())
        .Hint(R"(write \.* for any name; in place of a look-around, use tables.exclude)");
  }
  // Flink matches each part whole, so these say nothing there; between the parts they would never match.
  std::string bare(part);
  static const RE2 kAnchor(R"((^|[|(])\^|([^\\])\$($|[|)]))");
  RE2::GlobalReplace(&bare, kAnchor, R"(\1\2\3)");
  return bare.contains('|') ? "(?:" + bare + ")" : bare;
}

bool IsLiteral(std::string_view part) { return part.find_first_of(R"(\.*+?[]{}()|^$)") == part.npos; }

bool Excludes(const std::string& regex, const std::string& name) {
  return IsLiteral(name) && !RE2::FullMatch(name, "(?i)" + regex);
}

bool Disjoint(const std::string& a, const std::string& b) { return Excludes(a, b) || Excludes(b, a); }

}  // namespace

Result<Selector> Selector::Parse(std::string_view text) {
  Selector selector;
  for (const std::string& pattern : Split(text, ',')) {
    const std::vector<std::string> parts = Split(pattern, '.');
    if (parts.size() != 2) {
      return Fail(ErrorKind::kConfig, "'{}' is not of the form DATABASE.TABLE", pattern)
          .Hint(R"(a bare dot parts the two and \. is any character, so shop.\.* is every table of shop)");
    }
    selector.patterns_.push_back({LEVADA_TRY(Embeddable(parts[0])), LEVADA_TRY(Embeddable(parts[1]))});
  }
  if (selector.patterns_.empty()) return Fail(ErrorKind::kConfig, "names no table");
  return selector;
}

std::vector<std::string> Selector::Patterns() const {
  std::vector<std::string> texts;
  texts.reserve(patterns_.size());
  for (const auto& [database, table] : patterns_)
    texts.push_back(fmt::format(R"(/(?i){}\.{}/)", database, table));
  return texts;
}

bool Selector::is_literal() const {
  return std::ranges::all_of(patterns_, [](const Pattern& pattern) {
    return IsLiteral(pattern.database) && IsLiteral(pattern.table);
  });
}

bool Selector::has_one_database() const { return patterns_.size() == 1 && IsLiteral(patterns_[0].database); }

bool Selector::MayOverlap(const Selector& other) const {
  return std::ranges::any_of(patterns_, [&](const Pattern& a) {
    return std::ranges::any_of(other.patterns_, [&](const Pattern& b) {
      return !Disjoint(a.database, b.database) && !Disjoint(a.table, b.table);
    });
  });
}

}  // namespace levada::compat::flink_cdc
