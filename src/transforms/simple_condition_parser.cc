#include <algorithm>
#include <array>

#include "base/strings.h"
#include "transforms/simple_condition.h"

namespace levada::transforms {
namespace {

using Kind = SimpleCondition::Kind;
using Operand = SimpleCondition::Operand;
using Orders = SimpleCondition::Orders;
using Parsed = std::optional<SimpleCondition>;

constexpr int kMostDepth = 32;
/// DuckDB looks up a longer IN list faster than we compare with each item.
constexpr std::size_t kMostItems = 32;

constexpr Orders kEqual{.equal = true};
constexpr Orders kAtLeast{.equal = true, .greater = true};
constexpr Orders kAtMost{.less = true, .equal = true};
constexpr Orders kUnequal{.less = true, .greater = true};

/// Longer signs come before those that they start with.
constexpr auto kSigns = std::to_array<std::pair<std::string_view, Orders>>({{"<>", kUnequal},
                                                                            {"!=", kUnequal},
                                                                            {"<=", kAtMost},
                                                                            {">=", kAtLeast},
                                                                            {"=", kEqual},
                                                                            {"<", {.less = true}},
                                                                            {">", {.greater = true}}});

constexpr auto kNotColumns = std::to_array<std::string_view>({"null", "true", "false", "not", "and", "or"});
constexpr std::string_view kWordCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789.";
constexpr std::string_view kDigits = "0123456789";

bool IsDigits(std::string_view text) { return !text.empty() && text.find_first_not_of(kDigits) == text.npos; }

bool IsNumber(std::string_view word) {
  const std::size_t point = word.find('.');
  return IsDigits(word.substr(0, point)) && (point == word.npos || IsDigits(word.substr(point + 1)));
}

SimpleCondition Compare(Operand left, Orders orders, Operand right) {
  return {.operands = {std::move(left), std::move(right)}, .orders = orders};
}

Parsed NegateIf(bool negate, Parsed condition) {
  if (!negate || !condition) return condition;
  return SimpleCondition{.kind = Kind::kNot, .parts = {*std::move(condition)}};
}

class Parser {
 public:
  explicit Parser(std::string_view sql) : rest_(TrimSpace(sql)) {}

  Parsed Whole() {
    Parsed condition = Junction(Kind::kOr, 0);
    return rest_.empty() ? condition : std::nullopt;
  }

 private:
  Parsed Junction(Kind kind, int depth) {
    SimpleCondition junction{.kind = kind};
    do {
      Parsed part = kind == Kind::kOr ? Junction(Kind::kAnd, depth) : Negation(depth);
      if (!part) return std::nullopt;
      junction.parts.push_back(*std::move(part));
    } while (TakeWord(kind == Kind::kOr ? "or" : "and"));
    if (junction.parts.size() == 1) return std::move(junction.parts.front());
    return junction;
  }

  Parsed Negation(int depth) {
    if (depth > kMostDepth) return std::nullopt;
    if (TakeWord("not")) return NegateIf(true, Negation(depth + 1));
    if (!TakeSign("(")) return Predicate();
    Parsed inner = Junction(Kind::kOr, depth + 1);
    return TakeSign(")") ? inner : std::nullopt;
  }

  Parsed Predicate() {
    const std::optional<Operand> left = TakeOperand();
    if (!left) return std::nullopt;
    for (const auto& [sign, orders] : kSigns) {
      if (!TakeSign(sign)) continue;
      return TakeOperand().transform([&](const Operand& right) { return Compare(*left, orders, right); });
    }
    const bool is = TakeWord("is");
    const bool negate = TakeWord("not");
    if (is && TakeWord("null"))
      return NegateIf(negate, SimpleCondition{.kind = Kind::kIsNull, .operands = {*left}});
    if (!is && TakeWord("in")) return NegateIf(negate, In(*left));
    if (!is && TakeWord("between")) return NegateIf(negate, Between(*left));
    return std::nullopt;
  }

  /// DuckDB gives all the operands of IN and BETWEEN one type, so only a column among literals is plain.
  std::optional<Operand> TakeLiteralFor(const Operand& left) {
    std::optional<Operand> operand = TakeOperand();
    const bool plain =
        left.kind == Operand::Kind::kColumn && operand && operand->kind != Operand::Kind::kColumn;
    return plain ? operand : std::nullopt;
  }

  Parsed In(const Operand& left) {
    if (!TakeSign("(")) return std::nullopt;
    SimpleCondition any{.kind = Kind::kOr};
    do {
      const std::optional<Operand> item = TakeLiteralFor(left);
      if (!item || any.parts.size() == kMostItems) return std::nullopt;
      any.parts.push_back(Compare(left, kEqual, *item));
    } while (TakeSign(","));
    return TakeSign(")") ? Parsed(std::move(any)) : std::nullopt;
  }

  Parsed Between(const Operand& left) {
    const std::optional<Operand> low = TakeLiteralFor(left);
    const std::optional<Operand> high = low && TakeWord("and") ? TakeLiteralFor(left) : std::nullopt;
    if (!high) return std::nullopt;
    return SimpleCondition{.kind = Kind::kAnd,
                           .parts = {Compare(left, kAtLeast, *low), Compare(left, kAtMost, *high)}};
  }

  std::optional<Operand> TakeOperand() {
    if (rest_.starts_with('\'')) return TakeQuoted(Operand::Kind::kText);
    if (rest_.starts_with('"')) return TakeQuoted(Operand::Kind::kColumn);
    const bool negative = TakeSign("-");
    const std::string word(NextWord());
    Skip(word.size());
    if (IsNumber(word)) return Operand{Operand::Kind::kNumber, (negative ? "-" : "") + word};
    if (negative || word.empty() || kDigits.contains(word.front()) || word.contains('.') ||
        std::ranges::contains(kNotColumns, AsciiLower(word))) {
      return std::nullopt;
    }
    return Operand{Operand::Kind::kColumn, word};
  }

  /// A doubled quote stands for itself.
  std::optional<Operand> TakeQuoted(Operand::Kind kind) {
    const char quote = rest_.front();
    Operand operand{kind};
    for (std::size_t at = 1; at < rest_.size(); ++at) {
      if (rest_[at] == quote) {
        ++at;
        if (!rest_.substr(at).starts_with(quote)) {
          Skip(at);
          return operand;
        }
      }
      operand.text += rest_[at];
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string_view NextWord() const {
    return rest_.substr(0, rest_.find_first_not_of(kWordCharacters));
  }
  bool TakeWord(std::string_view word) { return EqualsIgnoringCase(NextWord(), word) && Skip(word.size()); }
  bool TakeSign(std::string_view sign) { return rest_.starts_with(sign) && Skip(sign.size()); }

  bool Skip(std::size_t count) {
    rest_ = TrimSpace(rest_.substr(count));
    return true;
  }

  std::string_view rest_;
};

}  // namespace

Parsed SimpleCondition::Parse(std::string_view sql) { return Parser(sql).Whole(); }

bool SimpleCondition::Reads(std::string_view column) const {
  const auto names_it = [&](const Operand& operand) {
    return operand.kind == Operand::Kind::kColumn && EqualsIgnoringCase(operand.text, column);
  };
  return std::ranges::any_of(operands, names_it) ||
         std::ranges::any_of(parts, [&](const SimpleCondition& part) { return part.Reads(column); });
}

}  // namespace levada::transforms
