#include "databases/mysql/schema/value_changes.h"

#include <algorithm>

#include "databases/mysql/text/names.h"

namespace levada::mysql {
namespace {

bool KeepsText(const ColumnDef& from, const ColumnDef& to) {
  const bool recoded = from.charset != to.charset;
  if (recoded && (to.charset != "utf8mb4" || from.charset == kBinaryCharset)) return false;
  if (from.type == SqlType::kVarChar && to.type == SqlType::kVarChar) return to.length >= from.length;
  if (from.type == SqlType::kVarChar) return to.type == SqlType::kMediumText || to.type == SqlType::kLongText;
  // The sizes of TEXT are in bytes, of which recoded text may need more.
  if (IsTextOrBlob(from.type))
    return IsTextOrBlob(to.type) && (recoded ? to.type > from.type : to.type >= from.type);
  if (from.type != to.type) return false;
  // BINARY is padded to its length.
  if (from.type == SqlType::kChar)
    return to.length == from.length || (to.length > from.length && to.charset != kBinaryCharset);
  return std::ranges::mismatch(from.labels, to.labels).in1 == from.labels.end();
}

/// Whether every value of `from` certainly reads the same as a value of `to`.
bool KeepsValues(const ColumnDef& from, const ColumnDef& to) {
  if (from.nullable && !to.nullable) return false;
  if (HasCharset(from.type)) return KeepsText(from, to);
  if (from.type <= SqlType::kBigInt && to.type <= SqlType::kBigInt) {
    return from.is_unsigned == to.is_unsigned ? to.type >= from.type
                                              : from.is_unsigned && to.type > from.type;
  }
  const bool is_float = from.type == SqlType::kFloat || from.type == SqlType::kDouble;
  return from.type == to.type && from.is_unsigned == to.is_unsigned && from.scale == to.scale &&
         from.length <= to.length && (!is_float || from.display_width <= to.display_width);
}

}  // namespace

bool MayChangeValues(const TableChange& change, const TableDef* before, const TableDef* after) {
  if (before == nullptr || after == nullptr)
    return !change.columns.empty() || change.converted_charset.chosen();
  return std::ranges::any_of(after->columns, [&](const ColumnDef& column) {
    const auto clause = std::ranges::find_if(
        change.columns, [&](const ColumnChange& c) { return SameName(c.spec.column.name, column.name); });
    const bool named = clause != change.columns.end();
    if (named && clause->is_generated) return true;
    if (named && clause->old_name.empty()) {
      // One that takes the place of a dropped column has lost that one's values.
      return clause->has_default || !column.nullable || before->ColumnIndex(column.name).has_value();
    }
    const auto old = before->ColumnIndex(named ? clause->old_name : column.name);
    return !old || !KeepsValues(before->columns[*old], column);
  });
}

}  // namespace levada::mysql
