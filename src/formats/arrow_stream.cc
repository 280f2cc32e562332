#include "formats/arrow_stream.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <array>
#include <utility>

#include "formats/record_parts.h"
#include "formats/value_writer.h"
#include "model/rows_builder.h"

namespace levada {
namespace {

/// The columns that follow the table's own.
enum Extra : std::uint8_t { kOp, kFile, kOffset, kTime, kNotes };

const SchemaPtr& ExtraSchema() {
  static const SchemaPtr kSchema = TableSchema::Make(
      {}, {{.name = "__op",
            .type = ValueType::kEnum,
            .labels = {"READ", "CREATE", "UPDATE_BEFORE", "UPDATE_AFTER", "DELETE", "CASCADE_DELETE",
                       "CASCADE_UPDATE_BEFORE", "CASCADE_UPDATE_AFTER", "CASCADE_SET_NULL", "TRUNCATE"}},
           {.name = "__file"},
           {.name = "__offset", .type = ValueType::kUInt64},
           {.name = "__time", .type = ValueType::kTimestamp},
           {.name = "__notes", .type = ValueType::kJson}});
  return kSchema;
}

/// By Op, the ordinal in `__op` of its first image.
constexpr auto kOrdinals = std::to_array<std::uint16_t>({1, 2, 3, 5, 6, 7, 9});
constexpr std::uint16_t kTruncateOrdinal = 10;

/// Starts an image of the extra columns, and sets all but its notes.
std::size_t AddImage(RowsBuilder& builder, std::uint16_t ordinal, const Origin& origin) {
  const std::size_t image = builder.AddImage();
  const std::span<ColumnBuilder> columns = builder.columns();
  columns[kOp].Set(image, ordinal);
  if (origin.log) columns[kFile].bytes().Append(*origin.log);
  columns[kFile].EndValue(image);
  columns[kOffset].Set(image, origin.offset);
  columns[kTime].Set(image, origin.time.time_since_epoch().count());
  return image;
}

/// A JSON object that says which of an image's nulls are not NULL; empty if all are.
std::string NotesOf(const TableRows& rows, std::size_t image) {
  static const TimeZone kUtc;
  std::string notes;
  for (std::size_t i = 0; i < rows.notes.size(); ++i) {
    const Note note = rows.notes[i] ? (*rows.notes[i])[image] : Note();
    if (note.is_null()) continue;
    const Column& column = rows.schema->columns[i];
    notes += (notes.empty() ? "{" : ",") + QuoteJson(column.name) + ":";
    if (note.is_absent()) {
      notes += R"("absent")";
    } else {
      const ValueWriter writer(column, kUtc);
      ByteBuffer date;
      date.EndAt(writer.WriteNote(date.Reserve(writer.room()), note));
      notes += date.view();
    }
  }
  return notes.empty() ? notes : notes + "}";
}

TableRows ExtraColumns(const TableRows& rows, std::span<const ImageRun> runs, std::size_t images) {
  RowsBuilder builder(ExtraSchema(), images);
  ColumnBuilder& notes = builder.columns()[kNotes];
  for (const ImageRun& run : runs) {
    const std::uint16_t first = kOrdinals[std::to_underlying(run.op)];
    const std::uint32_t alternates = ImagesPerChange(run.op) - 1;
    for (std::uint32_t i = 0; i < run.images; ++i) {
      const std::size_t image =
          AddImage(builder, static_cast<std::uint16_t>(first + (i & alternates)), *run.origin);
      if (const std::string text = rows.notes.empty() ? "" : NotesOf(rows, run.first_image + i);
          text.empty()) {
        notes.SetNull(image);
      } else {
        notes.SetBytes(image, text);
      }
    }
  }
  return std::move(builder).Finish();
}

/// Some images of one column. The bytes under a null are whatever the memory held before, which must not
/// leave the process, so a column that has any is copied with zeros there.
std::shared_ptr<arrow::ArrayData> SliceColumn(const TableRows& rows, std::size_t column, std::size_t first,
                                              std::size_t count) {
  std::shared_ptr<arrow::ArrayData> slice = rows.images->column_data()[column]->Slice(
      static_cast<std::int64_t>(first), static_cast<std::int64_t>(count));
  const std::size_t width = FixedWidth(rows.schema->columns[column]);
  if (width == 0 || slice->GetNullCount() == 0) return slice;

  const ColumnView view = ColumnView::Of(rows, column);
  std::string values(view.values + (first * width), count * width);
  std::vector<std::uint8_t> validity((count + 7) / 8);
  for (std::size_t i = 0; i < count; ++i) {
    if (view.HasValue(first + i)) {
      validity[i / 8] |= static_cast<std::uint8_t>(1U << (i % 8));
    } else {
      std::memset(values.data() + (i * width), 0, width);
    }
  }
  slice->buffers = {arrow::Buffer::FromVector(std::move(validity)),
                    arrow::Buffer::FromString(std::move(values))};
  slice->offset = 0;
  return slice;
}

class BufferStream final : public arrow::io::OutputStream {
 public:
  explicit BufferStream(ByteBuffer& out) : out_(out), start_(out.size()) {}

