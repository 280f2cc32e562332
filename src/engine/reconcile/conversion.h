#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/cell.h"

/// Carries single values between types, by way of the text that SELECT shows for them.
namespace levada::reconcile {

/// Whether the same bytes mean the same value in both.
bool StoreAlike(const Column& a, const Column& b);

/// Whether it is a CHAR(n), whose trailing blanks mean nothing.
bool PadsText(const Column& column);

inline std::string_view Unpadded(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// What SELECT shows of a value or an invalid date, less any padding. Bytes stay as they are.
std::string TextOf(const Column& column, const Cell& cell);

/// The value of `to` that equals one of `from`. Nothing if there is none. It may lie in `room`.
std::optional<Cell> Convert(const Column& from, const Cell& cell, const Column& to, std::string& room);

/// One spelling for all that say the same, whatever their blanks, escapes, order of members and way of
/// writing numbers. It is not itself JSON. Nothing if `json` is not valid.
std::optional<std::string> CanonicalDocument(std::string_view json);

}  // namespace levada::reconcile
