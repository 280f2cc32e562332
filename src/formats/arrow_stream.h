#pragma once

#include <cstdint>
#include <span>

#include "base/byte_buffer.h"
#include "model/change_batch.h"

/// Changes as whole Arrow IPC streams, which docs/formats.md describes.
namespace levada {

/// Consecutive changes of one kind, from one event.
struct ImageRun {
  Op op = Op::kRead;
  std::uint32_t first_image = 0;
  std::uint32_t images = 0;
  const Origin* origin = nullptr;
};

/// Appends one stream, with a row for each image of `runs`.
void WriteArrowStream(const TableRows& rows, std::span<const ImageRun> runs, ByteBuffer& out);

/// Appends one stream, with a single row and none of the table's columns.
void WriteArrowTruncation(const TableName& table, const Origin& origin, ByteBuffer& out);

}  // namespace levada
