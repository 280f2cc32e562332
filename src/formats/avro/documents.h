#pragma once

#include <string_view>

#include "base/byte_buffer.h"
#include "base/byte_reader.h"
#include "base/result.h"
#include "formats/avro/schema.h"

/// Values of any Avro type as plain JSON documents, which is how a nested column holds them.
///
/// A union is its value, with no tag. A decimal is a number with all its digits, bytes are base64, and dates
/// and times are "2024-02-29", "01:02:03.120" and "2024-02-29 01:02:03.120000", an instant being in UTC. The
/// floats that JSON lacks are "NaN", "Infinity" and "-Infinity".
namespace levada::avro {

/// Appends the datum of a document, whose members may be in any order. One that is missing has its default,
/// or is null; one that the type lacks is an error. A union takes the first branch that fits, or the one
/// that a wrapper names, as in {"long":1}.
Result<void> DocumentToDatum(const Type& type, std::string_view document, ByteBuffer& out);

}  // namespace levada::avro
