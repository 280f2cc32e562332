#include "connectors/hudi/format/log_file.h"

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/strings.h"
#include "connectors/hudi/format/avro_schema.h"
#include "connectors/hudi/format/fields.h"
#include "formats/avro/nested.h"
#include "formats/avro/resolution.h"

namespace levada::hudi {
namespace {

/// Of rows as they lie in memory. Every reader holds a block whole.
constexpr std::size_t kBlockBytes = 64 << 20;
constexpr std::size_t kBatchBytes = 4 << 20;

/// The ordering value that makes a deletion win whatever the row's: the union's branch for an int, and 0.
constexpr std::string_view kUnconditional("\x04\x00", 2);

Result<LogRows> ReadDeletions(std::string_view content, const MergeRule& rule) {
  ByteReader in(content);
  if (Get32(in) != kContentVersion) {
    return Fail(ErrorKind::kConfig, "a Hudi older than 0.14 wrote its deletions")
        .Hint("have Hudi compact the table");
  }
  Get32(in);
  const auto text = [&] { return avro::ReadLong(in) == 0 ? std::string_view() : avro::ReadBytes(in); };
  LogRows deletions;
  TextColumn keys;
  ForEachItem(in, [&] {
    keys.Add(text());
    text();  // The partition.
    deletions.ranks.push_back(rule.ReadRank(in));
  });
  if (!in.ok()) return Fail(ErrorKind::kBadData, "a delete block is damaged");
  deletions.rows = {.keys = keys.Finish(), .deleted = std::vector<bool>(deletions.ranks.size(), true)};
  return deletions;
}

Result<void> ReadAvro(std::string_view content, const avro::Type& written, const Projection& projection,
                      const RowsVisitor& visit) {
  avro::Type some = written;
  std::erase_if(some.fields, [&](const avro::Field& field) { return !IsWanted(projection, field.name); });
  const avro::TypePtr wanted = avro::Make(std::move(some));
  const auto resolution = LEVADA_TRY(avro::Resolution::Make(written, *wanted, avro::ExtraFields::kDrop));

  ByteReader in(content);
  Get32(in);
  for (std::uint32_t left = Get32(in); left > 0;) {
    ByteBuffer documents;
    std::vector<std::uint32_t> ends{0};
    for (; left > 0 && documents.size() < kBatchBytes; --left) {
      ByteReader datum(in.Bytes(Get32(in)));
      if (!in.ok()) return Fail(ErrorKind::kBadData, "an Avro block is damaged");
      LEVADA_TRY(resolution.ToDocument(datum, documents));
      ends.push_back(static_cast<std::uint32_t>(documents.size()));
    }
    const ColumnView view{.values = reinterpret_cast<const char*>(ends.data()), .bytes = documents.view()};
    const ArrayPtr records = LEVADA_TRY(avro::DocumentsToArrow(*wanted, view, ends.size() - 1));
    const BatchPtr batch = LEVADA_TRY_ARROW(arrow::RecordBatch::FromStructArray(records));
    LEVADA_TRY(visit(LEVADA_TRY(ToRows(batch, projection))));
  }
  return {};
}

std::vector<bool> AbsentFrom(const avro::Type& record, const arrow::Schema& fields) {
  std::vector<bool> absent;
  for (const auto& field : fields.fields()) {
    absent.push_back(std::ranges::none_of(record.fields, [&](const avro::Field& each) {
      return EqualsIgnoringCase(each.name, field->name());
    }));
  }
  return absent;
}

}  // namespace

LogWriter::LogWriter(arrow::io::OutputStream& out, FieldsPtr fields, std::string schema, Stamp stamp,
                     Compression compression)
    : out_(&out),
      fields_(std::move(fields)),
      schema_(std::move(schema)),
      stamp_(std::move(stamp)),
      compression_(compression) {}

Result<void> LogWriter::Write(const Rows& rows) {
  if (!data_writer_) {
    LEVADA_TRY(EndDeleteBlock());
    data_ = LEVADA_TRY_ARROW(arrow::io::BufferOutputStream::Create());
    data_writer_.emplace(data_, *fields_, stamp_, compression_, rows_);
  }
  LEVADA_TRY(data_writer_->Write(rows));
  rows_ += rows.size();
  return data_writer_->bytes_taken() >= kBlockBytes ? EndDataBlock() : Result<void>();
}

Result<void> LogWriter::Delete(const Rows& rows) {
  for (std::int64_t row = 0; row < rows.keys->length(); ++row) {
    for (const std::string_view text : {rows.keys->GetView(row), std::string_view(stamp_.partition)}) {
      avro::WriteLong(deletes_, 1);
      avro::WriteBytes(deletes_, text);
    }
    deletes_.Append(kUnconditional);
  }
  delete_count_ += rows.keys->length();
  return deletes_.size() >= kBlockBytes ? EndDeleteBlock() : Result<void>();
}

Result<void> LogWriter::Close() {
  LEVADA_TRY(EndDataBlock());
  return EndDeleteBlock();
}

Result<void> LogWriter::EndDataBlock() {
  if (!data_writer_) return {};
  LEVADA_TRY(data_writer_->Close());
  data_writer_.reset();
  const auto content = LEVADA_TRY_ARROW(std::exchange(data_, nullptr)->Finish());
  return WriteBlock(*out_, BlockType::kParquet, stamp_.time, schema_, std::string_view(*content));
}

Result<void> LogWriter::EndDeleteBlock() {
  if (delete_count_ == 0) return {};
  ByteBuffer list;
  avro::WriteLong(list, std::exchange(delete_count_, 0));
  list.Append(std::exchange(deletes_, {}).view());
  avro::WriteLong(list, 0);

  ByteBuffer content;
  Put32(content, kContentVersion);
  Put32(content, list.size());
  content.Append(list.view());
  return WriteBlock(*out_, BlockType::kDelete, stamp_.time, schema_, content.view());
}

Result<void> ReadBlock(arrow::io::RandomAccessFile& file, const LogBlock& block, const Projection& projection,
                       const MergeRule& rule, const std::function<Result<void>(const LogRows&)>& visit) {
  if (block.type == BlockType::kBroken)
    return Fail(ErrorKind::kBadData, "the block at byte {} is damaged", block.offset);
  const auto content = LEVADA_TRY_ARROW(file.ReadAt(block.content_offset, block.content_bytes));
  if (block.type == BlockType::kDelete)
    return visit(LEVADA_TRY(ReadDeletions(std::string_view(*content), rule)));
  if (block.type != BlockType::kAvro && block.type != BlockType::kParquet) {
    return Fail(ErrorKind::kConfig, "another writer added a block of type {}", std::to_underlying(block.type))
        .Hint("have that writer compact the table");
  }

  // Flink's deletions are then records like any other, and only a log's own schema has the column.
  if (block.schema.contains(kOperationColumn))
    LEVADA_TRY(CheckNoChangelog(*LEVADA_TRY(avro::ParseSchema(block.schema))));

  const bool needs_schema = block.is_partial || block.type == BlockType::kAvro;
  const avro::TypePtr record = needs_schema ? LEVADA_TRY(avro::ParseSchema(block.schema)) : nullptr;
  LogRows some;
  if (block.is_partial) some.absent = AbsentFrom(*record, *projection.fields);
  const RowsVisitor pass_on = [&](const Rows& rows) {
    some.rows = rows;
    return visit(some);
  };
  if (block.type == BlockType::kAvro)
    return ReadAvro(std::string_view(*content), *record, projection, pass_on);
  return ReadParquet(std::make_shared<arrow::io::BufferReader>(content), projection, pass_on);
}

}  // namespace levada::hudi
