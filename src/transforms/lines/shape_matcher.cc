#include "transforms/lines/shape_matcher.h"

#include <simdutf.h>

#include <algorithm>

namespace levada::transforms {
namespace {

using PartKind = Shape::Part::Kind;

constexpr std::size_t kEpochDigits = 13;

}  // namespace

const Shape* ShapeMatcher::Match(std::string_view line) {
  line_ = line;
  nearest_ = {};
  scanned_at_.reset();
  if (!simdutf::validate_utf8(line.data(), line.size())) return nullptr;
  for (const Shape& shape : shapes_.shapes) {
    if (MatchParts(shape) && MatchMembers(shape)) return &shape;
  }
  return nullptr;
}

std::string ShapeMatcher::Reason() const {
  const simdutf::result utf8 = simdutf::validate_utf8_with_errors(line_.data(), line_.size());
  if (utf8.error != simdutf::SUCCESS) return fmt::format("not UTF-8 at byte {}", utf8.count);
  if (LeadingBlanks(line_) == line_.size()) return "the line is blank";
  if (nearest_.shape == nullptr) return "it starts like none of the shapes";
  std::string reason = fmt::format("not {}: {}", nearest_.shape->name, nearest_.what);
  if (!nearest_.subject.empty()) reason += fmt::format(" '{}'", nearest_.subject);
  if (nearest_.at <= line_.size()) reason += fmt::format(" at byte {}", nearest_.at);
  return reason;
}

std::optional<std::string_view> ShapeMatcher::Member(std::size_t slot) {
  return HoldsValue(found_[slot]) ? std::optional(TextOfJson(found_[slot], scratch_)) : std::nullopt;
}

bool ShapeMatcher::Missed(const Miss& miss) {
  if (miss.at > nearest_.at) nearest_ = miss;
  return false;
}

bool ShapeMatcher::MatchParts(const Shape& shape) {
  at_ = 0;
  epoch_millis_.reset();
  for (std::size_t part = 0; part < shape.parts.size(); ++part) {
    if (!MatchPart(shape, part)) return false;
  }
  return at_ == line_.size() || Missed({&shape, at_, "expected the end of the line"});
}

bool ShapeMatcher::MatchPart(const Shape& shape, std::size_t part) {
  const bool is_last = part + 1 == shape.parts.size();
  const std::string& literal = shape.parts[part].literal;
  switch (shape.parts[part].kind) {
    case PartKind::kJson:
      return MatchJson(shape, is_last);
    case PartKind::kEpochMillis:
      return MatchEpochMillis(shape);
    case PartKind::kLiteral:
      if (!line_.substr(at_).starts_with(literal)) return Missed({&shape, at_, "expected", literal});
      at_ += literal.size();
      return true;
    case PartKind::kText:
      break;
  }
  if (is_last) {
    at_ = line_.size();
    return true;
  }
  const Shape::Part& next = shape.parts[part + 1];
  const std::string_view ender = next.kind == PartKind::kJson ? std::string_view("{") : next.literal;
  const bool ends_line = next.kind == PartKind::kLiteral && part + 2 == shape.parts.size();
  const std::size_t end = ends_line ? line_.rfind(ender) : line_.find(ender, at_);
  if (end == std::string_view::npos || end < at_) return Missed({&shape, at_, "nothing follows like", ender});
  at_ = end;
  return true;
}

bool ShapeMatcher::MatchJson(const Shape& shape, bool is_last) {
  const std::size_t start = at_ + LeadingBlanks(line_.substr(at_));
  if (scanned_at_ != start) scan_ = shapes_.scanner.Scan(line_.substr(start), found_);
  scanned_at_ = start;
  at_ = start + scan_.end;
  if (scan_.fault != JsonScanner::Fault::kNone) return Missed({&shape, at_, Describe(scan_.fault)});
  if (is_last) at_ += LeadingBlanks(line_.substr(at_));
  return true;
}

bool ShapeMatcher::MatchEpochMillis(const Shape& shape) {
  const std::size_t end = at_ + kEpochDigits;
  std::int64_t millis = 0;
  for (; at_ < end; ++at_) {
    if (at_ == line_.size() || line_[at_] < '0' || line_[at_] > '9')
      return Missed({&shape, at_, "the time has fewer than 13 digits"});
    millis = (millis * 10) + (line_[at_] - '0');
  }
  epoch_millis_ = millis;
  return true;
}

bool ShapeMatcher::MatchMembers(const Shape& shape) {
  // A line with the values that mark a shape is nearer to it than to one whose values it lacks.
  const std::size_t has_parts = line_.size() + 1;
  const std::size_t has_values = has_parts + 1;
  for (const auto& [member, value] : shape.equal) {
    const std::optional<std::string_view> text = Member(member.slot);
    if (text != value)
      return Missed({&shape, has_parts, text ? "it has another value for" : "it has no member", member.path});
  }
  for (const Shape::Member& member : shape.required) {
    if (!HoldsValue(found_[member.slot]))
      return Missed({&shape, has_values, "it has no member", member.path});
  }
  if (!shape.requires_any_member) return true;
  const std::string_view inside = line_.substr(*scanned_at_ + 1);
  return inside[LeadingBlanks(inside)] != '}' || Missed({&shape, has_values, "the JSON object is empty"});
}

}  // namespace levada::transforms
