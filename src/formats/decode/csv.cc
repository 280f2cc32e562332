#include "formats/decode/csv.h"

#include <algorithm>
#include <array>
#include <deque>
#include <set>
#include <utility>

#include "base/log.h"
#include "base/strings.h"
#include "formats/avro/json_walk.h"
#include "formats/decode/batch_builder.h"
#include "formats/decode/csv_cells.h"
#include "formats/decode/records.h"

namespace levada::decode {
namespace {

using avro::Kind;
using enum ErrorKind;

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::size_t kMostColumns = 10'000;

struct Cell {
  std::string_view text;
  bool quoted = false;
};

/// Where the quoted text that opens at `open` has its closing quote.
std::size_t ClosingQuote(std::string_view text, std::size_t open) {
  std::size_t at = text.find('"', open + 1);
  while (at != kNone && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at;
}

/// Takes rows apart. Cells are valid until the next call.
class Splitter {
 public:
  Result<void> Split(std::string_view row, char delimiter, bool has_spaces) {
    cells.clear();
    unescaped_.clear();
    LEVADA_TRY(CheckUtf8(row));
    while (true) {
      const std::size_t start = row.find_first_not_of(' ');
      std::size_t end = 0;
      if (start != kNone && row[start] == '"') {
        const std::size_t close = ClosingQuote(row, start);
        if (close == kNone) return Fail(kBadData, "cell {} has no closing quote", cells.size() + 1);
        end = row.find_first_not_of(' ', close + 1);
        if (end != kNone && row[end] != delimiter) {
          return Fail(kBadData, "cell {} goes on after its closing quote", cells.size() + 1);
        }
        cells.push_back({Unescape(row.substr(start + 1, close - start - 1)), true});
      } else {
        if (has_spaces && !cells.empty() && row.starts_with(' ')) row.remove_prefix(1);
        end = row.find(delimiter);
        cells.push_back({row.substr(0, end)});
      }
      if (end == kNone) return {};
      if (cells.size() > kMostColumns) return Fail(kBadData, "it has more than {} cells", kMostColumns);
      row.remove_prefix(end + 1);
    }
  }

  /// Also checks the row against its file's columns.
  Result<void> Split(std::string_view row, const CsvLayout& layout) {
    LEVADA_TRY(Split(row, layout.delimiter, layout.has_spaces));
    const std::size_t wanted = layout.names.size();
    if (wanted > 1 && row == layout.header) return Fail(kBadData, "it repeats the header");
    while (cells.size() > wanted && TrimSpace(cells.back().text).empty()) cells.pop_back();
    if (!layout.null_text.empty()) {
      for (Cell& cell : cells) {
        if (!cell.quoted && cell.text == layout.null_text) cell.text = "";
      }
    }
    if (cells.size() == wanted) return {};
    return Fail(kBadData, "it has {} cells, where the first row has {}", cells.size(), wanted)
        .Hint("a value that holds {:?} must be quoted, and skip_lines passes over lines above the header",
              layout.delimiter);
  }

  std::vector<Cell> cells;

 private:
  std::string_view Unescape(std::string_view text) {
    if (!text.contains('"')) return text;
    std::string& plain = unescaped_.emplace_back();
    for (std::size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) plain += text[i];
    return plain;
  }

  std::deque<std::string> unescaped_;
};

/// `text` as a word of JSON's, if it is a boolean or an ordinary number. 12e3 may well be a product's code,
/// and where semicolons part the cells, 1.500 may be fifteen hundred.
std::string_view AsWord(std::string_view text, char delimiter) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  const std::size_t point = delimiter == ';' ? digits.find('.') : kNone;
  if (point <= 3 && point + 4 == digits.size() && digits[0] != '0') return "";
  if (EqualsIgnoringCase(text, "true") || EqualsIgnoringCase(text, "false")) return "true";
  JsonReader in(text);
  std::string_view word;
  if (!in.TakeWord(word) || word != text || word == "null" || in.met_non_finite()) return "";
  return word.find_first_of("eE") == kNone || word.find_first_of(".+-", 1) != kNone ? word : "";
}

bool IsNumber(const avro::Type& type) {
  if (type.logical != avro::Logical::kNone) return type.logical == avro::Logical::kDecimal;
  return std::ranges::contains(std::array{Kind::kInt, Kind::kLong, Kind::kFloat, Kind::kDouble}, type.kind);
}

Result<void> StoreCell(const avro::Type& type, const Cell& cell, bool has_decimal_comma,
                       ColumnBuilder& column, std::size_t image) {
  constexpr avro::JsonRules kRules{.quoted_values = true, .quoted_json = true};
  const avro::Type& only = avro::WithoutNull(type);
  const bool is_text = only.kind == Kind::kString && only.logical == avro::Logical::kNone;
  const std::string_view text = is_text ? cell.text : TrimSpace(cell.text);
  const bool may_be_empty = is_text || (only.kind == Kind::kBytes && only.logical == avro::Logical::kNone);
  if (text.empty() && !(may_be_empty && (cell.quoted || !IsNullable(type)))) {
    if (!IsNullable(type)) return avro::Unexpected(only, "an empty cell");
    column.SetNull(image);
    return {};
  }
  if (!only.is_leaf()) {
    JsonReader whole(text);
    LEVADA_TRY(whole.TakeValue());
    LEVADA_TRY(whole.Finish());
    JsonReader in(text);
    return avro::StoreJson(type, in, {}, column, image);
  }
  avro::Leaf leaf;
  std::string scratch;
  std::string plain;
  LEVADA_TRY(avro::ParseQuoted(only, IsNumber(only) ? PlainNumber(text, has_decimal_comma, plain) : text,
                               kRules, leaf, scratch));
  avro::StoreLeaf(only, leaf, column, image);
  return {};
}

class CsvDecoder final : public Decoder {
 public:
  CsvDecoder(CsvLayout layout, avro::TypePtr record, SchemaPtr schema, std::vector<std::size_t> sources)
      : layout_(std::move(layout)),
        record_(std::move(record)),
        schema_(std::move(schema)),
        sources_(std::move(sources)) {}

