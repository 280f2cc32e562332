#include "formats/records/csv.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "formats/record_parts.h"
#include "formats/records/flat_rows.h"
#include "formats/records/plain_key.h"
#include "formats/records/plain_text.h"

namespace levada::csv {
namespace {

using records::FlatRows;

constexpr std::string_view kLineEnd = "\r\n";

/// Appends a field and the comma after it.
void WriteField(std::string_view text, ByteBuffer& out) {
  const auto is_special = [](char c) { return c == '"' || c == ',' || c == '\n' || c == '\r'; };
  if (!text.empty() && std::ranges::none_of(text, is_special)) {
    out.EndAt(Put(Put(out.Reserve(text.size() + 1), text), ","));
    return;
  }
  char* at = Put(out.Reserve((2 * text.size()) + 3), "\"");
  for (const char c : text) {
    at[0] = c;
    at[1] = '"';
    at += c == '"' ? 2 : 1;
  }
  out.EndAt(Put(at, "\","));
}

std::string HeaderOf(std::span<const Column> own, bool are_records) {
  ByteBuffer header;
  for (const Column& column : own) WriteField(column.name, header);
  for (const Column& column : records::AddedColumns(are_records)->columns) WriteField(column.name, header);
  return std::string(header.view().substr(0, header.size() - 1)).append(kLineEnd);
}

/// Empty for an entry that makes no row.
std::string HeaderOf(const ChangeBatch& batch, const Entry& entry) {
  if (const auto* run = std::get_if<RowRun>(&entry)) {
    return HeaderOf(batch.tables[run->table].schema->columns, run->origin.is_record);
  }
  return std::holds_alternative<Truncate>(entry) ? HeaderOf({}, false) : "";
}

template <typename Entries>
std::string FirstHeader(const ChangeBatch& batch, const Entries& entries) {
  for (const Entry& entry : entries) {
    if (std::string header = HeaderOf(batch, entry); !header.empty()) return header;
  }
  return "";
}

/// Writes the rows of all flat rows that have one table number. Its arguments must outlive it.
class FlatWriter {
 public:
  FlatWriter(const FlatRows& flat, const TimeZone& zone)
      : own_(Columns(flat.own, zone)), added_(Columns(flat.added, zone)) {}

  /// Appends a row without its line end.
  void Write(const FlatRows::Row& row, ByteBuffer& out) {
    const std::size_t start = out.size();
    WriteFields(own_, row.image, out);
    WriteFields(added_, row.added_image, out);
    if (out.size() > start) out.Truncate(out.size() - 1);
  }

 private:
  static std::vector<PlainText> Columns(const TableRows& rows, const TimeZone& zone) {
    std::vector<PlainText> columns;
    columns.reserve(rows.schema->columns.size());
    for (std::size_t i = 0; i < rows.schema->columns.size(); ++i) {
      columns.emplace_back(rows, i, zone, PlainText::Bytes::kBase64);
    }
    return columns;
  }

  static void WriteFields(std::span<PlainText> columns, std::size_t image, ByteBuffer& out) {
    for (PlainText& column : columns) {
      if (const std::optional<std::string_view> text = column.At(image)) {
        WriteField(*text, out);
      } else {
        out.AppendValue(',');
      }
    }
  }

  std::vector<PlainText> own_;
  std::vector<PlainText> added_;
};

class CsvEncoder final : public Encoder {
 public:
  explicit CsvEncoder(TimeZone zone) : zone_(std::move(zone)) {}

  Result<void> Encode(ChangeBatch& batch, ByteBuffer& out) const override {
    struct Table {
      FlatWriter writer;
      std::string header;
    };
    const std::vector<FlatRows> flats = records::Flatten(batch);
    std::vector<Table> tables;
    std::string current;
    for (const FlatRows& flat : flats) {
      if (flat.table_number == tables.size())
        tables.push_back({FlatWriter(flat, zone_), HeaderOf(flat.own.schema->columns, flat.are_records)});
      Table& table = tables[flat.table_number];
      if (table.header != current) {
        current = table.header;
        out.Append(current);
      }
      for (const FlatRows::Row& row : flat.rows) {
        table.writer.Write(row, out);
        out.Append(kLineEnd);
      }
    }
    return {};
  }

  Result<void> EncodeMessages(ChangeBatch& batch, const MessageOptions& options,
                              Messages& out) const override {
    struct Table {
      FlatWriter writer;
      std::optional<records::PlainKey> key;
    };
    const std::vector<FlatRows> flats = records::Flatten(batch);
    std::vector<Table> tables;
    for (const FlatRows& flat : flats) {
      if (flat.table_number == tables.size()) tables.push_back({FlatWriter(flat, zone_)});
      if (flat.rows.empty()) continue;
      Table& table = tables[flat.table_number];
      const auto* run = std::get_if<RowRun>(&batch.entries[flat.rows.front().entry]);
      const bool has_keys = run != nullptr && !IsCascade(run->op);
      if (has_keys && !table.key)
        table.key = LEVADA_TRY(records::PlainKey::Bind(flat.own, flat.are_records, options, zone_));
      for (const FlatRows::Row& row : flat.rows) {
        const std::size_t start = out.bytes.size();
        table.writer.Write(row, out.bytes);
        Messages::Message& message = out.messages.emplace_back(row.entry, row.image);
        message.value = Messages::Slice{start, out.bytes.size() - start};
        if (has_keys && table.key) message.key = table.key->Write(row.image, out.bytes);
      }
    }
    return {};
  }

  [[nodiscard]] bool uses_tombstones() const override { return false; }
  [[nodiscard]] SinkTraits traits() const override { return {}; }

 private:
  const TimeZone zone_;
};

}  // namespace

std::unique_ptr<Encoder> MakeEncoder(const TimeZone& zone) { return std::make_unique<CsvEncoder>(zone); }

Headers Headers::Of(const ChangeBatch& batch) {
  return {FirstHeader(batch, batch.entries), FirstHeader(batch, batch.entries | std::views::reverse)};
}

std::string_view Headers::Continue(std::string& current, std::string_view text) const {
  if (first.empty()) return text;
  return std::exchange(current, last) == first ? text.substr(first.size()) : text;
}

}  // namespace levada::csv
