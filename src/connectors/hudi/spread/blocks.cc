#include "connectors/hudi/spread/blocks.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "connectors/hudi/format/rows.h"

namespace levada::hudi {
namespace {

// No stored name has a space.
constexpr const char* kOpColumn = "levada op";
constexpr const char* kAbsentColumn = "levada absent";
constexpr const char* kPathKey = "path";

/// Far from the 2 GB that a column of text can hold.
constexpr std::size_t kMostHeldBytes = 256 << 20;

/// The images of changes, with a last column that lists the ones that each leaves out.
Result<BatchPtr> WithAbsent(const Edits& edits) {
  TextColumn lists;
  std::string list;
  for (std::int64_t image = 0; image < edits.images->num_rows(); ++image) {
    list.clear();
    for (const auto& [name, absent] : edits.absent) {
      if (absent[image]) list.append(name).push_back(' ');
    }
    lists.Add(list);
  }
  return FromArrow(edits.images->AddColumn(edits.images->num_columns(), kAbsentColumn, lists.Finish()));
}

/// Takes the last column off.
Result<ArrayPtr> Pop(BatchPtr& rows) {
  ArrayPtr last = rows->columns().back();
  rows = LEVADA_TRY_ARROW(rows->RemoveColumn(rows->num_columns() - 1));
  return last;
}

Result<std::shared_ptr<arrow::Buffer>> Encode(const arrow::RecordBatch& rows, std::size_t bytes) {
  auto options = arrow::ipc::IpcWriteOptions::Defaults();
  options.use_threads = false;
  const auto out = LEVADA_TRY_ARROW(arrow::io::BufferOutputStream::Create(static_cast<std::int64_t>(bytes)));
  const auto writer = LEVADA_TRY_ARROW(arrow::ipc::MakeStreamWriter(out, rows.schema(), options));
  LEVADA_TRY_ARROW(writer->WriteRecordBatch(rows));
  LEVADA_TRY_ARROW(writer->Close());
  return FromArrow(out->Finish());
}

}  // namespace

Result<Block> Block::Decode(std::string bytes) {
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  const auto reader = LEVADA_TRY_ARROW(arrow::ipc::RecordBatchStreamReader::Open(
      std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(bytes))), options));
  BatchPtr rows = LEVADA_TRY_ARROW(reader->Next());
  if (!rows || !rows->schema()->HasMetadata()) return Fail(ErrorKind::kBadData, "a block of rows is damaged");
  Block block;
  block.path = LEVADA_TRY_ARROW(rows->schema()->metadata()->Get(kPathKey));
  Edits& edits = block.edits;
  const auto count = static_cast<std::uint32_t>(rows->num_rows());

  const auto ops = std::static_pointer_cast<arrow::UInt8Array>(LEVADA_TRY(Pop(rows)));
  for (std::uint32_t image = 0; image < count; image = edits.list.back().last_image() + 1)
    edits.list.emplace_back(static_cast<Op>(ops->Value(image)), image);

  edits.are_records = rows->GetColumnByName(kAbsentColumn) == nullptr;
  if (!edits.are_records) {
    const auto lists = std::static_pointer_cast<arrow::StringArray>(LEVADA_TRY(Pop(rows)));
    for (std::uint32_t image = 0; image < count && lists->total_values_length() > 0; ++image) {
      for (const std::string_view name : SplitList(lists->GetView(image), ' '))
        edits.absent.try_emplace(std::string(name), count).first->second[image] = true;
    }
  }
  edits.images = std::move(rows);
  return block;
}

BlockSender::BlockSender(BlockOutlet send, std::size_t memory)
    : send_(std::move(send)), most_bytes_(std::min(memory, kMostHeldBytes)) {}

Result<void> BlockSender::Add(const std::string& path, const Edits& edits,
                              std::span<const std::uint32_t> shards) {
  if (edits.list.empty()) return {};
  BatchPtr rows = edits.are_records ? edits.images : LEVADA_TRY(WithAbsent(edits));
  Held& held = held_[path];
  if (!held.batches.empty() && !held.batches.back()->schema()->Equals(*rows->schema()))
    LEVADA_TRY(Send(path, std::exchange(held, {})));
  for (std::size_t at = 0; at < shards.size(); ++at) {
    const Edit& edit = edits.list[at];
    std::vector<Image>& images = held.images[shards[at]];
    for (std::uint32_t image = edit.image; image <= edit.last_image(); ++image)
      images.emplace_back(held.rows + image, edit.op);
  }
  held.rows += static_cast<std::uint32_t>(rows->num_rows());
  bytes_ += BytesOf(*rows);
  held.batches.push_back(std::move(rows));
  return bytes_ >= most_bytes_ ? Flush() : Result<void>();
}

Result<void> BlockSender::Flush() {
  bytes_ = 0;
  for (const auto& [path, held] : std::exchange(held_, {})) LEVADA_TRY(Send(path, held));
  return {};
}

Result<void> BlockSender::Send(const std::string& path, const Held& held) const {
  std::vector<std::uint32_t> order;
  std::vector<std::uint8_t> ops;
  for (const auto& [shard, images] : held.images) {
    for (const Image& image : images) {
      order.push_back(image.row);
      ops.push_back(std::to_underlying(image.op));
    }
  }
  BatchPtr rows = LEVADA_TRY(Take(LEVADA_TRY(Concatenate(held.batches)), order));
  const auto op_column = std::make_shared<arrow::UInt8Array>(rows->num_rows(), arrow::Buffer::Wrap(ops));
  rows = LEVADA_TRY_ARROW(rows->AddColumn(rows->num_columns(), kOpColumn, op_column))
             ->ReplaceSchemaMetadata(arrow::key_value_metadata({kPathKey}, {path}));

  const std::size_t row_bytes = 1 + (BytesOf(*rows) / order.size());
  std::int64_t first = 0;
  for (const auto& [shard, images] : held.images) {
    const BatchPtr own = rows->Slice(std::exchange(first, first + std::ssize(images)), std::ssize(images));
    LEVADA_TRY(send_(shard, std::string_view(*LEVADA_TRY(Encode(*own, images.size() * row_bytes * 9 / 8)))));
  }
  return {};
}

}  // namespace levada::hudi
