#include "transforms/arrow_exchange.h"

#include <arrow/array/array_primitive.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/compute/cast.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "model/column_view.h"
#include "transforms/columns.h"

namespace levada::transforms {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

constexpr std::array kProtocolColumns{kRowColumn, kOpColumn, kImageColumn, kEventTimeColumn};
constexpr std::string_view kMessageStart = "\xFF\xFF\xFF\xFF";

Error NotArrow() {
  return Fail(ErrorKind::kFailed, "the program wrote something that is not a valid Arrow IPC stream")
      .Hint("its standard output is for the answers alone; print messages to standard error");
}

/// For Arrow calls that can fail only for want of memory.
template <typename T>
Result<T> FromArrow(arrow::Result<T> result) {
  if (result.ok()) return std::move(result).ValueUnsafe();
  return Fail(ErrorKind::kFailed, "{}", result.status().message());
}

TableRows ProtocolRows(std::span<const LiveImage> images) {
  static const SchemaPtr kSchema =
      TableSchema::Make({}, {NewColumn(std::string(kRowColumn), ValueType::kInt64),
                             NewColumn(std::string(kOpColumn), ValueType::kText),
                             NewColumn(std::string(kImageColumn), ValueType::kText),
                             NewColumn(std::string(kEventTimeColumn), ValueType::kTimestamp)});
  RowsBuilder builder(kSchema, images.size());
  const std::span<ColumnBuilder> columns = builder.columns();
  for (const LiveImage& image : images) {
    const std::size_t row = builder.AddImage();
    columns[0].Set<std::int64_t>(row, static_cast<std::int64_t>(row));
    columns[1].SetBytes(row, image.op());
    columns[2].SetBytes(row, image.side());
    columns[3].Set<std::int64_t>(row, image.run->origin.time.time_since_epoch().count());
  }
  return std::move(builder).Finish();
}

arrow::Result<std::shared_ptr<arrow::Buffer>> WriteRequest(const TableRows& rows, const TableRows& protocol) {
  const TableName& name = rows.schema->name;
  BatchPtr batch = rows.images->ReplaceSchemaMetadata(
      arrow::key_value_metadata({"database", "table"}, {name.database, name.table}));
  for (int i = 0; i < protocol.images->num_columns(); ++i) {
    ARROW_ASSIGN_OR_RAISE(batch, batch->AddColumn(batch->num_columns(), protocol.images->schema()->field(i),
                                                  protocol.images->column(i)));
  }
  ARROW_ASSIGN_OR_RAISE(const auto stream, arrow::io::BufferOutputStream::Create());
  ARROW_RETURN_NOT_OK(
      arrow::ipc::WriteRecordBatchStream({batch}, arrow::ipc::IpcWriteOptions::Defaults(), stream.get()));
  return stream->Finish();
}

/// For a decoder that only finds where a stream ends.
class IgnoreMessages final : public arrow::ipc::MessageDecoderListener {
 public:
  arrow::Status OnMessageDecoded(std::unique_ptr<arrow::ipc::Message> /*message*/) override { return {}; }
};

/// The bytes of one stream, and none of what follows it.
Result<std::shared_ptr<arrow::Buffer>> ReceiveStream(Program& program) {
  // Memory is taken as the bytes come, and not on the word of a length that may be garbage.
  constexpr std::int64_t kMostAtOnce = 1 << 20;
  arrow::ipc::MessageDecoder decoder(std::make_shared<IgnoreMessages>());
  arrow::BufferVector parts;
  while (decoder.state() != arrow::ipc::MessageDecoder::EOS) {
    const std::int64_t size = std::min(decoder.next_required_size(), kMostAtOnce);
    if (size <= 0) return NotArrow();
    const std::shared_ptr<arrow::Buffer> part = LEVADA_TRY(FromArrow(arrow::AllocateBuffer(size)));
    LEVADA_TRY(program.Read(part->mutable_span_as<char>()));
    if ((parts.empty() && std::string_view(*part) != kMessageStart) || !decoder.Consume(part).ok())
      return NotArrow();
    parts.push_back(part);
  }
  return FromArrow(arrow::ConcatenateBuffers(parts));
}

arrow::Result<BatchPtr> DecodeStream(std::shared_ptr<arrow::Buffer> bytes) {
  arrow::ipc::IpcReadOptions options;
  options.use_threads = false;
  ARROW_ASSIGN_OR_RAISE(const auto reader,
                        arrow::ipc::RecordBatchStreamReader::Open(
                            std::make_shared<arrow::io::BufferReader>(std::move(bytes)), options));
  ARROW_ASSIGN_OR_RAISE(const arrow::RecordBatchVector batches, reader->ToRecordBatches());
  for (const BatchPtr& batch : batches) ARROW_RETURN_NOT_OK(batch->ValidateFull());
  if (batches.size() == 1) return batches.front();
  return batches.empty() ? arrow::RecordBatch::MakeEmpty(reader->schema())
                         : arrow::ConcatenateRecordBatches(batches);
}

/// The column whose Arrow type `field` has, or can be cast to.
Result<Column> ColumnFor(const arrow::Field& field) {
  using enum ValueType;
  static const std::map<arrow::Type::type, ValueType> kPlainTypes{
      {arrow::Type::INT8, kInt8},          {arrow::Type::INT16, kInt16},
      {arrow::Type::INT32, kInt32},        {arrow::Type::INT64, kInt64},
      {arrow::Type::UINT8, kUInt8},        {arrow::Type::UINT16, kUInt16},
      {arrow::Type::UINT32, kUInt32},      {arrow::Type::UINT64, kUInt64},
      {arrow::Type::FLOAT, kFloat},        {arrow::Type::DOUBLE, kDouble},
      {arrow::Type::DATE32, kDate},        {arrow::Type::STRING, kText},
      {arrow::Type::LARGE_STRING, kText},  {arrow::Type::STRING_VIEW, kText},
      {arrow::Type::DICTIONARY, kText},    {arrow::Type::BINARY, kBytes},
      {arrow::Type::LARGE_BINARY, kBytes}, {arrow::Type::BINARY_VIEW, kBytes}};
  const arrow::DataType& type = *field.type();
  if (type.id() == arrow::Type::BOOL) return NewBooleanColumn(field.name());
  if (kPlainTypes.contains(type.id())) return NewColumn(field.name(), kPlainTypes.at(type.id()));
  if (const auto* decimal = dynamic_cast<const arrow::DecimalType*>(&type);
      decimal != nullptr && decimal->scale() >= 0 &&
      decimal->scale() <= std::min(decimal->precision(), arrow::Decimal128Type::kMaxPrecision)) {
    return NewColumn(field.name(), kDecimal, decimal->precision(), decimal->scale());
  }
  if (const auto* timestamp = dynamic_cast<const arrow::TimestampType*>(&type)) {
    return NewColumn(field.name(), timestamp->timezone().empty() ? kDateTime : kTimestamp, 0, 6);
  }
  if (type.id() == arrow::Type::DURATION) return NewColumn(field.name(), kTime, 0, 6);
  return Fail(ErrorKind::kFailed, "the program's column {} has the type {}", field.name(), type.ToString())
      .Hint("give it a number, text, bytes, date, timestamp or duration type, also when there are no rows");
}

Result<std::vector<std::uint32_t>> OriginsOf(const arrow::RecordBatch& reply,
                                             std::span<const LiveImage> images) {
  const auto rows =
      std::dynamic_pointer_cast<arrow::Int64Array>(reply.GetColumnByName(std::string(kRowColumn)));
  if (!rows) return Fail(ErrorKind::kFailed, "the program's answer lacks the int64 column {}", kRowColumn);
  std::vector<std::uint32_t> origins;
  for (const std::optional<std::int64_t> row : *rows) {
    if (!row || *row < 0 || *row >= std::ssize(images)) {
      return Fail(ErrorKind::kFailed, "the program's answer has a {} that it was not sent", kRowColumn);
    }
    origins.push_back(images[*row].image);
  }
  return origins;
}

Result<std::shared_ptr<arrow::ArrayData>> StoredForm(const arrow::Array& array, const TableSchema& made,
                                                     std::size_t index) {
  const Column& column = made.columns[index];
  if (column.type == ValueType::kEnum) {
    if (array.length() == 0 ||
        arrow::MakeArray(array.data()->dictionary)->Equals(arrow::MakeArray(made.dictionaries[index]))) {
      return array.data();
    }
    return Fail(ErrorKind::kFailed, "the program changed the labels of {}", column.name)
        .Hint("return it as text");
  }
  const auto cast = arrow::compute::Cast(array, made.arrow_schema->fields()[index]->type());
  if (cast.ok()) return (*cast)->data();
  return Fail(ErrorKind::kFailed, "a value of the program's column {} does not fit {}", column.name,
              column.source_type);
}

/// Writers copy JSON into their own output as it is.
Result<void> CheckJson(const TableRows& rows, std::size_t column) {
  const ColumnView view = ColumnView::Of(rows, column);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!view.HasValue(row)) continue;
    const std::string_view document = view.BytesAt(row);
    if (document.find_first_of("\r\n") == std::string_view::npos && nlohmann::json::accept(document))
      continue;
    return Fail(ErrorKind::kFailed, "a value of the program's column {} is not JSON on one line",
                rows.schema->columns[column].name);
  }
  return {};
}

