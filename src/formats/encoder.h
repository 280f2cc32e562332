#pragma once

#include <cstdint>
#include <memory>

#include "base/byte_buffer.h"
#include "base/result.h"
#include "config/options.h"
#include "formats/messages.h"
#include "formats/time_zone.h"
#include "model/change_batch.h"

namespace levada {

/// Writes batches in one format.
class Encoder {
 public:
  virtual ~Encoder() = default;

  /// Appends the batch's records to `out`, each ending in a newline. Safe to call on many batches at once.
  virtual Result<void> Encode(const ChangeBatch& batch, ByteBuffer& out) const = 0;

  /// Appends the batch's records to `out` as keyed messages. Safe to call on many batches at once.
  virtual Result<void> EncodeMessages(const ChangeBatch& batch, const MessageOptions& options,
                                      Messages& out) const = 0;

  /// Whether the format's usual consumers expect a tombstone after each delete.
  [[nodiscard]] virtual bool uses_tombstones() const = 0;

  /// Whether the format can say what a foreign key did to child rows. If not, it leaves that out.
  [[nodiscard]] virtual bool says_cascades() const = 0;
};

/// The options that choose and shape a format, shared by every sink that writes bytes.
class FormatOptions {
 public:
  /// Declares `format` and `time_zone`.
  void Declare(OptionSet& options);

  Result<std::unique_ptr<Encoder>> MakeEncoder() const;

 private:
  enum class Format : std::uint8_t { kJson };

  Format format_ = Format::kJson;
  TimeZone time_zone_;
};

}  // namespace levada
