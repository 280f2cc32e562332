#include "transforms/simple_condition.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "base/calendar_text.h"
#include "base/strings.h"
#include "transforms/columns.h"
#include "transforms/exact.h"

namespace levada::transforms {
namespace {

using Kind = SimpleCondition::Kind;
using Operand = SimpleCondition::Operand;

/// In this order AND is the least of its parts, and OR the greatest.
enum Truth : std::uint8_t { kFalse, kUnknown, kTrue };

/// A condition's truth for every image.
using Test = std::function<std::vector<Truth>(const TableRows&)>;

/// A literal of so many digits is exact as a DOUBLE too, and can be scaled to any decimal that we compare.
constexpr std::size_t kMostLiteralDigits = 15;
constexpr int kMostScale = 18;
constexpr Exact kZeroDate = INT64_MIN;

/// Columns of one family compare without conversion.
enum class Family : std::uint8_t { kNone, kExact, kDouble, kText, kDate, kDateTime, kTimestamp };

Family FamilyOf(const Column& column) {
  using enum ValueType;
  switch (column.type) {
    case kDecimal:
      return column.precision <= kMostScale ? Family::kExact : Family::kNone;
    case kDouble:
      return Family::kDouble;
    case kEnum:
    case kSet:
    case kText:
      return Family::kText;
    case kDate:
      return Family::kDate;
    case kDateTime:
      return Family::kDateTime;
    case kTimestamp:
      return Family::kTimestamp;
    case kFloat:
    case kTime:
    case kJson:
    case kBytes:
    case kGeometry:
    case kVector:
      return Family::kNone;
    default:
      return Family::kExact;
  }
}

/// One operand, ready to compare: a column, or a literal in the member for its family.
struct Side {
  std::optional<std::size_t> column;
  int scale = 0;
  Exact factor = 1;  ///< Brings exact values to the scale of the other side.
  Exact exact = 0;
  double real = 0;
  std::string text;
};

/// Microseconds since 1970 of "YYYY-MM-DD" or, if `with_clock`, of "YYYY-MM-DD hh:mm:ss".
std::optional<std::int64_t> ParseMoment(std::string_view text, bool with_clock) {
  const std::string_view shape = with_clock && text.contains(' ') ? "0000-00-00 00:00:00" : "0000-00-00";
  const auto fits = [](char c, char wanted) { return wanted == '0' ? c >= '0' && c <= '9' : c == wanted; };
  if (!std::ranges::equal(text, shape, fits)) return std::nullopt;
  const auto number = [&](std::size_t at, std::size_t digits) {
    return at < text.size() ? *ParseNumber<int>(text.substr(at, digits)) : 0;
  };
  const auto date = std::chrono::year(number(0, 4)) / number(5, 2) / number(8, 2);
  if (!date.ok() || number(0, 4) == 0 || number(11, 2) > 23 || number(14, 2) > 59 || number(17, 2) > 59) {
    return std::nullopt;
  }
  return (std::chrono::sys_days(date).time_since_epoch().count() * kMicrosPerDay) +
         MicrosOfClock(number(11, 2), number(14, 2), number(17, 2));
}

std::optional<Side> BindLiteral(const Operand& literal, Family family) {
  const bool wants_number = family == Family::kExact || family == Family::kDouble;
  if (wants_number != (literal.kind == Operand::Kind::kNumber)) return std::nullopt;
  if (family == Family::kText) return Side{.text = literal.text};
  if (!wants_number) {
    return ParseMoment(literal.text, family != Family::kDate).transform([&](std::int64_t micros) {
      return Side{.exact = family == Family::kDate ? micros / kMicrosPerDay : micros};
    });
  }
  std::string digits = literal.text;
  const std::size_t point = digits.find('.');
  std::erase(digits, '.');
  if (digits.size() > kMostLiteralDigits) return std::nullopt;
  return Side{.scale = point == std::string::npos ? 0 : static_cast<int>(digits.size() - point),
              .exact = *ParseNumber<std::int64_t>(digits),
              .real = *ParseNumber<double>(literal.text)};
}

/// The side's value for each image, or one value if it is a literal. Those of nulls mean nothing.
template <typename T>
std::vector<T> ValuesOf(const Side& side, const TableRows& rows) {
  if (!side.column)
    return {std::get<T>(std::tuple(side.exact * side.factor, side.real, std::string_view(side.text)))};
  const Column& column = rows.schema->columns[*side.column];
  const ColumnView view = ColumnView::Of(rows, *side.column);
  std::vector<T> values(rows.size());
  const auto fill = [&](const auto& read) {
    for (std::size_t image = 0; image < values.size(); ++image) values[image] = read(image);
  };
  if constexpr (std::is_same_v<T, Exact>) {
    WithStorage(column, [&]<typename Stored>() {
      fill([&](std::size_t i) {
        return view.HasValue(i) ? view.ValueAt<Stored>(i) * side.factor : kZeroDate;
      });
    });
  } else if constexpr (std::is_same_v<T, double>) {
    fill([&](std::size_t i) { return view.ValueAt<double>(i); });
  } else {
    fill([&](std::size_t i) { return view.HasValue(i) ? TextAt(column, view, i) : ""; });
  }
  return values;
}

void MarkNulls(const TableRows& rows, std::size_t column, Truth mark, std::span<Truth> truths) {
  const ColumnView view = ColumnView::Of(rows, column);
  if (view.validity == nullptr) return;
  for (std::size_t image = 0; image < truths.size(); ++image) {
    if (!view.HasValue(image) && view.NoteAt(image).is_null()) truths[image] = mark;
  }
}

/// 0, 1 or 2 for less, equal or greater. As in DuckDB, NaN equals itself and is above every number.
template <typename T>
std::size_t Order(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, double>) {
    if (std::isnan(a) || std::isnan(b)) return 1 + std::isnan(a) - std::isnan(b);
  }
  const auto order = a <=> b;
  return 1 + (order > 0) - (order < 0);
}

template <typename T>
Test MakeComparison(std::array<Side, 2> sides, SimpleCondition::Orders orders) {
  const auto truth = [](bool holds) { return holds ? kTrue : kFalse; };
  const std::array by_order{truth(orders.less), truth(orders.equal), truth(orders.greater)};
  return [sides = std::move(sides), by_order](const TableRows& rows) {
    const std::vector<T> left = ValuesOf<T>(sides[0], rows);
    const std::vector<T> right = ValuesOf<T>(sides[1], rows);
    const std::size_t left_step = sides[0].column ? 1 : 0;
    const std::size_t right_step = sides[1].column ? 1 : 0;
    std::vector<Truth> truths(rows.size());
    for (std::size_t i = 0; i < truths.size(); ++i)
      truths[i] = by_order[Order(left[i * left_step], right[i * right_step])];
    for (const Side& side : sides) {
      if (side.column) MarkNulls(rows, *side.column, kUnknown, truths);
    }
    return truths;
  };
}

std::optional<Test> BindComparison(const SimpleCondition& condition, const TableSchema& schema) {
  std::array<Side, 2> sides;
  std::optional<Family> family;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    if (condition.operands[i].kind != Operand::Kind::kColumn) continue;
    sides[i].column = FindColumn(schema.columns, condition.operands[i].text);
    if (!sides[i].column) return std::nullopt;
    const Column& column = schema.columns[*sides[i].column];
    if (family && family != FamilyOf(column)) return std::nullopt;
    family = FamilyOf(column);
    if (column.type == ValueType::kDecimal) sides[i].scale = column.scale.value_or(0);
  }
  if (!family || family == Family::kNone) return std::nullopt;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    if (sides[i].column) continue;
    std::optional<Side> literal = BindLiteral(condition.operands[i], *family);
    if (!literal) return std::nullopt;
    sides[i] = *std::move(literal);
  }
  const int scale = std::max(sides[0].scale, sides[1].scale);
  for (Side& side : sides) side.factor = PowerOfTen(scale - side.scale);

  if (family == Family::kText) return MakeComparison<std::string_view>(std::move(sides), condition.orders);
  if (family == Family::kDouble) return MakeComparison<double>(std::move(sides), condition.orders);
  return MakeComparison<Exact>(std::move(sides), condition.orders);
}

