#include "model/rows_builder.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <memory>
#include <optional>
#include <utility>

#include "base/result.h"

namespace levada {
namespace {

/// What malloc gives, and the most that any Arrow value needs.
constexpr std::size_t Aligned(std::size_t size) { return (size + 15) / 16 * 16; }

constexpr std::size_t BitmapSize(std::size_t bits) { return (bits + 7) / 8; }

/// Part of a ByteBuffer, whose padding it declares as spare capacity.
class PaddedBuffer : public arrow::Buffer {
 public:
  PaddedBuffer(const void* bytes, std::size_t count)
      : Buffer(static_cast<const std::uint8_t*>(bytes), static_cast<std::int64_t>(count)) {
    capacity_ += ByteBuffer::kPadding;
  }
};

/// The memory of a batch and the Arrow buffers over it, under one reference count.
struct Storage {
  struct ColumnBuffers {
    std::optional<PaddedBuffer> validity, values, bytes;
  };

  explicit Storage(std::size_t column_count) : buffers(column_count) {}

  ByteBuffer fixed;
  std::vector<ColumnBuilder> columns;
  std::vector<ColumnBuffers> buffers;
};

}  // namespace

void ColumnBuilder::SetBytes(std::size_t image, std::string_view value) {
  if (width_ == 0) {
    bytes_.Append(value);
    EndValue(image);
  } else {
    LEVADA_CHECK(value.size() == width_);
    std::memcpy(values_ + (image * width_), value.data(), width_);
  }
}

void ColumnBuilder::SetNote(std::size_t image, Note note) {
  SetNull(image);
  if (note.is_null()) return;
  notes_.resize(image);
  notes_.push_back(note);
}

RowsBuilder::RowsBuilder(SchemaPtr schema, std::size_t capacity)
    : schema_(std::move(schema)), columns_(schema_->columns.size()) {
  for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i].width_ = FixedWidth(schema_->columns[i]);
  Reserve(capacity);
}

void RowsBuilder::Reserve(std::size_t capacity) {
  LEVADA_CHECK(capacity >= size_);
  const std::size_t bitmap_size = Aligned(BitmapSize(capacity));
  std::size_t total = 0;
  for (const ColumnBuilder& column : columns_) total += Aligned(column.ValuesSize(capacity)) + bitmap_size;

  // Values start as zero and valid, so that a null costs one bit and never shows stale memory.
  ByteBuffer fixed;
  char* at = fixed.Reserve(total);
  std::memset(at, 0, total);
  for (ColumnBuilder& column : columns_) {
    char* validity = at + Aligned(column.ValuesSize(capacity));
    std::memset(validity, 0xFF, bitmap_size);
    if (size_ > 0) {
      std::memcpy(at, column.values_, column.ValuesSize(size_));
      std::memcpy(validity, column.validity_, BitmapSize(size_));
      if (!column.bytes_.empty()) column.bytes_.Reserve(column.bytes_.size() * (capacity - size_) / size_);
    }
    column.values_ = at;
    column.validity_ = reinterpret_cast<std::uint8_t*>(validity);
    at = validity + bitmap_size;
  }
  fixed_ = std::move(fixed);
  capacity_ = capacity;
}

TableRows RowsBuilder::Finish() && {
  LEVADA_CHECK(size_ <= capacity_);
  const std::size_t count = columns_.size();
  const auto length = static_cast<std::int64_t>(size_);
  const auto storage = std::make_shared<Storage>(count);
  storage->fixed = std::move(fixed_);
  storage->columns = std::move(columns_);
  const auto share = [&](std::optional<PaddedBuffer>& slot, const void* bytes, std::size_t size) {
    return std::shared_ptr<arrow::Buffer>(storage, &slot.emplace(bytes, size));
  };

  TableRows rows;
  arrow::ArrayDataVector arrays(count);
  for (std::size_t i = 0; i < count; ++i) {
    ColumnBuilder& column = storage->columns[i];
    Storage::ColumnBuffers& slots = storage->buffers[i];
    LEVADA_CHECK(!column.overflowed());

    arrow::BufferVector buffers(column.width_ == 0 ? 3 : 2);
    if (column.null_count_ > 0) buffers[0] = share(slots.validity, column.validity_, BitmapSize(size_));
    buffers[1] = share(slots.values, column.values_, column.ValuesSize(size_));
    if (column.width_ == 0) {
      // Even an empty buffer needs an address and padding.
      const char* bytes = column.bytes_.empty() ? storage->fixed.data() : column.bytes_.data();
      buffers[2] = share(slots.bytes, bytes, column.bytes_.size());
    }
    arrays[i] =
        std::make_shared<arrow::ArrayData>(schema_->arrow_schema->fields()[i]->type(), length,
                                           std::move(buffers), static_cast<std::int64_t>(column.null_count_));
    arrays[i]->dictionary = schema_->dictionaries[i];

    if (!column.notes_.empty()) {
      column.notes_.resize(size_);
      rows.notes.resize(count);
      rows.notes[i] = {storage, &column.notes_};
    }
  }
  rows.images = arrow::RecordBatch::Make(schema_->arrow_schema, length, std::move(arrays));
  rows.schema = std::move(schema_);
  return rows;
}

}  // namespace levada
