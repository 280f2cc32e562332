#include "formats/json_encoder.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "formats/plan_cache.h"
#include "formats/row_writer.h"

namespace levada {
namespace {

/// A line up to its before image.
std::string LineStart(const TableName& name) {
  return R"({"db":)" + QuoteJson(name.database) + R"(,"tableName":)" + QuoteJson(name.table) +
         R"(,"before":)";
}

/// A line from the end of its after image.
std::string_view LineEnd(Op op) {
  switch (op) {
    case Op::kRead:
      return ",\"op\":\"READ\"}\n";
    case Op::kCreate:
      return ",\"op\":\"CREATE\"}\n";
    case Op::kUpdate:
      return ",\"op\":\"UPDATE\"}\n";
    case Op::kDelete:
      return ",\"op\":\"DELETE\"}\n";
    case Op::kCascadeDelete:
      return ",\"op\":\"CASCADE_DELETE\"}\n";
    case Op::kCascadeUpdate:
      return ",\"op\":\"CASCADE_UPDATE\"}\n";
    case Op::kCascadeSetNull:
      return ",\"op\":\"CASCADE_SET_NULL\"}\n";
  }
  std::unreachable();
}

struct TablePlan {
  TablePlan(const TableSchema& schema, const TimeZone& zone)
      : line_start(LineStart(schema.name)), row(schema, zone) {}

  Snippet line_start;
  RowPlan row;
};

/// Writes the changes to one table of a batch.
class TableWriter {
 public:
  TableWriter(const TablePlan& plan, const TableRows& rows)
      : line_start_(&plan.line_start), row_(plan.row, rows), images_(rows.size()) {}

  void WriteRun(const RowRun& run, ByteBuffer& out) const {
    LEVADA_CHECK(run.first_image + (std::size_t{run.changes} * ImagesPerChange(run.op)) <= images_);
    const bool has_before = run.op != Op::kRead && run.op != Op::kCreate;
    const bool has_after = !has_before || ImagesPerChange(run.op) == 2;
    const std::string_view line_end = LineEnd(run.op);

    char* at = out.Reserve(0);
    std::size_t image = run.first_image;
    for (std::uint32_t change = 0; change < run.changes; ++change) {
      at = line_start_->Write(out, at);
      at = has_before ? row_.WriteImage(out, at, image++) : WriteText(out, at, "{}");
      at = WriteText(out, at, R"(,"after":)");
      if (has_after) {
        at = row_.WriteImage(out, at, image++);
      } else {
        at = run.op == Op::kCascadeSetNull ? row_.WriteNulls(out, at) : WriteText(out, at, "{}");
      }
      at = WriteText(out, at, line_end);
    }
    out.EndAt(at);
  }

 private:
  const Snippet* line_start_;
  RowWriter row_;
  std::size_t images_;
};

class JsonEncoder final : public Encoder {
 public:
  explicit JsonEncoder(TimeZone zone) : zone_(std::move(zone)) {}

  Result<void> Encode(const ChangeBatch& batch, ByteBuffer& out) const override {
    std::vector<std::optional<TableWriter>> writers(batch.tables.size());
    for (const Entry& entry : batch.entries) {
      if (const auto* run = std::get_if<RowRun>(&entry)) {
        LEVADA_CHECK(run->table < batch.tables.size());
        const TableRows& rows = batch.tables[run->table];
        std::optional<TableWriter>& writer = writers[run->table];
        if (!writer) writer.emplace(plans_.Get(rows.schema, zone_), rows);
        writer->WriteRun(*run, out);
      } else if (const auto* truncate = std::get_if<Truncate>(&entry)) {
        out.Append(LineStart(truncate->table));
        out.Append("{},\"after\":{},\"op\":\"TRUNCATE\"}\n");
      }
    }
    return {};
  }

 private:
  TimeZone zone_;
  mutable PlanCache<TablePlan> plans_;
};

}  // namespace

std::unique_ptr<Encoder> MakeJsonEncoder(TimeZone zone) {
  return std::make_unique<JsonEncoder>(std::move(zone));
}

}  // namespace levada
