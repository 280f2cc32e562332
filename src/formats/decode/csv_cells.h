#pragma once

#include <string>
#include <string_view>

/// What spreadsheets put in cells for the eye.
namespace levada::decode {

/// `text` as a number with no marks between thousands and a point before the fraction, if it is surely one:
/// 1,234.5 and 1.234,5 are, but 1,234 is only if the file is known to have decimal commas. Otherwise text
/// that is no number or the same one. May be held in `scratch`.
std::string_view PlainNumber(std::string_view text, bool has_decimal_comma, std::string& scratch);

/// Whether a row starts with a word such as "Total", and otherwise has only numbers.
bool IsTotalsRow(std::string_view row, char delimiter);

/// Whether all that `row` has are words, each above a number of the row `below`.
bool IsUnitsRow(std::string_view row, std::string_view below, char delimiter);

}  // namespace levada::decode
