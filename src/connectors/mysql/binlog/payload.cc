#include "connectors/mysql/binlog/payload.h"

#include <libdeflate.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "connectors/mysql/binlog/event.h"
#include "databases/mysql/client/wire.h"

namespace levada::mysql {
namespace {

ZSTD_DCtx* Zstd() {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> kContext(ZSTD_createDCtx(),
                                                                                   ZSTD_freeDCtx);
  return kContext.get();
}

Error DamagedPayload(std::string_view why) {
  return Fail(ErrorKind::kBadData, "a compressed event is damaged: {}", why);
}

}  // namespace

Result<Payload> Payload::Open(std::string_view body) {
  constexpr std::uint64_t kAlgorithmField = 2;
  constexpr std::uint64_t kZstd = 0;
  constexpr std::uint64_t kNone = 255;

  ByteReader in(body);
  std::uint64_t algorithm = kNone;
  while (const std::uint64_t field = ReadPacked(in)) {
    ByteReader value(ReadPackedBytes(in));
    if (field == kAlgorithmField) algorithm = ReadPacked(value);
  }
  if (!in.ok()) return DamagedPayload("its header is cut short");
  if (algorithm != kZstd && algorithm != kNone) {
    return Fail(ErrorKind::kBadData, "a transaction is compressed by an unknown algorithm, number {}",
                algorithm);
  }
  ZSTD_DCtx_reset(Zstd(), ZSTD_reset_session_only);
  return Payload(in.rest(), algorithm == kZstd);
}

Result<std::string_view> Payload::NextEvent() {
  event_.Truncate(0);
  LEVADA_TRY(Fill(EventHeader::kSize));
  if (event_.empty()) return std::string_view();
  const std::uint32_t length =
      event_.size() < EventHeader::kSize ? 0 : EventHeader::Parse(event_.view()).length;
  if (length < EventHeader::kSize || length > EventHeader::kLongestEvent)
    return DamagedPayload("a length is wrong");
  LEVADA_TRY(Fill(length));
  if (event_.size() < length) return DamagedPayload("it ends inside an event");
  return event_.view();
}

Result<void> Payload::Fill(std::size_t size) {
  // Grows by steps, so that a damaged length costs no more memory than the bytes behind it.
  constexpr std::size_t kStep = 1 << 20;
  while (event_.size() < size) {
    const std::size_t wanted = std::min(size - event_.size(), kStep);
    ZSTD_outBuffer out{event_.Reserve(wanted), wanted, 0};
    ZSTD_inBuffer in{input_.data(), input_.size(), 0};
    if (compressed_) {
      const std::size_t status = ZSTD_decompressStream(Zstd(), &out, &in);
      if (ZSTD_isError(status) != 0) return DamagedPayload(ZSTD_getErrorName(status));
    } else {
      in.pos = out.pos = input_.copy(static_cast<char*>(out.dst), wanted);
    }
    if (in.pos == 0 && out.pos == 0) break;
    input_.remove_prefix(in.pos);
    event_.EndAt(static_cast<char*>(out.dst) + out.pos);
  }
  return {};
}

Result<void> InflateMariaDbEvent(std::string_view compressed, ByteBuffer& out) {
  constexpr std::uint8_t kZlibMark = 0x80;
  constexpr std::uint64_t kBestZlibRatio = 1032;
  thread_local const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> kZlib(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);

  ByteReader in(compressed);
  const std::uint8_t header = in.U8();
  std::uint64_t size = 0;
  for (const unsigned char byte : in.Bytes(header & 7)) size = (size << 8) | byte;
  if (!in.ok() || (header & 0xF0) != kZlibMark || size > EventHeader::kLongestEvent ||
      size > compressed.size() * kBestZlibRatio) {
    return DamagedPayload("its header is wrong");
  }
  char* start = out.Reserve(size);
  if (libdeflate_zlib_decompress(kZlib.get(), in.rest().data(), in.rest().size(), start, size, nullptr) !=
      LIBDEFLATE_SUCCESS) {
    return DamagedPayload("zlib cannot inflate it");
  }
  out.EndAt(start + size);
  return {};
}

}  // namespace levada::mysql