  Result<void> Decode(const RawRecords& from, BatchBuilder& batch) override {
    RowsBuilder& rows = batch.RowsOf(schema_, from.records.size());
    Splitter splitter;
    for (const RawRecord& record : from.records) {
      Result<void> stored = splitter.Split(*record.value, layout_);
      if (stored) stored = Store(splitter.cells, rows);
      if (stored) batch.KeepRecord(from, record.place);
      if (!stored) LEVADA_TRY(batch.TurnAway(from, record, std::move(stored).error()));
    }
    return {};
  }

 private:
  Result<void> Store(const std::vector<Cell>& cells, RowsBuilder& rows) const {
    return avro::FillImage(*record_, rows, [&](std::size_t i, ColumnBuilder& column, std::size_t image) {
      const avro::Field& field = record_->fields[i];
      if (sources_[i] == kNone) return avro::StoreDefault(field, column, image);
      return StoreCell(*field.type, cells[sources_[i]], layout_.has_decimal_comma, column, image);
    });
  }

  const CsvLayout layout_;
  const avro::TypePtr record_;
  const SchemaPtr schema_;
  const std::vector<std::size_t> sources_;  ///< Each field's cell, or kNone.
};

}  // namespace

char GuessDelimiter(std::string_view line) {
  std::string unquoted;
  bool in_quotes = false;
  for (const char c : line) {
    in_quotes ^= c == '"';
    if (!in_quotes) unquoted += c;
  }
  return std::ranges::max(std::string_view(",;\t|"), {},
                          [&](char c) { return std::ranges::count(unquoted, c); });
}

std::size_t EndOfCsvRow(std::string_view text, char delimiter, char newline) {
  std::size_t end = text.find(newline);
  for (std::size_t quote = 0; end != kNone && (quote = text.substr(0, end).find('"', quote)) != kNone;
       ++quote) {
    const std::size_t before = text.substr(0, quote).find_last_not_of(' ');
    if (before != kNone && text[before] != delimiter) continue;  // Within a cell, as in 5" nails.
    quote = ClosingQuote(text, quote);
    if (quote > end) end = text.find(newline, quote);
  }
  return end;
}

bool IsEmptyCsvRow(std::string_view row, char delimiter) {
  return std::ranges::all_of(row, [&](char c) { return c == delimiter || c == ' ' || c == '\t'; });
}

std::vector<std::string> CellsOfCsvRow(std::string_view row, char delimiter) {
  Splitter splitter;
  std::vector<std::string> cells;
  if (!splitter.Split(row, delimiter, false)) return cells;
  for (const Cell& cell : splitter.cells) cells.emplace_back(TrimSpace(cell.text));
  return cells;
}

CsvOutline CsvOutline::Of(std::string_view row, char delimiter) {
  Splitter splitter;
  if (row.ends_with('\r')) row.remove_suffix(1);
  if (!splitter.Split(row, delimiter, false)) return {.is_malformed = true};
  CsvOutline outline{.count = splitter.cells.size()};
  for (std::size_t i = 0; i < outline.count; ++i) {
    const std::string_view text = TrimSpace(splitter.cells[i].text);
    if (!text.empty()) outline.width = i + 1;
    outline.has_number |= ParseNumber<double>(text).has_value();
  }
  return outline;
}

Result<CsvLayout> CsvLayout::Of(std::string_view row, char delimiter, bool is_header,
                                const avro::Type* schema) {
  Splitter splitter;
  LEVADA_TRY(splitter.Split(row, delimiter, false));
  std::vector<Cell>& cells = splitter.cells;
  CsvLayout layout{.delimiter = delimiter};
  if (!is_header && schema != nullptr) {
    for (const avro::Field& field : schema->fields) layout.names.push_back(field.name);
    return layout;
  }
  if (is_header) {
    layout.header = row;
    while (cells.size() > 1 && TrimSpace(cells.back().text).empty()) cells.pop_back();
    layout.has_spaces = cells.size() > 1 && !cells[1].quoted && cells[1].text.starts_with(' ');
  }
  std::set<std::string> seen;
  for (const Cell& cell : cells) {
    std::string name(is_header ? TrimSpace(cell.text) : "");
    if (name.empty()) name = fmt::format("column{}", layout.names.size() + 1);
    if (!seen.insert(name).second) {
      return Fail(kBadData, "two columns are called {:.100}", name)
          .Hint("if the file has no header, set header=false");
    }
    layout.names.push_back(std::move(name));
  }
  return layout;
}

CsvInference::CsvInference(CsvLayout layout, const avro::Type& record)
    : layout_(std::move(layout)), fields_(record.fields) {
  for (avro::Field& field : fields_) field.type = avro::TypePtr(KnownOf(field.type));
  for (const std::string& name : layout_.names) {
    std::size_t field = avro::FindField(record, name, places_.size());
    if (field == record.fields.size()) {
      field = fields_.size();
      fields_.push_back({name, avro::Primitive(Kind::kNull)});
    }
    places_.push_back({field, fields_[field].type->kind != Kind::kNull});
  }
}

bool CsvInference::Learn(const RawRecord& row) {
  thread_local Splitter splitter;
  if (!splitter.Split(*row.value, layout_)) return false;
  bool may_round = false;
  std::string scratch;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    Place& place = places_[i];
    avro::TypePtr& type = fields_[place.field].type;
    const bool is_settled = type->kind == Kind::kString || !type->is_leaf();
    const std::string_view text = TrimSpace(splitter.cells[i].text);
    if (text.empty() || (is_settled && place.has_words)) continue;
    const std::string_view plain = PlainNumber(text, layout_.has_decimal_comma, scratch);
    const std::string_view word = AsWord(plain, plain == text ? layout_.delimiter : ',');
    place.has_words |= !word.empty();
    if (is_settled) continue;

    avro::TypePtr grown = word.empty() ? nullptr : GrowToWord(type, word);
    if (grown == type) continue;
    if (!grown) {
      place.made_text = row.place;
      place.for_comma = !layout_.has_decimal_comma && text.contains(',') &&
                        !AsWord(PlainNumber(text, true, scratch), ',').empty();
    }
    may_round |= grown && MayRound(*type, *grown);
    type = grown ? std::move(grown) : avro::Primitive(Kind::kString);
  }
  return may_round;
}

