#include <utility>

#include "base/calendar_text.h"
#include "formats/envelope.h"
#include "formats/formats.h"
#include "formats/record_parts.h"
#include "formats/row_key.h"
#include "formats/value_writer.h"
#include "model/cascade.h"

namespace levada {
namespace {

using Kind = RecordTemplate::Kind;

/// Turns a template into the layout of one operation on one table.
class Compiler {
 public:
  Compiler(const FormatSettings& settings, const TableSchema& schema, Op op)
      : settings_(settings), table_(schema.name), schema_(&schema), op_(op) {}

  /// For a truncation.
  Compiler(const FormatSettings& settings, const TableName& table) : settings_(settings), table_(table) {}

  /// Nothing if the node is to be left out.
  Result<std::optional<Layout>> Compile(const RecordTemplate& node) const {
    if (node.kind == Kind::kObject || node.kind == Kind::kArray) return LEVADA_TRY(Collection(node));
    if (node.kind == Kind::kJson) return Layout::Of(node.text);
    if (node.kind == Kind::kString) {
      Layout layout = Layout::Of("\"");
      for (const RecordTemplate& piece : node.children) layout.Add(Scalar(piece));
      return Layout::Of(layout, "\"");
    }
    if (node.kind <= Kind::kRow && !node.text.empty()) return LEVADA_TRY(ColumnValue(node));
    if (node.kind < Kind::kOp) return OfRows(node.kind);
    const bool is_text = node.kind <= Kind::kGtid || (node.kind >= Kind::kTime && node.unit_nanoseconds == 0);
    return is_text ? Layout::Of("\"", Scalar(node), "\"") : Scalar(node);
  }

  /// For a place from which nothing can be left out.
  Result<Layout> CompileOrNull(const RecordTemplate& node) const {
    return LEVADA_TRY(Compile(node)).value_or(Layout::Of("null"));
  }

 private:
  Result<Layout> Collection(const RecordTemplate& node) const {
    const bool is_object = node.kind == Kind::kObject;
    Layout layout = Layout::Of(is_object ? "{" : "[");
    const char* separator = "";
    for (const RecordTemplate& child : node.children) {
      if (!is_object) {
        layout.Add(std::exchange(separator, ","), LEVADA_TRY(CompileOrNull(child)));
      } else if (const std::optional<Layout> value = LEVADA_TRY(Compile(child))) {
        layout.Add(std::exchange(separator, ","), QuoteJson(child.name), ":", *value);
      }
    }
    layout.Add(is_object ? "}" : "]");
    return layout;
  }

  [[nodiscard]] bool HasImage(Kind kind) const {
    if (schema_ == nullptr) return false;
    if (kind == Kind::kBefore) return parts::HasBefore(op_);
    if (kind == Kind::kAfter) return parts::HasAfter(op_);
    if (kind == Kind::kKey) return !schema_->key.empty() && !IsCascade(op_);
    return kind == Kind::kRow || ImagesPerChange(op_) == 2;
  }

  [[nodiscard]] std::optional<Layout> OfRows(Kind kind) const {
    if (!HasImage(kind)) {
      if (settings_.missing_image == MissingImage::kOmit) return std::nullopt;
      if (settings_.missing_image == MissingImage::kNull) return Layout::Of("null");
      return Layout::Of(kind == Kind::kChangedNames ? "[]" : "{}");
    }
    if (kind == Kind::kBefore) return Layout::Of(parts::Before());
    if (kind == Kind::kAfter) return Layout::Of(parts::After(op_));
    if (kind == Kind::kRow) return Layout::Of(parts::Row(op_));
    if (kind == Kind::kKey) return Layout::Of(parts::Columns(op_, schema_->key));
    if (kind == Kind::kChangedBefore) return Layout::Of(parts::ChangedBefore());
    if (kind == Kind::kChangedAfter) return Layout::Of(parts::ChangedAfter());
    return Layout::Of(parts::ChangedNames(*schema_));
  }

