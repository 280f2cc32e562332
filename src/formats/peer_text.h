#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/byte_buffer.h"
#include "base/number_text.h"

/// The encodings that the Java tools give values. Each works at a cursor (see base/json_text.h), which must
/// have kMaxNumberText bytes of room.
namespace levada {

/// As Double.toString has it since Java 19: 1.0, 0.001, 1.0E7, 1.5E-4, NaN, -Infinity.
[[nodiscard]] char* WriteJavaNumber(char* at, double value);
[[nodiscard]] char* WriteJavaNumber(char* at, float value);

/// Rewrites the plain number from `start` to `end` as BigDecimal prints it after stripTrailingZeros: 10.5,
/// 1E+2, 1.5E-7. Returns its new end.
[[nodiscard]] char* StripZeros(char* start, char* end);

/// A JSON string of base64.
[[nodiscard]] char* WriteBase64(ByteBuffer& out, char* at, std::string_view bytes);

/// WriteBase64 of BigInteger.toByteArray: the shortest two's complement, big-endian.
[[nodiscard]] char* WriteBigInteger(ByteBuffer& out, char* at, const WideInteger& value);
[[nodiscard]] char* WriteBigInteger(char* at, std::int64_t value);

/// A ValueType::kJson as a JSON string. ByteBuffer::kPadding bytes after `document` must be readable.
[[nodiscard]] char* WriteDocumentAsString(ByteBuffer& out, char* at, std::string_view document);

/// A JSON string with one character of ISO 8859-1 for each byte.
[[nodiscard]] char* WriteLatin1(ByteBuffer& out, char* at, std::string_view bytes);

/// What fastjson makes of a ByteBuffer.
[[nodiscard]] char* WriteJavaBuffer(ByteBuffer& out, char* at, std::string_view bytes);

/// Debezium's struct for a ValueType::kGeometry.
[[nodiscard]] char* WriteGeometry(ByteBuffer& out, char* at, std::string_view stored);

/// Its struct for a POINT, which also has the coordinates.
[[nodiscard]] char* WritePoint(ByteBuffer& out, char* at, std::string_view stored);

/// A SET's members as a JSON array. ByteBuffer::kPadding bytes after `members` must be readable.
[[nodiscard]] char* WriteSetArray(ByteBuffer& out, char* at, std::string_view members);

/// The number that MySQL stores for a SET, whose `members` are some of `labels`, in their order.
std::uint64_t SetMask(std::string_view members, std::span<const std::string> labels);

}  // namespace levada
