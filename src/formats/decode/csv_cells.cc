#include "formats/decode/csv_cells.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/digits.h"
#include "base/strings.h"
#include "formats/decode/csv.h"

namespace levada::decode {
namespace {

bool LooksLikeNumber(std::string_view cell) {
  static const RE2 kNumber(R"([-+]?[\d.,' \x{A0}\x{202F}]*\d)");
  return RE2::FullMatch(cell, kNumber);
}

bool IsWordForTotal(std::string_view cell) {
  static const RE2 kWord(
      R"((?i)((grand |sub-?)?totals?|totale|sum|summe|gesamt|合计|总计|合計|итого)\s*[:：]?)");
  return RE2::FullMatch(cell, kWord);
}

}  // namespace

std::string_view PlainNumber(std::string_view text, bool has_decimal_comma, std::string& scratch) {
  static const RE2 kWithPoint(R"(-?[1-9]\d{0,2}([,' \x{A0}\x{202F}]\d{3})+\.\d+)");
  static const RE2 kWithComma(R"(-?[1-9]\d{0,2}([.' \x{A0}\x{202F}]\d{3})+(,\d+)?)");
  const bool has_marks =
      std::ranges::any_of(text, [](char c) { return !IsDigit(c) && c != '-' && c != '.'; });
  if (!has_marks && !has_decimal_comma) return text;

  char point = '\0';
  if (!has_decimal_comma && RE2::FullMatch(text, kWithPoint)) point = '.';
  if ((has_decimal_comma || text.contains(',')) && RE2::FullMatch(text, kWithComma)) point = ',';
  if (point == '\0' && !has_decimal_comma) return text;

  scratch.clear();
  for (const char c : text) {
    if (point == '\0') {
      scratch += c == ',' || c == '.' ? static_cast<char>(',' + '.' - c) : c;
    } else if (c == point || c == '-' || IsDigit(c)) {
      scratch += c == point ? '.' : c;
    }
  }
  return scratch;
}

bool IsTotalsRow(std::string_view row, char delimiter) {
  const std::array<char, 3> leading{delimiter, ' ', '"'};
  const std::size_t start = row.find_first_not_of(std::string_view(leading));
  if (start == std::string_view::npos || IsDigit(row[start])) return false;
  const std::array<char, 2> ending{delimiter, '"'};
  const std::string_view rest = row.substr(start);
  if (!IsWordForTotal(TrimSpace(rest.substr(0, rest.find_first_of(std::string_view(ending)))))) return false;

  std::vector<std::string> cells = CellsOfCsvRow(row, delimiter);
  std::erase(cells, "");
  return cells.size() > 1 && std::all_of(cells.begin() + 1, cells.end(), LooksLikeNumber);
}

bool IsUnitsRow(std::string_view row, std::string_view below, char delimiter) {
  const std::vector<std::string> units = CellsOfCsvRow(row, delimiter);
  const std::vector<std::string> values = CellsOfCsvRow(below, delimiter);
  if (units.size() < 2 || units.size() != values.size()) return false;
  for (std::size_t i = 0; i < units.size(); ++i) {
    if (!units[i].empty() && (LooksLikeNumber(units[i]) || !LooksLikeNumber(values[i]))) return false;
  }
  return true;
}

}  // namespace levada::decode
