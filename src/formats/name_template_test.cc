#include "formats/name_template.h"

#include <gmock/gmock.h>

#include <array>

#include "model/cell.h"

namespace levada {
namespace {

using testing::StartsWith;

void Bracket(std::string_view value, std::string& name) { name += fmt::format("<{}>", value); }

template <typename T>
Cell Stored(const T& value) {
  return std::string_view(reinterpret_cast<const char*>(&value), sizeof value);
}

/// The name of a row of shop.orders whose one column is `c`, or else "error: " and the message.
std::string Name(std::string_view text, Column column = {}, Cell cell = "value", const TimeZone& zone = {}) {
  column.name = "c";
  const TableRows rows = RowsFromCells(TableSchema::Make({"shop", "orders"}, {column}), std::array{cell});
  const auto render = [&]() -> Result<std::string> {
    const NameTemplate parsed = LEVADA_TRY(NameTemplate::Parse(text, Bracket));
    std::string name = "stale";
    LEVADA_TRY(LEVADA_TRY(parsed.Bind(rows, zone))(0, name));
    return name;
  };
  const Result<std::string> name = render();
  return name ? *name : "error: " + name.error().message();
}

TEST(NameTemplateTest, EscapesValuesButNotItsOwnText) {
  EXPECT_EQ(Name("{{{database}}}/{table}-{c}!"), "{<shop>}/<orders>-<value>!");
}

TEST(NameTemplateTest, ShowsValuesAsSelectDoes) {
  const std::int64_t cents = -1250;
  const std::int32_t day = 20454;
  const std::uint16_t second = 2;
  EXPECT_EQ(Name("{c}", {.type = ValueType::kDecimal, .precision = 9, .scale = 2}, Stored(cents)),
            "<-12.50>");
  EXPECT_EQ(Name("{c}", {.type = ValueType::kDate}, Stored(day)), "<2026-01-01>");
  EXPECT_EQ(Name("{c}", {.type = ValueType::kEnum, .labels = {"a", "b"}}, Stored(second)), "<b>");
  EXPECT_EQ(Name("{c}", {}, Note()), "<null>");
}

TEST(NameTemplateTest, ShiftsOnlyInstantsIntoTheZone) {
  const std::int64_t just_before_1970 = -1;
  const TimeZone zone = TimeZone::Parse("+05:30").value();
  EXPECT_EQ(Name("{c:%F %H:%M}", {.type = ValueType::kDateTime}, Stored(just_before_1970), zone),
            "1969-12-31 23:59");
  EXPECT_EQ(Name("{c:%F %H:%M}", {.type = ValueType::kTimestamp}, Stored(just_before_1970), zone),
            "1970-01-01 05:29");
}

TEST(NameTemplateTest, KeepsADateThatIsNotInTheCalendar) {
  EXPECT_EQ(Name("{c:%Y/%m/%d}", {.type = ValueType::kDate}, Note::InvalidDate({2024, 0, 31})), "2024/00/31");
}

TEST(NameTemplateTest, RefusesWhatItCannotFill) {
  EXPECT_EQ(Name("{other}"), "error: shop.orders has no column 'other'");
  EXPECT_THAT(Name("{c:%Y}"), StartsWith("error: shop.orders.c is not a date"));
  EXPECT_EQ(Name("{c}", {}, Note::Absent()), "error: a change leaves out the column 'c'");
}

TEST(NameTemplateTest, RefusesMalformedText) {
  for (const char* text : {"{", "}", "a{c", "{a{c}", "{}", "{:%Y}", "{c:}", "{c:%Q}", "{c:%}"}) {
    EXPECT_FALSE(NameTemplate::Parse(text, Bracket).has_value()) << text;
  }
}

}  // namespace
}  // namespace levada