  Result<Layout> ColumnValue(const RecordTemplate& node) const {
    const std::optional<std::size_t> column = schema_ ? FindColumn(*schema_, node.text) : std::nullopt;
    // A cascade has only the columns of its foreign key.
    if (schema_ != nullptr && !column && !IsCascade(op_)) {
      return Fail(ErrorKind::kConfig, "the template names the column '{}', which {} lacks", node.text,
                  table_);
    }
    if (!column || !HasImage(node.kind)) return Layout::Of("null");
    if (node.kind == Kind::kBefore) return Layout::Of(parts::BeforeValue(*column));
    return Layout::Of(node.kind == Kind::kAfter ? parts::AfterValue(op_, *column)
                                                : parts::RowValue(op_, *column));
  }

  /// Text, a number or a time, without quotes.
  [[nodiscard]] Layout Scalar(const RecordTemplate& node) const {
    switch (node.kind) {
      case Kind::kOp:
        return Layout::Of(parts::Escaped(*settings_.op_labels[schema_ ? std::to_underlying(op_) : kOpCount]));
      case Kind::kDatabase:
        return Layout::Of(parts::Escaped(table_.database));
      case Kind::kTable:
        return Layout::Of(parts::Escaped(table_.table));
      case Kind::kFile:
        return Layout::Of(parts::File());
      case Kind::kGtid:
        return Layout::Of(parts::Gtid());
      case Kind::kOffset:
        return Layout::Of(parts::Offset());
      case Kind::kRowIndex:
        return schema_ ? Layout::Of(parts::RowIndex()) : Layout::Of("0");
      case Kind::kServerId:
        return Layout::Of(parts::ServerId());
      case Kind::kThreadId:
        return Layout::Of(parts::ThreadId());
      case Kind::kTransactionId:
        return Layout::Of(parts::TransactionId());
      case Kind::kTime:
        return Time(node, parts::StatementTime);
      case Kind::kCommitTime:
        return Time(node, parts::CommitTime);
      case Kind::kNow:
        return Time(node, parts::Now);
      default:
        return Layout::Of(parts::Escaped(node.text));
    }
  }

  [[nodiscard]] Layout Time(const RecordTemplate& node, parts::Clock clock) const {
    const std::chrono::nanoseconds unit(node.unit_nanoseconds);
    if (unit.count() != 0) return Layout::Of(parts::Since1970(clock, unit));
    return Layout::Of(Fact([clock, zone = &settings_.zone](ByteBuffer& out, char* at, const Event& event) {
      const std::int64_t local = zone->ToLocal(clock(event).time_since_epoch().count());
      return WriteDateTime(MakeRoom(out, at, kMaxCalendarText), local, 0);
    }));
  }

  const FormatSettings& settings_;
  const TableName& table_;
  const TableSchema* schema_ = nullptr;
  Op op_ = Op::kRead;
};

class TemplateEnvelope final : public Envelope {
 public:
  TemplateEnvelope(RecordTemplate shape, FormatSettings settings)
      : shape_(std::move(shape)), settings_(std::move(settings)), has_op_(shape_.Has(Kind::kOp)) {}

  [[nodiscard]] Traits traits() const override {
    return {.cascades = Says(std::to_underlying(Op::kCascadeDelete))};
  }

  Result<Layout> Change(const TableSchema& schema, Op op) const override {
    return Compiler(settings_, schema, op).CompileOrNull(shape_);
  }

  [[nodiscard]] std::optional<Layout> Truncation(const TableName& table) const override {
    if (!Says(kOpCount)) return std::nullopt;
    return Compiler(settings_, table).CompileOrNull(shape_).value();
  }

 private:
  /// Without its label, a cascade or a truncation would pass for the change of one row.
  [[nodiscard]] bool Says(std::size_t label) const {
    return has_op_ && settings_.op_labels[label].has_value();
  }

  const RecordTemplate shape_;
  const FormatSettings settings_;
  const bool has_op_;
};

}  // namespace

std::unique_ptr<Encoder> MakeTemplateEncoder(RecordTemplate shape, const FormatSettings& settings) {
  return MakeEnvelopeEncoder(std::make_unique<TemplateEnvelope>(std::move(shape), settings), settings);
}

}  // namespace levada
