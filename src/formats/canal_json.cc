#include <algorithm>
#include <array>
#include <utility>

#include "formats/envelope.h"
#include "formats/formats.h"
#include "formats/record_parts.h"
#include "formats/row_writer.h"
#include "formats/sql_facts.h"

namespace levada {
namespace {

using namespace std::chrono_literals;

JdbcType CanalTypeOf(const Column& column) {
  using enum ValueType;
  switch (column.type) {
    case kFloat:
      return JdbcType::kReal;
    case kEnum:
      return JdbcType::kInteger;
    case kSet:
      return JdbcType::kBit;
    case kYear:
    case kJson:
    case kVector:
      return JdbcType::kVarChar;
    case kTimestamp:
      return JdbcType::kTimestamp;
    case kBytes:
    case kGeometry:
      return JdbcType::kBlob;
    default:
      return TypeName(column).ends_with("text") ? JdbcType::kClob : JdbcTypeOf(column);
  }
}

std::string Text(JdbcType type) { return std::to_string(std::to_underlying(type)); }

/// An unsigned column has the signed type while the values fit in that, and else the next larger.
template <typename Signed>
Hole UnsignedType(Op op, std::size_t column, JdbcType narrow, JdbcType wide) {
  return [op, column, narrow = Text(narrow), wide = Text(wide)](ByteBuffer& out, char* at,
                                                                const Record& record) {
    const ColumnView& view = record.rows.column(column);
    const std::uint32_t first = parts::HasAfter(op) ? record.after() : record.before();
    for (std::uint32_t i = 0; i < record.count; ++i) {
      const std::uint32_t image = first + (i * ImagesPerChange(record.run.op));
      if (view.HasValue(image) && view.ValueAt<Signed>(image) < 0) return WriteText(out, at, wide);
    }
    return WriteText(out, at, narrow);
  };
}

Layout SqlType(const Column& column, std::size_t index, Op op) {
  const JdbcType type = CanalTypeOf(column);
  switch (column.type) {
    case ValueType::kUInt8:
      return Layout::Of(UnsignedType<std::int8_t>(op, index, type, JdbcType::kSmallInt));
    case ValueType::kUInt16:
      return Layout::Of(UnsignedType<std::int16_t>(op, index, type, JdbcType::kInteger));
    case ValueType::kUInt32:
      return Layout::Of(UnsignedType<std::int32_t>(op, index, type, JdbcType::kBigInt));
    case ValueType::kUInt64:
      return Layout::Of(UnsignedType<std::int64_t>(op, index, type, JdbcType::kDecimal));
    default:
      return Layout::Of(Text(type));
  }
}

/// An object with `value(index)` for each column.
template <typename Value>
Layout ByColumn(const TableSchema& schema, const Value& value) {
  Layout layout = Layout::Of("{");
  for (std::size_t i = 0; i < schema.columns.size(); ++i) {
    layout.Add(i == 0 ? "" : ",", QuoteJson(schema.columns[i].name), ":", value(i));
  }
  layout.Add("}");
  return layout;
}

/// The members of Canal's FlatMessage that differ from one kind to another. By default, those of a statement.
struct FlatMessage {
  [[nodiscard]] Layout ToLayout() const {
    return Layout::Of(R"({"data":)", data,                                       //
                      R"(,"database":)", QuoteJson(table.database),              //
                      R"(,"es":)", parts::Since1970(parts::StatementTime, 1ms),  //
                      R"(,"gtid":")", parts::Gtid(),                             //
                      R"(","id":)", parts::Offset(),                             //
                      R"(,"isDdl":)", is_ddl ? "true" : "false",                 //
                      R"(,"mysqlType":)", mysql_types,                           //
                      R"(,"old":)", old,                                         //
                      R"(,"pkNames":)", key_names,                               //
                      R"(,"sql":)", QuoteJson(sql),                              //
                      R"(,"sqlType":)", sql_types,                               //
                      R"(,"table":)", QuoteJson(table.table),                    //
                      R"(,"ts":)", parts::Since1970(parts::Now, 1ms),            //
                      R"(,"type":")", type, R"("})");
  }

  TableName table;
  std::string_view type;
  std::string sql;
  bool is_ddl = true;
  Layout data = Layout::Of("null");
  Layout old = Layout::Of("null");
  Layout mysql_types = Layout::Of("null");
  Layout sql_types = Layout::Of("null");
  std::string key_names = "null";
};

class CanalEnvelope final : public Envelope {
 public:
  [[nodiscard]] Traits traits() const override { return {.groups_rows = true}; }

  Result<Layout> Change(const TableSchema& schema, Op op) const override {
    constexpr auto kTypes = std::to_array<std::string_view>({"INSERT", "INSERT", "UPDATE", "DELETE"});
    FlatMessage message{
        .table = schema.name,
        .type = kTypes.at(std::to_underlying(op)),
        .is_ddl = false,
        .data = Layout::Of(parts::Each(parts::Row(op))),
        .mysql_types =
            ByColumn(schema, [&](std::size_t i) { return QuoteJson(schema.columns[i].source_type); }),
        .sql_types = ByColumn(schema, [&](std::size_t i) { return SqlType(schema.columns[i], i, op); })};
    if (op == Op::kUpdate) message.old = Layout::Of(parts::Each(parts::ChangedBefore()));
    if (!schema.key.empty()) {
      std::vector<std::size_t> in_table_order = schema.key;
      std::ranges::sort(in_table_order);
      message.key_names = parts::Names(schema, in_table_order);
    }
    return message.ToLayout();
  }

  [[nodiscard]] std::optional<Layout> Truncation(const TableName& table) const override {
    std::string sql = "TRUNCATE TABLE `";
    for (const char c : table.table) sql.append(c == '`' ? 2 : 1, c);
    return FlatMessage{table, "TRUNCATE", sql + "`"}.ToLayout();
  }

  [[nodiscard]] std::optional<Layout> SchemaEvent(const SchemaChange& change) const override {
    constexpr auto kTypes =
        std::to_array<std::string_view>({"CREATE", "ALTER", "RENAME", "ERASE", "CINDEX", "DINDEX"});
    return FlatMessage{change.table, kTypes.at(std::to_underlying(KindOf(change))), change.statement}
        .ToLayout();
  }
};

}  // namespace

std::unique_ptr<Encoder> MakeCanalEncoder(const FormatSettings& settings) {
  return MakeEnvelopeEncoder(std::make_unique<CanalEnvelope>(), settings);
}

}  // namespace levada
