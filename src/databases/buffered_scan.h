#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include "base/byte_buffer.h"
#include "databases/session.h"

namespace levada::sql {

/// Takes the next row of a result as the server sent it, valid until the next call. Empty after the last.
using RowReader = std::move_only_function<Result<std::string_view>()>;

/// Decodes so many rows, each of which lies after its length in 32 bits. Safe to call from many threads.
using RowsDecoder = std::function<Result<TableRows>(ByteBuffer rows, std::size_t count)>;

/// A scan that only gathers rows on the caller's thread.
std::unique_ptr<Scan> MakeBufferedScan(RowReader read, RowsDecoder decode);

}  // namespace levada::sql
