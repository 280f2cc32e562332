#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "formats/connect_schema.h"
#include "formats/envelope.h"
#include "formats/formats.h"
#include "formats/record_parts.h"
#include "formats/sql_facts.h"
#include "formats/value_writer.h"

namespace levada {
namespace {

using namespace std::chrono_literals;

Fact GtidOrNull() {
  return [gtid = parts::Gtid()](ByteBuffer& out, char* at, const Event& event) {
    const auto& transaction = event.origin.transaction;
    if (!transaction || transaction->gtid.empty()) return WriteText(out, at, "null");
    return WriteText(out, gtid(out, WriteText(out, at, "\""), event), "\"");
  };
}

std::string NumberOrNull(std::optional<int> number) { return number ? std::to_string(*number) : "null"; }

/// A column in a schema event.
std::string Describe(const Column& column, std::size_t position) {
  std::string type(TypeName(column));
  std::ranges::transform(type, type.begin(), [](unsigned char c) { return std::toupper(c); });
  if (IsUnsigned(column.type)) type += " UNSIGNED";

  std::optional<int> length = column.precision > 0 ? column.precision : DeclaredLength(column);
  std::optional<int> scale = column.scale;
  if (column.type >= ValueType::kTime && column.type <= ValueType::kTimestamp) {
    // The digits of a time's fraction count as its length.
    if (scale > 0) length = scale;
    scale.reset();
  }
  std::vector<std::string> labels;
  labels.reserve(column.labels.size());
  for (const std::string& label : column.labels) labels.push_back(QuoteJson("'" + label + "'"));

  return fmt::format(
      R"({{"name":{0},"jdbcType":{1},"nativeType":null,"typeName":{2},"typeExpression":{2},"charsetName":null,)"
      R"("length":{3},"scale":{4},"position":{5},"optional":{6},"autoIncremented":null,"generated":null,)"
      R"("comment":null,"defaultValueExpression":null,"enumValues":{7}}})",
      QuoteJson(column.name), std::to_underlying(JdbcTypeOf(column)), QuoteJson(type), NumberOrNull(length),
      NumberOrNull(scale), position, column.nullable,
      labels.empty() ? "null" : fmt::format("[{}]", fmt::join(labels, ",")));
}

std::string Describe(const TableSchema& table) {
  std::vector<std::string> columns;
  columns.reserve(table.columns.size());
  for (const Column& column : table.columns) columns.push_back(Describe(column, columns.size() + 1));
  return fmt::format(
      R"({{"defaultCharsetName":null,"primaryKeyColumnNames":{},"columns":[{}],"comment":null}})",
      parts::Names(table, table.key), fmt::join(columns, ","));
}

std::string TableChanges(const SchemaChange& change) {
  const DdlKind kind = KindOf(change);
  if (kind == DdlKind::kCreateIndex || kind == DdlKind::kDropIndex) return "[]";
  const std::string_view type = kind == DdlKind::kCreate ? "CREATE" : (change.dropped ? "DROP" : "ALTER");
  const std::string id = fmt::format(R"("{}"."{}")", change.table.database, change.table.table);
  return fmt::format(R"([{{"type":"{}","id":{},"table":{}}}])", type, QuoteJson(id),
                     change.after ? Describe(*change.after) : "null");
}

class DebeziumEnvelope final : public Envelope {
 public:
  explicit DebeziumEnvelope(FormatSettings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] Traits traits() const override {
    // `source` and the times; and with a schema, theirs and two of each column.
    const bool with_schema = settings_.with_schema;
    return {.tombstones = true,
            .key_headers = true,
            .keys_name_tables = with_schema,
            .bytes_per_change = with_schema ? 2800U : 400U,
            .bytes_per_column = with_schema ? 200U : 0U};
  }

  Result<Layout> Change(const TableSchema& schema, Op op) const override {
    constexpr std::string_view kLetters = "rcud";
    return ChangeOf(schema, parts::HasBefore(op) ? Layout::Of(parts::Before()) : Layout::Of("null"),
                    parts::HasAfter(op) ? Layout::Of(parts::After(op)) : Layout::Of("null"),
                    Source(schema.name, op), kLetters.substr(std::to_underlying(op), 1));
  }

