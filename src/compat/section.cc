#include "compat/section.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "config/spelling.h"

namespace levada::compat {
namespace {

using Shape = Setting::Shape;

std::string Folded(std::string_view choice) {
  std::string folded = AsciiLower(TrimSpace(choice));
  std::ranges::replace(folded, '_', '-');
  return folded;
}

}  // namespace

void Findings::Refuse(const Setting& setting, std::string_view reason, std::string_view hint) {
  Refuse(setting, Fail(ErrorKind::kConfig, "{}", reason).Hint("{}", hint));
}

void Findings::Refuse(const Setting& setting, Error error) {
  problems.Add(setting.place, std::move(error).While("{}", setting.key));
}

Section::Section(const Setting& map, std::string title, Findings& findings)
    : map_(map), title_(std::move(title)), findings_(findings) {
  if (map.shape == Shape::kText || map.shape == Shape::kList) {
    findings.problems.Add(map.place, Fail(ErrorKind::kConfig, "{} must be a map of keys", title_));
  }
}

const Setting* Section::TakeNested(std::string_view key) {
  known_.emplace(key);
  const auto member = std::ranges::find(map_.children, key, &Setting::key);
  return member == map_.children.end() || member->shape == Shape::kNothing ? nullptr : &*member;
}

const std::vector<Setting>& Section::TakeList(std::string_view key) {
  static const std::vector<Setting> kNone;
  const Setting* list = TakeNested(key);
  if (list == nullptr) return kNone;
  if (list->shape == Shape::kList) return list->children;
  findings_.Refuse(*list, "must be a list", "start each item with `- `, or write them as [a, b]");
  return kNone;
}

const Setting* Section::Take(std::string_view key) {
  const Setting* member = TakeNested(key);
  if (member == nullptr || member->shape == Shape::kText) return member;
  findings_.Refuse(*member, "must be one piece of text", "put it in quotes");
  return nullptr;
}

const Setting* Section::Require(std::string_view key) {
  if (TakeNested(key) == nullptr && map_.shape != Shape::kText && map_.shape != Shape::kList) {
    findings_.problems.Add(map_.place, Fail(ErrorKind::kConfig, "{} has no {}", title_, key));
  }
  return Take(key);
}

std::string_view Section::TakeChoice(std::string_view key, Keys choices) {
  const Setting* member = Take(key);
  if (member == nullptr) return *choices.begin();
  const auto* const choice = std::ranges::find(choices, Folded(member->text), Folded);
  if (choice != choices.end()) return *choice;
  findings_.Refuse(*member, fmt::format("'{}' is not one of: {}", member->text, fmt::join(choices, ", ")));
  return *choices.begin();
}

bool Section::TakeFlag(std::string_view key, bool by_default) {
  return (by_default ? TakeChoice(key, {"true", "false"}) : TakeChoice(key, {"false", "true"})) == "true";
}

void Section::Ignore(Keys keys) {
  for (const std::string_view key : keys) {
    if (TakeNested(key) != nullptr) findings_.needless.emplace(key);
  }
}

void Section::Refuse(std::string_view key, std::string_view reason, std::string_view hint) {
  if (const Setting* member = TakeNested(key)) findings_.Refuse(*member, reason, hint);
}

void Section::RefuseUnless(std::string_view key, bool honoured, std::string_view reason) {
  if (TakeFlag(key, honoured) != honoured) Refuse(key, reason);
}

void Section::Finish(std::string_view hint) {
  if (map_.shape != Shape::kMap) return;
  const std::vector<std::string_view> known(known_.begin(), known_.end());
  for (const Setting& member : map_.children) {
    if (known_.contains(member.key)) continue;
    const std::string_view name = LeadingName(member.key);
    Error error = Fail(ErrorKind::kConfig, "levada knows no key '{}{}' in {}", name,
                       name == member.key ? "" : "...", title_);
    const auto nearest = NearestSpelling(name, known);
    findings_.problems.Add(member.place, nearest ? std::move(error).Hint("did you mean '{}'?", *nearest)
                                                 : std::move(error).Hint("{}", hint));
  }
}

}  // namespace levada::compat
