#include <fmt/format.h>

#include <utility>

#include "formats/envelope.h"
#include "formats/formats.h"
#include "formats/record_parts.h"
#include "formats/value_writer.h"

namespace levada {
namespace {

/// What the two shapes of Flink CDC's Kafka sink share. They tell only of rows, and a copied row is an
/// insert.
class FlinkEnvelope : public Envelope {
 public:
  [[nodiscard]] Traits traits() const override { return {.keys_every_row = true, .keys_name_tables = true}; }

  [[nodiscard]] Layout Key(const TableSchema& schema, Op op,
                           const std::vector<std::size_t>& columns) const override {
    Layout layout = Layout::Of(R"({"TableId":)", QuoteJson(format_as(schema.name)));
    for (const std::size_t column : columns) {
      layout.Add(",", QuoteJson(schema.columns[column].name), ":", parts::RowValue(op, column));
    }
    layout.Add("}");
    return layout;
  }
};

class FlinkDebeziumEnvelope final : public FlinkEnvelope {
 public:
  Result<Layout> Change(const TableSchema& schema, Op op) const override {
    constexpr std::string_view kLetters = "ccud";
    return Layout::Of(
        R"({"before":)", parts::HasBefore(op) ? Layout::Of(parts::Before()) : Layout::Of("null"),
        R"(,"after":)", parts::HasAfter(op) ? Layout::Of(parts::After(op)) : Layout::Of("null"),
        fmt::format(R"(,"op":"{}","source":{{"db":{},"table":{}}}}})", kLetters[std::to_underlying(op)],
                    QuoteJson(schema.name.database), QuoteJson(schema.name.table)));
  }
};

class FlinkCanalEnvelope final : public FlinkEnvelope {
 public:
  Result<Layout> Change(const TableSchema& schema, Op op) const override {
    const bool is_update = op == Op::kUpdate;
    const std::string_view type = is_update ? "UPDATE" : (op == Op::kDelete ? "DELETE" : "INSERT");
    return Layout::Of(R"({"old":)", is_update ? Layout::Of("[", parts::Before(), "]") : Layout::Of("null"),
                      R"(,"data":[)", parts::Row(op),
                      fmt::format(R"(],"type":"{}","database":{},"table":{},"pkNames":{}}})", type,
                                  QuoteJson(schema.name.database), QuoteJson(schema.name.table),
                                  parts::Names(schema, schema.key)));
  }
};

}  // namespace

std::unique_ptr<Encoder> MakeFlinkDebeziumEncoder(const FormatSettings& settings) {
  return MakeEnvelopeEncoder(std::make_unique<FlinkDebeziumEnvelope>(), settings);
}

std::unique_ptr<Encoder> MakeFlinkCanalEncoder(const FormatSettings& settings) {
  return MakeEnvelopeEncoder(std::make_unique<FlinkCanalEnvelope>(), settings);
}

}  // namespace levada
