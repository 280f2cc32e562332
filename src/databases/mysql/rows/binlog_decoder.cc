#include "databases/mysql/rows/binlog_decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "databases/mysql/client/wire.h"
#include "databases/mysql/rows/binary_json.h"
#include "databases/mysql/rows/column_values.h"
#include "databases/mysql/rows/json_diff.h"
#include "databases/mysql/rows/logged_cell.h"

namespace levada::mysql {
namespace {

using Kind = LoggedCell::Kind;

/// Which columns the images of an event hold. An image has a null bit for each of them, then their values.
struct Presence {
  Presence() = default;
  Presence(std::string_view bitmap, std::size_t columns) : bits(bitmap.data()) {
    for (std::size_t i = 0; i < bitmap.size(); ++i) {
      const unsigned used = (1U << std::min<std::size_t>(columns - (8 * i), 8)) - 1;
      count += static_cast<std::size_t>(std::popcount(static_cast<unsigned char>(bitmap[i]) & used));
    }
    all = count == columns;
  }

  const char* bits = nullptr;
  std::size_t count = 0;
  bool all = false;
};

struct EventLayout {
  Presence first;
  Presence second;  ///< Of an update's after images.
  std::string_view rows;
};

/// Nothing if the event is damaged or has another number of columns.
std::optional<EventLayout> ReadLayout(const EventRows& event, std::size_t columns) {
  ByteReader in(event.bytes);
  if (ReadPacked(in) != columns) return std::nullopt;
  EventLayout layout;
  layout.first = Presence(in.Bytes(BitmapBytes(columns)), columns);
  if (event.op == Op::kUpdate) layout.second = Presence(in.Bytes(BitmapBytes(columns)), columns);
  layout.rows = in.rest();
  return in.ok() ? std::optional(layout) : std::nullopt;
}

/// Memory that a value takes, as Arrow and as JSON, beyond what grows with its stored size.
std::size_t Overhead(const LoggedCell& cell) {
  constexpr std::size_t kPunctuationAndDigits = 16;
  const Column& column = *cell.column;
  std::size_t text = cell.kind == Kind::kZeroPadded ? cell.limit : 0;
  for (const std::string& label : column.labels) {
    text = cell.kind == Kind::kSet ? text + label.size() + 1 : std::max(text, label.size());
  }
  return column.name.size() + std::max<std::size_t>(FixedWidth(column), 4) + kPunctuationAndDigits +
         (2 * text);
}

}  // namespace

struct BinlogDecoder::Plan {
  SchemaPtr schema;
  std::vector<LoggedCell> cells;
  std::size_t logged_columns = 0;  ///< Those beyond `cells` are hidden hashes of eight bytes.
  std::vector<std::size_t> json_columns;
  JsonDialect dialect = JsonDialect::kPointedWholeDoubles;
  TextConverter text;
  std::size_t weight_per_image = 0;
  std::size_t weight_per_byte = 0;
};

/// One call of Decode.
class BinlogDecoder::Batch {
 public:
  Batch(const Plan& plan, std::span<const EventRows> events)
      : plan_(&plan),
        builder_(plan.schema, 2),
        documents_(plan.json_columns.empty() ? 0 : plan.cells.size()) {
    for (const EventRows& event : events) total_bytes_ += event.bytes.size();
  }

  Result<void> Add(EventRows& event) {
    const std::optional<EventLayout> layout = ReadLayout(event, plan_->logged_columns);
    if (!layout) return Damaged();
    const char* at = layout->rows.data();
    end_ = at + layout->rows.size();
    bytes_up_to_end_ += event.bytes.size();

    // An insert that sets no column logs one row of no bytes.
    const bool empty_rows = layout->first.count + layout->second.count == 0 && !event.partial_json;
    if (empty_rows && at != end_) return Damaged();
    for (event.changes = 0; at != end_ || (empty_rows && event.changes == 0); ++event.changes) {
      if (builder_.size() + 2 > builder_.capacity()) LEVADA_TRY(Grow(at));
      is_after_image_ = false;
      at = ReadImage(at, layout->first);
      if (at != nullptr && event.op == Op::kUpdate)
        at = ReadAfterImage(at, layout->second, event.partial_json);
      if (at == nullptr) return failure_ ? std::move(*failure_) : Damaged();
    }
    return {};
  }

