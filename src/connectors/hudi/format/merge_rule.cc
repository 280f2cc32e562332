#include "connectors/hudi/format/merge_rule.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/decimal.h>

#include <algorithm>
#include <bit>

#include "base/strings.h"
#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/format/fixed_value.h"

namespace levada::hudi {
namespace {

using Id = arrow::Type;

constexpr std::string_view kDeletedColumn = "_hoodie_is_deleted";
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

/// The branches of the union that holds a deletion's ordering value.
enum Wrapper : std::uint8_t {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kDate,
  kDecimal,
  kTime,
  kTimestamp,
  kArray,  ///< Or within an array, a date.
};
constexpr int kWrappedScale = 15;

class RankWriter {
 public:
  RankWriter(Rank& rank, bool is_sequence) : rank_(rank), is_sequence_(is_sequence) { rank.fill(0); }

  [[nodiscard]] bool fits() const { return size_ <= kMostRankBytes; }

  void Null(const arrow::DataType& type) {
    Text(std::string(type.id() == Id::STRING ? 0 : RankBytes(type), 0));
  }
  void Integer(std::int64_t value) { Word(static_cast<std::uint64_t>(value) ^ kSignBit); }

  void Real(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    Word((bits & kSignBit) != 0 ? ~bits : bits | kSignBit);
  }

  void Decimal(const arrow::Decimal128& value) {
    Integer(value.high_bits());
    Word(value.low_bits());
  }

  void String(std::string_view text) {
    if (!is_sequence_) return Text(text);
    for (const std::string_view part : SplitList(text, '.'))
      Integer(ParseNumber<std::int64_t>(part).value_or(0));
  }

  /// Must come between two values, so that shorter text is lower whatever follows it.
  void Separate() { ++size_; }

 private:
  void Word(std::uint64_t word) {
    word = std::byteswap(word);
    if (size_ + sizeof word <= kMostRankBytes) std::memcpy(&rank_[size_], &word, sizeof word);
    size_ += sizeof word;
  }

  void Text(std::string_view text) {
    if (size_ < kMostRankBytes) text.copy(&rank_[size_], kMostRankBytes - size_);
    size_ += text.size();
  }

