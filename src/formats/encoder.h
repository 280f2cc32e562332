#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "base/byte_buffer.h"
#include "base/result.h"
#include "config/options.h"
#include "formats/format_settings.h"
#include "formats/messages.h"
#include "formats/record_template.h"
#include "formats/time_zone.h"
#include "model/change_batch.h"

namespace levada {

/// Writes batches in one format.
class Encoder {
 public:
  virtual ~Encoder() = default;

  /// Appends the batch's records to `out`, each ending in a newline if the format is text. Safe to call on
  /// many batches at once.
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
  void Declare(OptionSet& options);

  /// Fails if an option does not suit the format.
  Result<std::unique_ptr<Encoder>> MakeEncoder() const;

  [[nodiscard]] const TimeZone& time_zone() const { return time_zone_; }

 private:
  enum class Format : std::uint8_t {
    kJson,
    kDebezium,
    kCanal,
    kMaxwell,
    kTemplate,
    kArrow,
    kFlinkDebezium,
    kFlinkCanal
  };

  /// The value of an option whose default depends on the format: 0 for that, else the choice's number plus 1.
  enum class Choice : std::uint8_t { kAuto };

  [[nodiscard]] Result<void> CheckOptionsApply() const;
  [[nodiscard]] FormatSettings Settle() const;

  Format format_ = Format::kJson;
  TimeZone time_zone_;
  Choice values_ = Choice::kAuto;
  Choice decimals_ = Choice::kAuto;
  Choice key_changes_ = Choice::kAuto;
  Choice truncates_ = Choice::kAuto;
  Choice schema_events_ = Choice::kAuto;
  bool precise_unsigned_ = false;
  bool omit_nulls_ = false;
  bool with_schema_ = false;
  std::string server_name_ = FormatSettings().server_name;
  std::optional<RecordTemplate> template_;
  std::optional<OpLabels> op_labels_;
  std::optional<MissingImage> missing_image_;
};

}  // namespace levada