std::optional<Test> BindIsNull(const Operand& operand, const TableSchema& schema) {
  if (operand.kind != Operand::Kind::kColumn) return std::nullopt;
  return FindColumn(schema.columns, operand.text).transform([](std::size_t column) -> Test {
    return [column](const TableRows& rows) {
      std::vector<Truth> truths(rows.size(), kFalse);
      MarkNulls(rows, column, kTrue, truths);
      return truths;
    };
  });
}

std::optional<Test> BindTest(const SimpleCondition& condition, const TableSchema& schema) {
  if (condition.kind == Kind::kCompare) return BindComparison(condition, schema);
  if (condition.kind == Kind::kIsNull) return BindIsNull(condition.operands.front(), schema);
  std::vector<Test> parts;
  for (const SimpleCondition& part : condition.parts) {
    std::optional<Test> test = BindTest(part, schema);
    if (!test) return std::nullopt;
    parts.push_back(*std::move(test));
  }
  return [kind = condition.kind, parts = std::move(parts)](const TableRows& rows) {
    std::vector<Truth> truths = parts.front()(rows);
    if (kind == Kind::kNot) {
      for (Truth& truth : truths) truth = static_cast<Truth>(kTrue - truth);
    }
    for (const Test& part : std::span(parts).subspan(1)) {
      std::ranges::transform(truths, part(rows), truths.begin(), [&](Truth a, Truth b) {
        return kind == Kind::kAnd ? std::min(a, b) : std::max(a, b);
      });
    }
    return truths;
  };
}

}  // namespace

std::optional<TablePlan::Apply> BindCondition(const SimpleCondition& condition, const TableSchema& schema) {
  std::optional<Test> test = BindTest(condition, schema);
  if (!test) return std::nullopt;
  std::vector<std::size_t> read;
  for (std::size_t i = 0; i < schema.columns.size(); ++i) {
    if (condition.Reads(schema.columns[i].name)) read.push_back(i);
  }
  return [test = *std::move(test), read](const TableRows& rows, Runs runs,
                                         const SchemaPtr& output) -> Result<Transformed> {
    if (!rows.notes.empty()) {
      const std::vector<LiveImage> images = LiveImages(runs);
      for (const std::size_t column : read) LEVADA_TRY(RequireComparable(rows, column, images));
    }
    const std::vector<Truth> truths = test(rows);
    Transformed kept{{output, rows.images, rows.notes}, std::vector<Yield>(truths.size())};
    for (std::uint32_t image = 0; image < truths.size(); ++image) {
      kept.yields[image] = {image, truths[image] == kTrue ? 1U : 0U};
    }
    return kept;
  };
}

}  // namespace levada::transforms
