#pragma once

#include <cstddef>
#include <string_view>

#include "base/byte_buffer.h"
#include "base/result.h"

namespace levada::mysql {

/// The events inside one of MySQL's compressed transactions, inflated one at a time.
/// A thread may read only one at a time, since they share its decompressor.
class Payload {
 public:
  /// `body` must outlive the result.
  static Result<Payload> Open(std::string_view body);

  /// An event with its header, valid until the next call; empty after the last.
  Result<std::string_view> NextEvent();

 private:
  Payload(std::string_view input, bool compressed) : input_(input), compressed_(compressed) {}

  /// Extends `event_` to `size` bytes, or as far as the input goes.
  Result<void> Fill(std::size_t size);

  std::string_view input_;
  bool compressed_;
  ByteBuffer event_;
};

/// Appends the inflated form of the tail of one of MariaDB's compressed events.
Result<void> InflateMariaDbEvent(std::string_view compressed, ByteBuffer& out);

}  // namespace levada::mysql