  [[nodiscard]] Layout Key(const TableSchema& schema, Op op,
                           const std::vector<std::size_t>& columns) const override {
    return Wrap(Envelope::Key(schema, op, columns),
                [&] { return connect::KeySchema(schema, columns, settings_.server_name, settings_.style); });
  }

  [[nodiscard]] std::optional<Layout> Truncation(const TableName& table) const override {
    return ChangeOf({.name = table}, Layout::Of("null"), Layout::Of("null"), Source(table, std::nullopt),
                    "t");
  }

  [[nodiscard]] std::optional<Layout> SchemaEvent(const SchemaChange& change) const override {
    return Wrap(Layout::Of(R"({"source":)", Source(change.table, std::nullopt),  //
                           R"(,"ts_ms":)", parts::Since1970(parts::Now, 1ms),    //
                           R"(,"databaseName":)", QuoteJson(change.table.database),
                           R"(,"schemaName":null,"ddl":)", QuoteJson(change.statement),  //
                           R"(,"tableChanges":)", TableChanges(change), "}"),
                connect::SchemaChangeSchema);
  }

 private:
  template <typename MakeSchema>
  [[nodiscard]] Layout Wrap(const Layout& payload, const MakeSchema& schema) const {
    return settings_.with_schema ? Layout::Of(R"({"schema":)", schema(), R"(,"payload":)", payload, "}")
                                 : payload;
  }

  [[nodiscard]] Layout ChangeOf(const TableSchema& schema, const Layout& before, const Layout& after,
                                const Layout& source, std::string_view letter) const {
    return Wrap(Layout::Of(R"({"before":)", before, R"(,"after":)", after, R"(,"source":)", source,
                           R"(,"transaction":null,"op":")", letter,             //
                           R"(","ts_ms":)", parts::Since1970(parts::Now, 1ms),  //
                           R"(,"ts_us":)", parts::Since1970(parts::Now, 1us),   //
                           R"(,"ts_ns":)", parts::Since1970(parts::Now, 1ns), "}"),
                [&] { return connect::EnvelopeSchema(schema, settings_.server_name, settings_.style); });
  }

  /// `op` is nothing for a statement.
  [[nodiscard]] Layout Source(const TableName& table, std::optional<Op> op) const {
    const bool is_logged_row = op && op != Op::kRead;
    return Layout::Of(R"({"version":"levada","connector":"mysql","name":)", QuoteJson(settings_.server_name),
                      R"(,"ts_ms":)", parts::Since1970(parts::CommitTime, 1ms),                  //
                      R"(,"snapshot":)", op == Op::kRead ? R"("true")" : R"("false")",           //
                      R"(,"db":)", QuoteJson(table.database),                                    //
                      R"(,"sequence":null,"ts_us":)", parts::Since1970(parts::CommitTime, 1us),  //
                      R"(,"ts_ns":)", parts::Since1970(parts::CommitTime, 1ns),                  //
                      R"(,"table":)", QuoteJson(table.table),                                    //
                      R"(,"server_id":)", parts::ServerId(),                                     //
                      R"(,"gtid":)", GtidOrNull(),                                               //
                      R"(,"file":")", parts::File(),                                             //
                      R"(","pos":)", parts::Offset(),                                            //
                      R"(,"row":)", is_logged_row ? Layout::Of(parts::RowIndex()) : Layout::Of("0"),
                      R"(,"thread":)", is_logged_row ? Layout::Of(parts::ThreadId()) : Layout::Of("null"),
                      R"(,"query":null})");
  }

  const FormatSettings settings_;
};

}  // namespace

std::unique_ptr<Encoder> MakeDebeziumEncoder(const FormatSettings& settings) {
  return MakeEnvelopeEncoder(std::make_unique<DebeziumEnvelope>(settings), settings);
}

}  // namespace levada
