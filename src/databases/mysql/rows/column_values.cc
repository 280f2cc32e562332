#include "databases/mysql/rows/column_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace levada::mysql {
namespace {

/// Whether each value is UTF-8 already: all of them together are, and none starts inside a character.
bool IsUtf8(ColumnBuilder& column, std::size_t images, const Charset& charset) {
  if (!charset.IsUtf8Already(column.bytes().view())) return false;
  const auto continues = [](std::string_view text) { return !text.empty() && (text.front() & 0xC0) == 0x80; };
  for (std::size_t image = 1; image < images; ++image) {
    if (continues(column.BytesAt(image))) return false;
  }
  return true;
}

Result<void> CheckSizes(RowsBuilder& builder, const TableSchema& schema) {
  const auto columns = builder.columns();
  const auto full = std::ranges::find_if(columns, &ColumnBuilder::overflowed);
  if (full == columns.end()) return {};
  return Fail(ErrorKind::kBadData, "column '{}' of {} has more than 2 GiB of values in one batch",
              schema.columns[static_cast<std::size_t>(full - columns.begin())].name, schema.name);
}

}  // namespace

bool StoreSet(ColumnBuilder& column, std::size_t image, std::uint64_t members,
              const std::vector<std::string>& labels) {
  if (std::cmp_greater(std::bit_width(members), labels.size())) return false;
  ByteBuffer& out = column.bytes();
  const std::size_t start = out.size();
  for (; members != 0; members &= members - 1) {
    // As in the server, no comma follows an empty first label.
    if (out.size() > start) out.AppendValue(',');
    out.Append(labels[static_cast<std::size_t>(std::countr_zero(members))]);
  }
  column.EndValue(image);
  return true;
}

Error BadValue(const TableSchema& schema, std::size_t column) {
  const Column& named = schema.columns[column];
  const bool labelled = named.type == ValueType::kEnum || named.type == ValueType::kSet;
  return Fail(ErrorKind::kBadData, "column '{}' of {} holds {} {}", named.name, schema.name,
              labelled ? "a member beyond the labels of" : "bytes that are not a valid", named.source_type);
}

Result<TextConverter> TextConverter::Make(const TableDef& table, TextForm form) {
  TextConverter converter;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const ColumnDef& column = table.columns[i];
    const bool is_json = column.type == SqlType::kJson;
    const bool is_text = column.type >= SqlType::kChar && column.type <= SqlType::kLongText &&
                         column.charset != kBinaryCharset && form == TextForm::kUtf8;
    if (!is_json && !is_text) continue;
    const Charset* charset = Charset::Named(is_json ? std::string_view("utf8mb4") : column.charset);
    if (charset == nullptr) {
      return Fail(ErrorKind::kBadData, "column '{}' of {} has the unknown character set '{}'", column.name,
                  table.name, column.charset);
    }
    converter.columns_.emplace_back(i, charset);
  }
  return converter;
}

Result<TableRows> TextConverter::Finish(RowsBuilder builder, const TableSchema& schema) const {
  LEVADA_TRY(CheckSizes(builder, schema));
  for (const TextColumn& text : columns_) {
    ColumnBuilder& column = builder.columns()[text.index];
    if (column.bytes().empty() || IsUtf8(column, builder.size(), *text.charset)) continue;
    column.Rewrite(builder.size(),
                   [&](std::string_view value, ByteBuffer& out) { text.charset->AppendUtf8(value, out); });
  }
  LEVADA_TRY(CheckSizes(builder, schema));
  return std::move(builder).Finish();
}

}  // namespace levada::mysql