/// Gives each column that came back the notes that it was sent without.
void RestoreNotes(Answer& answer, const TableRows& rows) {
  const std::vector<Column>& made = answer.made.schema->columns;
  for (std::size_t sent = 0; sent < rows.notes.size(); ++sent) {
    const auto column = FindColumn(made, rows.schema->columns[sent].name);
    if (!rows.notes[sent] || !column || made[*column].type != rows.schema->columns[sent].type) continue;
    std::vector<Note> notes;
    notes.reserve(answer.origins.size());
    for (const std::uint32_t image : answer.origins) notes.push_back((*rows.notes[sent])[image]);
    answer.made.notes.resize(made.size());
    answer.made.notes[*column] = std::make_shared<const std::vector<Note>>(std::move(notes));
  }
}

}  // namespace

Result<BatchPtr> Ask(Program& program, const TableRows& rows, std::span<const LiveImage> images,
                     std::chrono::milliseconds timeout) {
  std::vector<std::uint32_t> numbers(images.size());
  std::ranges::transform(images, numbers.begin(), &LiveImage::image);
  const auto request =
      LEVADA_TRY(FromArrow(WriteRequest(LEVADA_TRY(Gather(rows, numbers)), ProtocolRows(images))));
  program.Send(std::string_view(*request), timeout);
  arrow::Result<BatchPtr> reply = DecodeStream(LEVADA_TRY(ReceiveStream(program)));
  if (!reply.ok()) return NotArrow();  // Arrow's own message may quote a value.
  LEVADA_TRY(program.Finish());
  return *std::move(reply);
}