void CsvInference::WarnOfMixed(std::string_view file) const {
  for (const Place& place : places_) {
    if (place.for_comma) {
      log::Warn(
          "{}, line {}: column {} is read as text; if its comma starts a fraction, set decimal_comma=true",
          file, place.made_text.value_or(0), fields_[place.field].name);
    }
    if (place.for_comma || !place.has_words || !place.made_text) continue;
    log::Warn(
        "{}, line {}: this cell is unlike the numbers or booleans in column {}, so all of that is read as "
        "text",
        file, *place.made_text, fields_[place.field].name);
  }
}

avro::TypePtr CsvInference::Finish(const avro::TypePtr& known) const {
  const auto is_same = [](const avro::Field& old, const avro::Field& now) {
    return KnownOf(old.type) == now.type;
  };
  if (std::ranges::equal(known->fields, fields_, is_same)) return known;
  avro::Type record{.kind = Kind::kRecord, .name = known->name, .fields = fields_};
  for (avro::Field& field : record.fields) field.type = avro::Nullable(field.type);
  return avro::Make(std::move(record));
}

Result<std::unique_ptr<Decoder>> MakeCsvDecoder(CsvLayout layout, avro::TypePtr record, SchemaPtr schema,
                                                avro::ExtraFields extra) {
  std::vector<std::size_t> sources(record->fields.size(), kNone);
  for (std::size_t cell = 0; cell < layout.names.size(); ++cell) {
    const std::size_t field = avro::FindField(*record, layout.names[cell], cell);
    if (field < sources.size() && sources[field] == kNone) {
      sources[field] = cell;
    } else if (extra == avro::ExtraFields::kRefuse) {
      return avro::NotInSchema(layout.names[cell]);
    }
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (sources[i] == kNone) LEVADA_TRY(avro::DefaultOf(record->fields[i]));
  }
  return std::make_unique<CsvDecoder>(std::move(layout), std::move(record), std::move(schema),
                                      std::move(sources));
}

}  // namespace levada::decode
