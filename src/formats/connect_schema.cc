#include "formats/connect_schema.h"

#include <fmt/ranges.h>

#include <vector>

#include "formats/sql_facts.h"
#include "formats/value_writer.h"

namespace levada::connect {
namespace {

constexpr bool kOptional = true;
constexpr bool kRequired = false;

/// A schema, in the two parts that lie before and after "optional".
struct Type {
  [[nodiscard]] std::string Schema(bool optional) const { return "{" + Members(optional) + "}"; }

  [[nodiscard]] std::string Field(std::string_view name, bool optional) const {
    return fmt::format(R"({{{},"field":{}}})", Members(optional), QuoteJson(name));
  }

  [[nodiscard]] Type Named(std::string_view name) const { return With("name", QuoteJson(name)); }
  [[nodiscard]] Type Logical(std::string_view name) const { return Named(name).With("version", "1"); }

  [[nodiscard]] Type With(std::string_view member, std::string_view json) const {
    return {shape, fmt::format(R"({},"{}":{})", details, member, json)};
  }

  [[nodiscard]] std::string Members(bool optional) const {
    return fmt::format(R"({},"optional":{}{})", shape, optional, details);
  }

  std::string shape;
  std::string details;
};

Type Plain(std::string_view type) { return {fmt::format(R"("type":"{}")", type)}; }
Type String() { return Plain("string"); }
Type Int32() { return Plain("int32"); }
Type Int64() { return Plain("int64"); }
Type Boolean() { return Plain("boolean"); }

Type Struct(const std::vector<std::string>& fields) {
  return {fmt::format(R"("type":"struct","fields":[{}])", fmt::join(fields, ","))};
}

Type Array(const Type& item) { return {R"("type":"array","items":)" + item.Schema(kRequired)}; }

Type Labelled(std::string_view name, const std::vector<std::string>& labels) {
  std::string allowed;
  for (const std::string& label : labels) {
    if (&label != labels.data()) allowed += ',';
    for (const char c : label) allowed += c == ',' ? std::string("\\,") : std::string(1, c);
  }
  return String().Logical(name).With("parameters", R"({"allowed":)" + QuoteJson(allowed) + "}");
}

Type Decimal(std::string_view parameters) {
  return Plain("bytes").Logical("org.apache.kafka.connect.data.Decimal").With("parameters", parameters);
}

Type Geometry() {
  const Type extensions{fmt::format(R"("type":"map","keys":{0},"values":{0})", String().Schema(kRequired))};
  return Struct({Plain("bytes").Field("wkb", kRequired), Int32().Field("srid", kOptional),
                 extensions.Field("extensions", kOptional)})
      .Named("io.debezium.data.geometry.Geometry")
      .With("version", "2")
      .With("doc", R"("Geometry")");
}

Type Point() {
  return Struct({Plain("double").Field("x", kRequired), Plain("double").Field("y", kRequired),
                 Plain("bytes").Field("wkb", kOptional), Int32().Field("srid", kOptional)})
      .Logical("io.debezium.data.geometry.Point")
      .With("doc", R"json("Geometry (POINT)")json");
}

Type TypeOf(const Column& column, const ValueStyle& style) {
  const auto [form, quoted] = NotationOf(column, style);
  if (quoted) return String();
  using enum ValueType;
  switch (column.type) {
    case kInt8:
      return form == Form::kTinyBoolean ? Boolean() : Plain("int8");
    case kUInt8:
    case kInt16:
      return Plain("int16");
    case kUInt16:
    case kInt32:
      return Int32();
    case kUInt32:
      return TypeName(column) == "mediumint" ? Int32() : Int64();
    case kInt64:
    case kUInt64:
      return form == Form::kUnsignedBytes ? Decimal(R"({"scale":"0"})") : Int64();
    case kFloat:
      return Plain("float");
    case kDouble:
      return Plain("double");
    case kDecimal:
      if (form == Form::kDecimalAsDouble) return Plain("double");
      return Decimal(fmt::format(R"({{"scale":"{}","connect.decimal.precision":"{}"}})",
                                 column.scale.value_or(0), column.precision));
    case kBit:
      if (form == Form::kBoolean) return Boolean();
      return Plain("bytes")
          .Logical("io.debezium.data.Bits")
          .With("parameters", fmt::format(R"({{"length":"{}"}})", column.precision));
    case kYear:
      return Int32().Logical("io.debezium.time.Year");
    case kDate:
      return form == Form::kDate ? String() : Int32().Logical("io.debezium.time.Date");
    case kTime:
      return form == Form::kTime ? String() : Int64().Logical("io.debezium.time.MicroTime");
    case kDateTime:
      if (form == Form::kDateTime) return String();
      return Int64().Logical(form == Form::kEpochMillis ? "io.debezium.time.Timestamp"
                                                        : "io.debezium.time.MicroTimestamp");
    case kTimestamp:
      return form == Form::kIsoTimestamp ? String().Logical("io.debezium.time.ZonedTimestamp") : String();
    case kEnum:
      return Labelled("io.debezium.data.Enum", column.labels);
    case kSet:
      return Labelled("io.debezium.data.EnumSet", column.labels);
    case kText:
      return TypeName(column) == "uuid" ? String().Logical("io.debezium.data.Uuid") : String();
    case kJson:
      return String().Logical("io.debezium.data.Json");
    case kBytes:
    case kGeometry:
      if (form == Form::kPoint) return Point();
      return form == Form::kGeometry ? Geometry() : Plain("bytes");
    case kVector:
      return Array(Plain("float")).Logical("io.debezium.data.FloatVector");
  }
  std::unreachable();
}

std::string ColumnField(const Column& column, const ValueStyle& style) {
  return TypeOf(column, style).Field(column.name, column.nullable);
}

std::string SourceField() {
  const Type snapshot =
      Labelled("io.debezium.data.Enum", {"true", "first", "first_in_data_collection",
                                         "last_in_data_collection", "last", "false", "incremental"})
          .With("default", R"("false")");
  return Struct({String().Field("version", kRequired), String().Field("connector", kRequired),
                 String().Field("name", kRequired), Int64().Field("ts_ms", kRequired),
                 snapshot.Field("snapshot", kOptional), String().Field("db", kRequired),
                 String().Field("sequence", kOptional), Int64().Field("ts_us", kOptional),
                 Int64().Field("ts_ns", kOptional), String().Field("table", kOptional),
                 Int64().Field("server_id", kRequired), String().Field("gtid", kOptional),
                 String().Field("file", kRequired), Int64().Field("pos", kRequired),
                 Int32().Field("row", kRequired), Int64().Field("thread", kOptional),
                 String().Field("query", kOptional)})
      .Logical("io.debezium.connector.mysql.Source")
      .Field("source", kRequired);
}

}  // namespace

std::string KeySchema(const TableSchema& table, std::span<const std::size_t> columns, std::string_view prefix,
                      const ValueStyle& style) {
  std::vector<std::string> fields;
  for (const std::size_t column : columns) fields.push_back(ColumnField(table.columns[column], style));
  return Struct(fields).Named(fmt::format("{}.{}.Key", prefix, table.name)).Schema(kRequired);
}

std::string EnvelopeSchema(const TableSchema& table, std::string_view prefix, const ValueStyle& style) {
  std::vector<std::string> fields;
  fields.reserve(table.columns.size());
  for (const Column& column : table.columns) fields.push_back(ColumnField(column, style));
  const Type row = Struct(fields).Named(fmt::format("{}.{}.Value", prefix, table.name));
  const Type transaction = Struct({String().Field("id", kRequired), Int64().Field("total_order", kRequired),
                                   Int64().Field("data_collection_order", kRequired)})
                               .Logical("event.block");
  return Struct({row.Field("before", kOptional), row.Field("after", kOptional), SourceField(),
                 transaction.Field("transaction", kOptional), String().Field("op", kRequired),
                 Int64().Field("ts_ms", kOptional), Int64().Field("ts_us", kOptional),
                 Int64().Field("ts_ns", kOptional)})
      .Named(fmt::format("{}.{}.Envelope", prefix, table.name))
      .With("version", "2")
      .Schema(kRequired);
}

std::string SchemaChangeSchema() {
  const Type column =
      Struct({String().Field("name", kRequired), Int32().Field("jdbcType", kRequired),
              Int32().Field("nativeType", kOptional), String().Field("typeName", kRequired),
              String().Field("typeExpression", kOptional), String().Field("charsetName", kOptional),
              Int32().Field("length", kOptional), Int32().Field("scale", kOptional),
              Int32().Field("position", kRequired), Boolean().Field("optional", kOptional),
              Boolean().Field("autoIncremented", kOptional), Boolean().Field("generated", kOptional),
              String().Field("comment", kOptional), String().Field("defaultValueExpression", kOptional),
              Array(String()).Field("enumValues", kOptional)})
          .Logical("io.debezium.connector.schema.Column");
  const Type table = Struct({String().Field("defaultCharsetName", kOptional),
                             Array(String()).Field("primaryKeyColumnNames", kOptional),
                             Array(column).Field("columns", kRequired), String().Field("comment", kOptional)})
                         .Logical("io.debezium.connector.schema.Table");
  const Type change = Struct({String().Field("type", kRequired), String().Field("id", kRequired),
                              table.Field("table", kOptional)})
                          .Logical("io.debezium.connector.schema.Change");
  return Struct({SourceField(), Int64().Field("ts_ms", kRequired), String().Field("databaseName", kOptional),
                 String().Field("schemaName", kOptional), String().Field("ddl", kOptional),
                 Array(change).Field("tableChanges", kRequired)})
      .Logical("io.debezium.connector.mysql.SchemaChangeValue")
      .Schema(kRequired);
}

}  // namespace levada::connect
