#pragma once

#include <chrono>
#include <memory>
#include <span>

#include "transforms/layout.h"
#include "transforms/program.h"

/// The protocol of `exec`, which docs/transforms.md describes. No error holds a value of the rows.
namespace levada::transforms {

/// Sends `images` of `rows` to `program` as an Arrow IPC stream, and reads the stream that it answers with.
Result<std::shared_ptr<arrow::RecordBatch>> Ask(Program& program, const TableRows& rows,
                                                std::span<const LiveImage> images,
                                                std::chrono::milliseconds timeout);

/// The columns of `reply`, less those of the protocol. One with its name and type in `input` stays as it was.
Result<std::vector<Column>> ColumnsOfReply(const arrow::RecordBatch& reply, const TableSchema& input);

/// Checks the reply to `images` of `rows`, whose columns must be those of `made`.
Result<Answer> ReadReply(const arrow::RecordBatch& reply, const SchemaPtr& made, const TableRows& rows,
                         std::span<const LiveImage> images);

}  // namespace levada::transforms