  Rank& rank_;
  bool is_sequence_;
  std::size_t size_ = 0;
};

void PutRank(const arrow::Array& values, std::size_t row, RankWriter& out) {
  if (values.IsNull(row)) return out.Null(*values.type());
  switch (values.type_id()) {
    case Id::INT64:
    case Id::TIMESTAMP:
      return out.Integer(FixedValueAt<std::int64_t>(values, row));
    case Id::INT32:
    case Id::DATE32:
      return out.Integer(FixedValueAt<std::int32_t>(values, row));
    case Id::STRING:
      return out.String(static_cast<const arrow::StringArray&>(values).GetView(row));
    case Id::FLOAT:
      return out.Real(FixedValueAt<float>(values, row));
    case Id::DOUBLE:
      return out.Real(FixedValueAt<double>(values, row));
    case Id::DECIMAL128:
      return out.Decimal(arrow::Decimal128(FixedValueAt<std::array<std::uint64_t, 2>>(values, row)));
    default:
      return;
  }
}

/// Takes one wrapped value. False unless it can be compared with those of a column of `type`, which may be
/// null.
bool PutWrapped(std::int64_t wrapper, ByteReader& in, const TypePtr& type, RankWriter& out) {
  const Id::type id = type ? type->id() : Id::NA;
  switch (wrapper) {
    case kNull:
      return false;
    case kFloat:
    case kDouble:
      out.Real(wrapper == kFloat ? std::bit_cast<float>(in.U32()) : std::bit_cast<double>(in.U64()));
      return arrow::is_floating(id);
    case kBytes:
    case kString:
      out.String(avro::ReadBytes(in));
      return id == Id::STRING;
    case kDecimal: {
      const std::string_view bytes = avro::ReadBytes(in);
      auto value = arrow::Decimal128::FromBigEndian(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                    static_cast<std::int32_t>(bytes.size()));
      if (id != Id::DECIMAL128 || !value.ok()) return false;
      value = value->Rescale(kWrappedScale, static_cast<const arrow::DecimalType&>(*type).scale());
      if (value.ok()) out.Decimal(*value);
      return value.ok();
    }
    default: {
      const std::int64_t value = avro::ReadLong(in);
      out.Integer(value);
      const bool stands_for_none = wrapper == kBoolean || (wrapper == kInt && value == 0);
      return !stands_for_none && (arrow::is_integer(id) || arrow::is_temporal(id));
    }
  }
}

}  // namespace

std::size_t RankBytes(const arrow::DataType& type) {
  if (type.id() == Id::STRING) return kMostRankBytes;
  if (type.id() == Id::DECIMAL128) return 16;
  return arrow::is_numeric(type.id()) || arrow::is_temporal(type.id()) ? 8 : 0;
}

MergeRule MergeRule::Of(const Layout& layout, const FieldsPtr& fields) {
  using enum Payload;
  const Payload payload = layout.payload;
  const bool is_debezium = payload == kDebeziumMysql || payload == kDebeziumPostgres;
  MergeRule rule{.ordering = layout.ordering,
                 .is_ordered = is_debezium || payload == kEventTime || payload == kPartialUpdate,
                 .orders_deletions = layout.version > 6,
                 .is_sequence = payload == kDebeziumMysql && layout.version < 9,
                 .fills_logs = payload == kPartialUpdate || layout.version == 9,
                 .delete_column = layout.delete_column,
                 .delete_value = layout.delete_value};
  // Where a payload's class does the merging, it combines log records by their ordering values.
  rule.orders_logs = rule.is_ordered || layout.version == 6 || (layout.version == 8 && payload != kOverwrite);
  if (payload == kPartialUpdate || payload == kNonDefaults) rule.gaps = Gaps::kNulls;
  if (payload == kDebeziumPostgres) rule.gaps = Gaps::kUnavailable;
  if (is_debezium || payload == kDms) {
    rule.delete_column = is_debezium ? "_change_operation_type" : "Op";
    rule.delete_value = is_debezium ? "d" : "D";
  }

  std::vector<std::string> paths = rule.ordering;
  paths.insert(paths.end(), {rule.delete_column, std::string(kDeletedColumn)});
  rule.columns = ColumnsHolding(fields ? fields->fields() : arrow::FieldVector(), paths);
  return rule;
}

std::optional<Rank> MergeRule::ReadRank(ByteReader& in) const {
  Rank rank;
  RankWriter out(rank, is_sequence);
  std::size_t count = 0;
  bool is_comparable = true;
  const auto put = [&](std::int64_t wrapper) {
    const TypePtr type = count < ordering.size() ? TypeAt(columns->fields(), ordering[count]) : nullptr;
    if (count++ > 0) out.Separate();
    is_comparable = PutWrapped(wrapper, in, type, out) && is_comparable;
  };
  if (const std::int64_t wrapper = avro::ReadLong(in); wrapper != kArray) {
    put(wrapper);
  } else if (avro::ReadLong(in) != kNull) {
    ForEachItem(in, [&] { put(avro::ReadLong(in)); });
  }
  return is_comparable && count == ordering.size() ? std::optional(rank) : std::nullopt;
}

std::vector<bool> MergeRule::GapsIn(const arrow::Array& values) const {
  const bool has_nulls = gaps == Gaps::kNulls && values.null_count() > 0;
  if (!has_nulls && (gaps != Gaps::kUnavailable || !arrow::is_binary_like(values.type_id()))) return {};
  std::vector<bool> found(values.length());
  for (std::int64_t row = 0; row < values.length(); ++row) {
    found[row] =
        values.IsNull(row)
            ? has_nulls
            : !has_nulls && static_cast<const arrow::BinaryArray&>(values).GetView(row) == kUnavailableValue;
  }
  return found;
}

RowMerits::RowMerits(const MergeRule& rule, const arrow::RecordBatch& rows)
    : rule_(rule), deleted_(std::dynamic_pointer_cast<arrow::BooleanArray>(ColumnAt(rows, kDeletedColumn))) {
  for (const std::string& path : rule.ordering) ordering_.push_back(ColumnAt(rows, path));
  if (const ArrayPtr marks = ColumnAt(rows, rule.delete_column)) {
    marks_ = std::static_pointer_cast<arrow::StringArray>(Conform(marks, arrow::utf8()).value_or(nullptr));
  }
}

const std::string* RowMerits::Unranked(std::size_t row) const {
  for (std::size_t part = 0; part < ordering_.size(); ++part) {
    if (!ordering_[part] || ordering_[part]->IsNull(row)) return &rule_.ordering[part];
  }
  return nullptr;
}

bool RowMerits::RankOf(std::size_t row, Rank& rank) const {
  RankWriter out(rank, rule_.is_sequence);
  for (std::size_t part = 0; part < ordering_.size() && ordering_[part]; ++part) {
    if (part > 0) out.Separate();
    PutRank(*ordering_[part], row, out);
  }
  return out.fits();
}

bool RowMerits::IsDeletion(std::size_t row) const {
  if (deleted_ && deleted_->IsValid(row) && deleted_->Value(row)) return true;
  return marks_ && marks_->IsValid(row) && marks_->GetView(row) == rule_.delete_value;
}

}  // namespace levada::hudi
