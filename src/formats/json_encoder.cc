#include "formats/json_encoder.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "formats/plan_cache.h"
#include "formats/row_key.h"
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

std::string TruncateRecord(const Truncate& truncate) {
  return LineStart(truncate.table) + R"({},"after":{},"op":"TRUNCATE"})";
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
    char* at = out.Reserve(0);
    for (std::uint32_t change = 0; change < run.changes; ++change) {
      at = WriteLine(out, at, run.op, run.first_image + (change * ImagesPerChange(run.op)));
    }
    out.EndAt(at);
  }

  void WriteMessages(const RowRun& run, std::uint32_t entry, std::span<const std::size_t> key,
                     bool tombstones, Messages& out) const {
    LEVADA_CHECK(run.first_image + (std::size_t{run.changes} * ImagesPerChange(run.op)) <= images_);
    ByteBuffer& bytes = out.bytes;
    const auto add = [&](Op op, std::uint32_t image, std::uint32_t key_image, std::uint32_t fallback) {
      Messages::Message message{.entry = entry, .image = key_image};
      if (!key.empty()) {
        const std::size_t start = bytes.size();
        bytes.EndAt(row_.WriteColumns(bytes, bytes.Reserve(0), key, key_image, fallback));
        message.key = {start, bytes.size() - start};
      }
      const std::size_t start = bytes.size();
      bytes.EndAt(WriteLine(bytes, bytes.Reserve(0), op, image) - 1);
      message.value = {start, bytes.size() - start};
      out.messages.push_back(message);
      if (op == Op::kDelete && tombstones && message.key) out.messages.emplace_back(message).value.reset();
    };
    for (std::uint32_t change = 0; change < run.changes; ++change) {
      const std::uint32_t image = run.first_image + (change * ImagesPerChange(run.op));
      const auto changed = [&](std::size_t column) { return row_.Changed(column, image, image + 1); };
      if (run.op == Op::kUpdate && std::ranges::any_of(key, changed)) {
        add(Op::kDelete, image, image, image);
        add(Op::kCreate, image + 1, image + 1, image);
      } else {
        add(run.op, image, image, image);
      }
    }
  }

 private:
  char* WriteLine(ByteBuffer& out, char* at, Op op, std::size_t image) const {
    const bool has_before = op != Op::kRead && op != Op::kCreate;
    at = line_start_->Write(out, at);
    at = has_before ? row_.WriteImage(out, at, image++) : WriteText(out, at, "{}");
    at = WriteText(out, at, R"(,"after":)");
    if (!has_before || ImagesPerChange(op) == 2) {
      at = row_.WriteImage(out, at, image);
    } else {
      at = op == Op::kCascadeSetNull ? row_.WriteNulls(out, at) : WriteText(out, at, "{}");
    }
    return WriteText(out, at, LineEnd(op));
  }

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
        out.Append(TruncateRecord(*truncate) + "\n");
      }
    }
    return {};
  }

  Result<void> EncodeMessages(const ChangeBatch& batch, const MessageOptions& options,
                              Messages& out) const override {
    std::vector<std::optional<TableWriter>> writers(batch.tables.size());
    std::vector<std::vector<std::size_t>> keys(batch.tables.size());
    for (std::uint32_t entry = 0; entry < batch.entries.size(); ++entry) {
      if (const auto* run = std::get_if<RowRun>(&batch.entries[entry])) {
        LEVADA_CHECK(run->table < batch.tables.size());
        const TableRows& rows = batch.tables[run->table];
        std::optional<TableWriter>& writer = writers[run->table];
        if (!writer) {
          writer.emplace(plans_.Get(rows.schema, zone_), rows);
          if (run->op < Op::kCascadeDelete)
            keys[run->table] = LEVADA_TRY(KeyColumns(*rows.schema, options.key));
        }
        writer->WriteMessages(*run, entry, keys[run->table], options.tombstones, out);
      } else if (const auto* truncate = std::get_if<Truncate>(&batch.entries[entry])) {
        const std::string record = TruncateRecord(*truncate);
        out.messages.push_back({.entry = entry, .value = Messages::Slice{out.bytes.size(), record.size()}});
        out.bytes.Append(record);
      }
    }
    return {};
  }

  [[nodiscard]] bool uses_tombstones() const override { return false; }
  [[nodiscard]] bool says_cascades() const override { return true; }

 private:
  TimeZone zone_;
  mutable PlanCache<TablePlan> plans_;
};

}  // namespace

std::unique_ptr<Encoder> MakeJsonEncoder(TimeZone zone) {
  return std::make_unique<JsonEncoder>(std::move(zone));
}

}  // namespace levada
