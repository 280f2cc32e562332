#include "databases/postgres/values.h"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <unordered_map>

#include "base/calendar_text.h"
#include "base/json_reader.h"
#include "databases/relations.h"
#include "model/decimal_text.h"

namespace levada::postgres {
namespace {

using enum ValueType;

constexpr std::uint32_t kTextOid = 25;
constexpr std::uint32_t kNumericOid = 1700;
constexpr int kMostDigits = 76;

/// The types that are read in their binary form. The others are read as text.
struct Native {
  std::uint32_t oid;
  ValueType type;
};

constexpr auto kNatives = std::to_array<Native>({{16, kInt8},
                                                 {21, kInt16},
                                                 {23, kInt32},
                                                 {20, kInt64},
                                                 {700, kFloat},
                                                 {701, kDouble},
                                                 {1082, kDate},
                                                 {1083, kTime},
                                                 {1114, kDateTime},
                                                 {1184, kTimestamp},
                                                 {17, kBytes}});

constexpr std::int32_t DaysOf(std::chrono::year_month_day date) {
  return static_cast<std::int32_t>(std::chrono::sys_days(date).time_since_epoch().count());
}

/// The server counts from 2000. Most formats, and other databases, can write only these years.
constexpr std::int32_t kEpoch = DaysOf(std::chrono::year(2000) / 1 / 1);
constexpr std::int32_t kFirstDay = DaysOf(std::chrono::year(1) / 1 / 1) - kEpoch;
constexpr std::int32_t kEndDay = DaysOf(std::chrono::year(10000) / 1 / 1) - kEpoch;

const Native* NativeOf(const Column& column) {
  const auto* native = std::ranges::find(kNatives, column.type, &Native::type);
  return native == kNatives.end() ? nullptr : native;
}

/// A cast would strip the blanks that pad it.
bool IsPadded(const Column& column) {
  return column.source_type.starts_with("character(") && !column.source_type.ends_with("[]");
}

template <typename T>
T BigEndian(const char* bytes) {
  return std::byteswap(Load<T>(bytes));
}

struct ColumnPlan {
  const Column* column;
  ValueType type;
  std::size_t width;
  std::unordered_map<std::string_view, std::uint16_t> ordinals;
};

/// Whether the column can hold the value.
bool Store(const ColumnPlan& plan, std::string_view value, ColumnBuilder& out, std::size_t image) {
  const char* bytes = value.data();
  const auto set = [&](auto number) {
    out.Set(image, number);
    return true;
  };
  switch (plan.type) {
    case kInt8:
      return set(Load<std::uint8_t>(bytes));
    case kInt16:
      return set(BigEndian<std::uint16_t>(bytes));
    case kInt32:
    case kFloat:
      return set(BigEndian<std::uint32_t>(bytes));
    case kInt64:
    case kDouble:
    case kTime:
      return set(BigEndian<std::uint64_t>(bytes));
    case kDate: {
      const auto days = BigEndian<std::int32_t>(bytes);
      return days >= kFirstDay && days < kEndDay && set(days + kEpoch);
    }
    case kDateTime:
    case kTimestamp: {
      const auto micros = BigEndian<std::int64_t>(bytes);
      return micros >= kFirstDay * kMicrosPerDay && micros < kEndDay * kMicrosPerDay &&
             set(micros + (kEpoch * kMicrosPerDay));
    }
    case kDecimal:
      return StoreDecimalText(*plan.column, plan.width, value, out, image);
    case kEnum: {
      const auto found = plan.ordinals.find(value);
      return found != plan.ordinals.end() && set(found->second);
    }
    case kJson:
      if (value.contains('\n') || value.contains('\r')) {
        AppendCompactJson(value, out.bytes());
        out.EndValue(image);
        return true;
      }
      [[fallthrough]];
    default:
      out.SetPaddedBytes(image, value);
      return true;
  }
}

Error Unfit(const TableSchema& schema, std::size_t column, std::string_view value) {
  const Column& unfit = schema.columns[column];
  if (unfit.type != kEnum && unfit.type != kDecimal)
    return sql::TextColumns::Unfit(schema, column, "an infinite date, or one outside the years 1 to 9999");
  if (unfit.type == kDecimal && value == "NaN") return sql::TextColumns::Unfit(schema, column, value);
  return Fail(ErrorKind::kTransient, "the type of column '{}' of {} changed while it was read", unfit.name,
              schema.name);
}

class Decoder {
 public:
  explicit Decoder(SchemaPtr schema) : schema_(std::move(schema)) {
    for (const Column& column : schema_->columns) {
      ColumnPlan& plan = plans_.emplace_back(&column, column.type, FixedWidth(column));
      for (std::uint16_t ordinal = 0; const std::string& label : column.labels)
        plan.ordinals[label] = ++ordinal;
    }
  }

