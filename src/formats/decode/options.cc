#include "formats/decode/options.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "formats/decode/changes.h"
#include "formats/decode/decoding_source.h"
#include "formats/decode/flat_debezium.h"
#include "formats/decode/records.h"

namespace levada::decode {
namespace {

using enum ErrorKind;

/// In the order of Format.
constexpr auto kFormatNames =
    std::to_array<std::string_view>({"json", "debezium-json", "canal-json", "maxwell-json", "avro"});

}  // namespace

void DecodeOptions::Declare(OptionSet& options, Input input, std::initializer_list<std::string_view> own,
                            std::function<void(std::size_t)> choose_own, std::string_view help) {
  const bool has_messages = input == Input::kMessages;
  std::vector<std::string_view> names(own);
  names.insert(names.end(), kFormatNames.begin(), kFormatNames.end() - (has_messages ? 0 : 1));
  options.AddParsed(
      "format", fmt::format("{}", fmt::join(names, "|")), names.front(),
      [this, names, own = own.size(),
       choose_own = std::move(choose_own)](std::string_view text) -> Result<void> {
        const auto index = static_cast<std::size_t>(std::ranges::find(names, text) - names.begin());
        if (index == names.size())
          return Fail(kConfig, "'{}' is not one of: {}", text, fmt::join(names, ", "));
        format_ = index < own ? std::nullopt : std::optional(static_cast<Format>(index - own));
        choose_own(index < own ? index : 0);
        return {};
      },
      help);
  schema_.Declare(
      options, has_messages,
      "The Avro schema of the records: an .avsc file, a registry's URL of one version, or a table of "
      "a database or a metastore. By default it is the data's own, or is inferred.");
  options.AddChoice("extra_fields", &settings_.extra, {"refuse", "drop"},
                    "What becomes of a field that `schema` lacks.");
  options.Add("key", &settings_.key, "For changes: the key's columns, in place of those that messages name.");
  options.Add("decimal_strings", &settings_.decimal_strings,
              "For debezium-json with `schema`: decimals are digits in strings, and not base64.");
  if (has_messages) {
    options.Add("skip_tombstones", &settings_.skips_tombstones,
                "For json and avro: pass over messages that have no value.");
    options.AddChoice(
        "flat_debezium", &settings_.flat_debezium, {"none", "mysql", "postgres"},
        "For json and avro: messages are this Debezium connector's, and become flat records with "
        "HoodieStreamer's columns.");
    options.Add("append_offsets", &settings_.appends_offsets,
                "For json and avro: add each message's offset, partition, timestamp and key, in "
                "HoodieStreamer's columns.");
  }
}

Result<void> DecodeOptions::Check(const PipelineContext& context) {
  const bool has_changes = format_ && format_ != Format::kJson && format_ != Format::kAvro;
  if (!settings_.key.empty() && !has_changes) {
    return Fail(kConfig, "the source's option key is only for debezium-json, canal-json and maxwell-json");
  }
  const bool flattens = settings_.flat_debezium != FlatDebezium::kNone;
  if ((flattens || settings_.appends_offsets) && (!format_ || has_changes)) {
    return Fail(kConfig, "the options flat_debezium and append_offsets are only for json and avro");
  }
  if (flattens && format_ == Format::kJson && !has_schema()) {
    return Fail(kConfig, "flat_debezium needs the option schema, which is that of the envelope");
  }
  const avro::RegistryOptions& registry = schema_.registry();
  if (!registry.url.empty() && format_ != Format::kAvro) {
    return Fail(kConfig, "the option registry is only for the format avro");
  }
  if (format_ == Format::kAvro && !has_schema() && registry.url.empty()) {
    return Fail(kConfig, "the format avro needs the option schema, or registry if messages start with an id");
  }
  settings_.keeps_rejects = context.names_dead_letters;
  if (!registry.url.empty()) settings_.registry = LEVADA_TRY(avro::Registry::Make(registry));
  return schema_.Check();
}

Result<Settings> DecodeOptions::Load() const {
  Settings settings = settings_;
  settings.schema = LEVADA_TRY(schema_.Load());
  return settings;
}

Result<std::unique_ptr<Source>> DecodeOptions::Wrap(std::unique_ptr<Source> source,
                                                    const PipelineContext& context, bool reads_rounds) const {
  DecodeOptions checked = *this;
  LEVADA_TRY(checked.Check(context));
  if (format_) return MakeDecodingSource(std::move(source), std::move(checked), reads_rounds);
  if (has_schema()) return Fail(kConfig, "the option schema needs a format that decodes, such as json");
  return source;
}

Result<std::unique_ptr<Decoder>> MakeDecoder(Format format, const Settings& settings,
                                             const std::optional<Checkpoint>& start) {
  if (settings.flat_debezium != FlatDebezium::kNone) {
    return MakeFlatDebeziumDecoder(settings, format == Format::kJson);
  }
  if (format == Format::kAvro) return MakeAvroDecoder(settings);
  InferredTypes inferred = LEVADA_TRY(InferredTypes::From(start));
  if (format == Format::kJson) return MakeJsonDecoder(settings, std::move(inferred));
  const Dialect& dialect = format == Format::kDebezium
                               ? kDebeziumDialect
                               : (format == Format::kCanal ? kCanalDialect : kMaxwellDialect);
  return MakeChangeDecoder(dialect, settings, std::move(inferred));
}

}  // namespace levada::decode