  Result<TableRows> Finish() && { return plan_->text.Finish(std::move(builder_), *plan_->schema); }

 private:
  /// What is known of a JSON column in the change that is being read.
  struct Document {
    std::string_view before;
    std::size_t before_image = SIZE_MAX;  ///< The image that `before` is from.
    bool is_diff = false;                 ///< The after image holds changes to it.
  };

  [[nodiscard]] Error Damaged() const {
    return Fail(ErrorKind::kBadData, "a rows event does not fit the columns of {}", plan_->schema->name);
  }

  /// Nothing says how many rows an event has, so this expects the rest to be like those read so far.
  Result<void> Grow(const char* at) {
    constexpr std::size_t kMostGrowth = 32;
    const std::size_t images = builder_.size();
    const std::size_t bytes_read = bytes_up_to_end_ - static_cast<std::size_t>(end_ - at);
    const std::size_t expected = images * total_bytes_ / bytes_read;
    const std::size_t capacity = std::min(expected + (expected / 8), images * kMostGrowth) + 2;

    // One byte can be a row of thousands of absent columns, so a damaged event could ask for any amount.
    constexpr std::size_t kAlwaysAllowed = std::size_t{1} << 30;
    constexpr std::size_t kMostExpansion = 256;
    if (capacity * plan_->weight_per_image > std::max(kAlwaysAllowed, total_bytes_ * kMostExpansion)) {
      return Fail(ErrorKind::kBadData, "{} bytes of rows events for {} hold too many rows to decode at once",
                  total_bytes_, plan_->schema->name)
          .Hint("unless the binlog is damaged, lower binlog_row_event_max_size on the server");
    }
    builder_.Reserve(capacity);
    return {};
  }

  // The readers below return the end of what they read, or null if it is not valid.

  const char* ReadAfterImage(const char* at, const Presence& presence, bool has_options) {
    is_after_image_ = true;
    if (!has_options) return ReadImage(at, presence);

    constexpr std::uint64_t kHasDiffs = 1;
    const std::vector<std::size_t>& columns = plan_->json_columns;
    ByteReader in({at, end_});
    const std::uint64_t options = ReadPacked(in);
    const std::string_view diffs = in.Bytes(options == kHasDiffs ? BitmapBytes(columns.size()) : 0);
    if (!in.ok() || options > kHasDiffs) return nullptr;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      documents_[columns[i]].is_diff = !diffs.empty() && BitAt(diffs.data(), i);
    }
    at = ReadImage(in.rest().data(), presence);
    for (const std::size_t column : columns) documents_[column].is_diff = false;
    return at;
  }

  const char* ReadImage(const char* at, const Presence& presence) {
    if (std::cmp_greater(BitmapBytes(presence.count), end_ - at)) return nullptr;
    return presence.all ? ReadCells<true>(at, presence) : ReadCells<false>(at, presence);
  }

  template <bool kAllPresent>
  [[gnu::flatten]] const char* ReadCells(const char* at, const Presence& presence) {
    const char* const nulls = at;
    const char* const end = end_;
    at += BitmapBytes(presence.count);
    const std::size_t image = builder_.AddImage();
    ColumnBuilder* out = builder_.columns().data();
    std::size_t column = 0;
    std::size_t present = 0;

    for (const LoggedCell& cell : plan_->cells) {
      if (!kAllPresent && !BitAt(presence.bits, column)) {
        out->SetNote(image, Note::Absent());
      } else if (BitAt(nulls, present++)) {
        out->SetNull(image);
      } else {
        std::string_view value = cell.Frame(at);
        if (std::cmp_greater(value.size(), end - value.data())) return nullptr;
        at = value.data() + value.size();
        if (!(cell.kind == Kind::kJson ? StoreJson(value, column, image) : cell.Decode(value, *out, image))) {
          return Refuse(column);
        }
      }
      ++column;
      ++out;
    }
    for (; column < plan_->logged_columns; ++column) {
      if (!BitAt(presence.bits, column) || BitAt(nulls, present++)) continue;
      if (end - at < 8) return nullptr;
      at += 8;
    }
    return at;
  }