Result<std::vector<Column>> ColumnsOfReply(const arrow::RecordBatch& reply, const TableSchema& input) {
  std::vector<Column> columns;
  for (const auto& field : reply.schema()->fields()) {
    if (std::ranges::contains(kProtocolColumns, field->name())) continue;
    const int sent = input.arrow_schema->GetFieldIndex(field->name());
    const bool as_sent = sent >= 0 && input.arrow_schema->field(sent)->type()->Equals(field->type());
    columns.push_back(as_sent ? input.columns[sent] : LEVADA_TRY(ColumnFor(*field)));
    columns.back().nullable = true;
  }
  LEVADA_TRY(CheckNames(columns));
  return columns;
}

Result<Answer> ReadReply(const arrow::RecordBatch& reply, const SchemaPtr& made, const TableRows& rows,
                         std::span<const LiveImage> images) {
  if (LEVADA_TRY(ColumnsOfReply(reply, *rows.schema)) != made->columns) {
    return Fail(ErrorKind::kFailed, "the program's answer has other columns or types than its first one had")
        .Hint(
            "state each new column's type, since it cannot be guessed from the first request, which is "
            "empty");
  }
  arrow::ArrayDataVector arrays;
  for (std::size_t i = 0; i < made->columns.size(); ++i) {
    arrays.push_back(LEVADA_TRY(StoredForm(*reply.GetColumnByName(made->columns[i].name), *made, i)));
  }
  auto origins = LEVADA_TRY(OriginsOf(reply, images));
  Answer answer{{made, arrow::RecordBatch::Make(made->arrow_schema, reply.num_rows(), std::move(arrays))},
                std::move(origins)};
  for (std::size_t i = 0; i < made->columns.size(); ++i) {
    if (made->columns[i].type == ValueType::kJson) LEVADA_TRY(CheckJson(answer.made, i));
  }
  RestoreNotes(answer, rows);
  return answer;
}

}  // namespace levada::transforms