  /// A value is its length in 32 bits, which is -1 for NULL, and then its bytes.
  Result<TableRows> operator()(const ByteBuffer& rows, std::size_t count) const {
    RowsBuilder builder(schema_, count);
    const std::span<ColumnBuilder> columns = builder.columns();
    ByteReader all(rows.view());
    while (builder.size() < count) {
      ByteReader in(all.Bytes(all.U32()));
      const std::size_t image = builder.AddImage();
      for (std::size_t i = 0; i < plans_.size(); ++i) {
        const std::uint32_t size = std::byteswap(in.U32());
        if (size == UINT32_MAX) {
          columns[i].SetNull(image);
          continue;
        }
        const std::string_view value = in.Bytes(size);
        if (!in.ok())
          return Fail(ErrorKind::kBadData, "a row of {} that the server sent is damaged", schema_->name);
        if (!Store(plans_[i], value, columns[i], image)) return Unfit(*schema_, i, value);
      }
    }
    return std::move(builder).Finish();
  }

 private:
  SchemaPtr schema_;
  std::vector<ColumnPlan> plans_;
};

}  // namespace

Column ColumnOf(Type type, bool as_text) {
  constexpr std::array<std::uint32_t, 2> kJsonOids{114, 3802};
  Column column{.source_type = std::move(type.name)};
  if (as_text) return column;
  if (const auto* native = std::ranges::find(kNatives, type.oid, &Native::oid); native != kNatives.end()) {
    column.type = native->type;
    if (column.type >= kTime && column.type <= kTimestamp)
      column.scale = type.modifier < 0 ? 6 : type.modifier;
  } else if (type.oid == kNumericOid && type.modifier >= 4) {
    // A scale that is negative shows here as one that is too large.
    const int precision = (type.modifier - 4) >> 16;
    const int scale = (type.modifier - 4) & 0xFFFF;
    if (precision > kMostDigits || scale > precision) return column;
    column.type = kDecimal;
    column.precision = precision;
    column.scale = scale;
  } else if (std::ranges::contains(kJsonOids, type.oid)) {
    column.type = kJson;
  } else if (!type.labels.empty() && type.labels.size() < UINT16_MAX) {
    column.type = kEnum;
    column.labels = std::move(type.labels);
  }
  return column;
}

std::string SelectList(const TableSchema& schema) {
  std::string list;
  for (const Column& column : schema.columns) {
    if (!list.empty()) list += ", ";
    const std::string name = sql::QuoteName(sql::Engine::kPostgres, column.name);
    if (NativeOf(column) != nullptr || IsPadded(column)) {
      list += name;
    } else if (column.source_type == "inet") {
      list += fmt::format(R"(abbrev({}) AS "?column?")", name);  // A cast would add a mask.
    } else {
      list += fmt::format(R"({}::text AS "?column?")", name);
    }
  }
  return list;
}

Result<sql::RowsDecoder> MakeDecoder(SchemaPtr schema, std::span<const ResultField> fields) {
  constexpr std::uint32_t kPaddedOid = 1042;
  LEVADA_CHECK(fields.size() == schema->columns.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const Column& column = schema->columns[i];
    const Native* native = NativeOf(column);
    if (fields[i].type != (native != nullptr ? native->oid : IsPadded(column) ? kPaddedOid : kTextOid)) {
      return Fail(ErrorKind::kBadData, "column '{}' of {} is no longer {}", column.name, schema->name,
                  column.source_type);
    }
  }
  return sql::RowsDecoder(Decoder(std::move(schema)));
}

}  // namespace levada::postgres