  [[gnu::noinline]] bool StoreJson(std::string_view value, std::size_t column, std::size_t image) {
    ColumnBuilder& out = builder_.columns()[column];
    Document& document = documents_[column];
    const bool has_before = is_after_image_ && document.before_image == image - 1;
    if (document.is_diff) {
      if (!has_before) return LackDocument(column);
      if (!AppendPatchedJsonText(document.before, value, plan_->dialect, out.bytes())) return false;
    } else if (has_before && value == document.before && !out.overflowed()) {
      // Most updates leave the document alone.
      out.bytes().Reserve(out.BytesAt(image - 1).size());
      out.bytes().Append(out.BytesAt(image - 1));
    } else {
      if (!AppendJsonText(value, plan_->dialect, out.bytes())) return false;
      document.before = value;
      document.before_image = image;
    }
    out.EndValue(image);
    return true;
  }

  bool LackDocument(std::size_t column) {
    failure_ = Fail(ErrorKind::kBadData,
                    "an update logs only the changes to column '{}' of {}, not the document they apply to",
                    plan_->schema->columns[column].name, plan_->schema->name)
                   .Hint("on the server, set binlog_row_image=FULL or binlog_row_value_options=''");
    return false;
  }

  [[gnu::noinline]] const char* Refuse(std::size_t column) {
    if (!failure_) failure_ = BadValue(*plan_->schema, column);
    return nullptr;
  }

  const Plan* plan_;
  RowsBuilder builder_;
  std::vector<Document> documents_;  ///< By column.
  std::size_t total_bytes_ = 0;
  std::size_t bytes_up_to_end_ = 0;
  const char* end_ = nullptr;  ///< Of the event that is being read.
  bool is_after_image_ = false;
  std::optional<Error> failure_;
};

Result<BinlogDecoder> BinlogDecoder::Make(const TableMap& map, const TableDef& table, SchemaPtr schema,
                                          TextForm text) {
  LEVADA_CHECK(table.columns.size() == schema->columns.size() && table.columns.size() <= map.columns.size());
  constexpr std::size_t kEnvelope = 64;
  constexpr std::size_t kUsualGrowth = 3;
  constexpr std::size_t kCompressedGrowth = 30;
  Plan plan{.schema = std::move(schema),
            .logged_columns = map.columns.size(),
            .dialect = JsonDialectOf(map.version),
            .text = LEVADA_TRY(TextConverter::Make(table, text)),
            .weight_per_image = kEnvelope + table.name.database.size() + table.name.table.size(),
            .weight_per_byte = kUsualGrowth};
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const LoggedCell& cell = plan.cells.emplace_back(
        LoggedCell::Plan(map.columns[i], table.columns[i], plan.schema->columns[i], map.version));
    if (cell.kind == Kind::kJson) plan.json_columns.push_back(i);
    if (cell.kind == Kind::kCompressed) plan.weight_per_byte = kCompressedGrowth;
    plan.weight_per_image += Overhead(cell);
  }
  return BinlogDecoder(std::make_shared<const Plan>(std::move(plan)));
}

Result<TableRows> BinlogDecoder::Decode(std::span<EventRows> events) const {
  Batch batch(*plan_, events);
  for (EventRows& event : events) LEVADA_TRY(batch.Add(event));
  return std::move(batch).Finish();
}

std::size_t BinlogDecoder::Weigh(const EventRows& event, std::size_t wrapping) const {
  // Takes all images to be as long as the first.
  const std::optional<EventLayout> layout = ReadLayout(event, plan_->logged_columns);
  if (!layout) return event.bytes.size();
  const std::string_view rows = layout->rows;
  std::size_t size = BitmapBytes(layout->first.count);
  for (std::size_t column = 0, present = 0; column < plan_->cells.size() && size < rows.size(); ++column) {
    if (!BitAt(layout->first.bits, column) || BitAt(rows.data(), present++)) continue;
    const LoggedCell& cell = plan_->cells[column];
    size += cell.length_bytes + cell.Frame(rows.data() + size).size();
  }
  const std::size_t images = (rows.size() / std::max<std::size_t>(size, 1)) + 1;
  return (event.bytes.size() * plan_->weight_per_byte) + (images * (plan_->weight_per_image + wrapping));
}

}  // namespace levada::mysql
