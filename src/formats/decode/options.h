#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "config/options.h"
#include "engine/connector.h"
#include "formats/decode/decoder.h"
#include "formats/decode/schema_provider.h"

namespace levada::decode {

enum class Format : std::uint8_t { kJson, kDebezium, kCanal, kMaxwell, kAvro };

/// The options by which a source of bytes decodes them, `format` among them.
class DecodeOptions {
 public:
  /// Whether a source's records are framed, and so may be binary or have no value.
  enum class Input : std::uint8_t { kText, kMessages };

  /// `own` are the formats that the source reads by itself, the first being the default. The choice of one
  /// goes to `choose_own`, as its index.
  void Declare(OptionSet& options, Input input, std::initializer_list<std::string_view> own,
               std::function<void(std::size_t)> choose_own, std::string_view help);

  /// Called once the options are set. Reaches nothing.
  Result<void> Check(const PipelineContext& context);

  [[nodiscard]] bool has_schema() const { return schema_.is_given(); }

  /// Nothing if the format is one of the source's own.
  [[nodiscard]] std::optional<Format> format() const { return format_; }

  /// With the schema as it is now.
  [[nodiscard]] Result<Settings> Load() const;

  /// A source of the rows that the records of `source` hold, which are its column `line`. If the format is
  /// one of the source's own, that is `source` itself. For one that `reads_rounds`, the schema is loaded
  /// anew for each.
  [[nodiscard]] Result<std::unique_ptr<Source>> Wrap(std::unique_ptr<Source> source,
                                                     const PipelineContext& context,
                                                     bool reads_rounds = false) const;

 private:
  std::optional<Format> format_;
  SchemaProvider schema_;
  Settings settings_;
};

/// Goes on from what `start` remembers.
Result<std::unique_ptr<Decoder>> MakeDecoder(Format format, const Settings& settings,
                                             const std::optional<Checkpoint>& start);

}  // namespace levada::decode
