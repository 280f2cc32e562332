#include <fmt/ranges.h>

#include <array>
#include <utility>

#include "base/strings.h"
#include "formats/envelope.h"
#include "formats/formats.h"
#include "formats/record_parts.h"
#include "formats/sql_facts.h"
#include "formats/value_writer.h"

namespace levada {
namespace {

using namespace std::chrono_literals;

/// The members that every object of Maxwell's has.
std::string Naming(const TableName& name) {
  return fmt::format(R"("database":{},"table":{})", QuoteJson(name.database), QuoteJson(name.table));
}

Fact XidIfAny() {
  return [id = parts::TransactionId()](ByteBuffer& out, char* at, const Event& event) {
    const bool has_xid = event.origin.transaction && event.origin.transaction->id != 0;
    return has_xid ? id(out, WriteText(out, at, R"(,"xid":)"), event) : at;
  };
}

Hole CommitIfLast(Op op) {
  return [op](ByteBuffer& out, char* at, const Record& record) {
    const bool is_first_half = op == Op::kDelete && record.run.op == Op::kUpdate;
    const bool is_last = record.run.ends_transaction && record.change + 1 == record.run.changes;
    return is_last && !is_first_half ? WriteText(out, at, R"(,"commit":true)") : at;
  };
}

std::string MaxwellDefinition(const Column& column) {
  std::string details;
  if (column.type <= ValueType::kUInt64) {
    details = fmt::format(R"(,"signed":{})", !IsUnsigned(column.type));
  } else if (column.type >= ValueType::kTime && column.type <= ValueType::kTimestamp) {
    details = fmt::format(R"(,"column-length":{})", column.scale.value_or(0));
  } else if (!column.labels.empty()) {
    std::vector<std::string> labels;
    labels.reserve(column.labels.size());
    for (const std::string& label : column.labels) labels.push_back(QuoteJson(label));
    details = fmt::format(R"(,"enum-values":[{}])", fmt::join(labels, ","));
  }
  return fmt::format(R"({{"type":{},"name":{}{}}})", QuoteJson(TypeName(column)), QuoteJson(column.name),
                     details);
}

std::string MaxwellDefinition(const TableSchema& table) {
  std::vector<std::string> columns;
  columns.reserve(table.columns.size());
  for (const Column& column : table.columns) columns.push_back(MaxwellDefinition(column));
  return fmt::format(R"({{{},"columns":[{}],"primary-key":{}}})", Naming(table.name), fmt::join(columns, ","),
                     parts::Names(table, table.key));
}

class MaxwellEnvelope final : public Envelope {
 public:
  explicit MaxwellEnvelope(Dialect dialect)
      : types_{dialect == Dialect::kFlinkSql ? "insert" : "bootstrap-insert", "insert", "update", "delete"} {}

  [[nodiscard]] Traits traits() const override { return {.keys_name_tables = true}; }

  Result<Layout> Change(const TableSchema& schema, Op op) const override {
    Layout layout = Layout::Of("{", Naming(schema.name), R"(,"type":")", types_.at(std::to_underlying(op)),
                               R"(","ts":)", parts::Since1970(parts::StatementTime, 1s), XidIfAny(),
                               CommitIfLast(op), R"(,"data":)", parts::Row(op));
    if (op == Op::kUpdate) layout.Add(R"(,"old":)", parts::ChangedBefore());
    layout.Add("}");
    return layout;
  }

  [[nodiscard]] Layout Key(const TableSchema& schema, Op op,
                           const std::vector<std::size_t>& columns) const override {
    Layout layout = Layout::Of("{", Naming(schema.name));
    for (const std::size_t column : columns) {
      layout.Add(",", QuoteJson("pk." + AsciiLower(schema.columns[column].name)), ":",
                 parts::RowValue(op, column));
    }
    layout.Add("}");
    return layout;
  }

  [[nodiscard]] std::optional<Layout> SchemaEvent(const SchemaChange& change) const override {
    const DdlKind kind = KindOf(change);
    const std::string_view verb = kind == DdlKind::kCreate ? "create" : (change.dropped ? "drop" : "alter");
    Layout layout = Layout::Of(R"({"type":"table-)", verb, "\",", Naming(change.table));
    if (change.before && verb == "alter") layout.Add(R"(,"old":)", MaxwellDefinition(*change.before));
    if (change.after) layout.Add(R"(,"def":)", MaxwellDefinition(*change.after));
    layout.Add(R"(,"ts":)", parts::Since1970(parts::StatementTime, 1ms), R"(,"sql":)",
               QuoteJson(change.statement), "}");
    return layout;
  }

 private:
  /// By Op. Flink fails on bootstrap-insert.
  const std::array<std::string_view, 4> types_;
};

}  // namespace

std::unique_ptr<Encoder> MakeMaxwellEncoder(const FormatSettings& settings) {
  return MakeEnvelopeEncoder(std::make_unique<MaxwellEnvelope>(settings.style.dialect), settings);
}

}  // namespace levada