  using arrow::io::OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override {
    out_.Append({static_cast<const char*>(data), static_cast<std::size_t>(size)});
    return arrow::Status::OK();
  }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override {
    return static_cast<std::int64_t>(out_.size() - start_);
  }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

 private:
  ByteBuffer& out_;
  std::size_t start_;
};

/// Writes one stream. Its arrays are valid and its bytes go to memory, so a failure is a bug.
class StreamWriter {
 public:
  StreamWriter(const TableSchema& table, ByteBuffer& out) : stream_(out) {
    arrow::FieldVector fields = table.arrow_schema->fields();
    fields.append_range(ExtraSchema()->arrow_schema->fields());
    schema_ = arrow::schema(
        std::move(fields),
        arrow::key_value_metadata({"database", "table", "key"},
                                  {table.name.database, table.name.table, parts::Names(table, table.key)}));
    writer_ = arrow::ipc::MakeStreamWriter(&stream_, schema_).ValueOrDie();
  }

  void Write(arrow::ArrayDataVector columns, const TableRows& extra) {
    columns.append_range(extra.images->column_data());
    const auto batch = arrow::RecordBatch::Make(schema_, extra.images->num_rows(), std::move(columns));
    LEVADA_CHECK(writer_->WriteRecordBatch(*batch).ok());
  }

  void Close() { LEVADA_CHECK(writer_->Close().ok()); }

 private:
  BufferStream stream_;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

}  // namespace

void WriteArrowStream(const TableRows& rows, std::span<const ImageRun> runs, ByteBuffer& out) {
  StreamWriter writer(*rows.schema, out);
  // A record batch for each stretch of images that lie side by side, which as a rule is all of them.
  while (!runs.empty()) {
    const std::size_t first = runs.front().first_image;
    std::size_t images = 0;
    std::size_t taken = 0;
    while (taken < runs.size() && runs[taken].first_image == first + images) images += runs[taken++].images;
    LEVADA_CHECK(first + images <= rows.size());

    arrow::ArrayDataVector columns;
    for (std::size_t i = 0; i < rows.schema->columns.size(); ++i) {
      columns.push_back(SliceColumn(rows, i, first, images));
    }
    writer.Write(std::move(columns), ExtraColumns(rows, runs.first(taken), images));
    runs = runs.subspan(taken);
  }
  writer.Close();
}

void WriteArrowTruncation(const TableName& table, const Origin& origin, ByteBuffer& out) {
  RowsBuilder builder(ExtraSchema(), 1);
  builder.columns()[kNotes].SetNull(AddImage(builder, kTruncateOrdinal, origin));
  StreamWriter writer(*TableSchema::Make(table, {}), out);
  writer.Write({}, std::move(builder).Finish());
  writer.Close();
}

}  // namespace levada
