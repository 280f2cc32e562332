#include "cli/testing/destination.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/strings.h"
#include "cli/testing/endpoint_options.h"
#include "connectors/files/path_template.h"
#include "connectors/kafka/topic_name.h"

namespace levada::cli::testing {
namespace {

constexpr auto kBinaryFormats =
    std::to_array<std::string_view>({"arrow", "avro", "canal-protobuf", "flume-avro", "parquet"});
constexpr auto kFileSchemes = std::to_array<std::string_view>({"file", "s3", "hdfs"});

bool WritesFiles(const EndpointSpec& sink) { return std::ranges::contains(kFileSchemes, sink.url.scheme); }

/// The sink with the options that choose its format, which is JSON unless it writes text.
EndpointSpec WithFormat(EndpointSpec sink, const TestCase& test) {
  const bool writes_bytes = sink.url.scheme == "-" || sink.url.scheme == "kafka" || WritesFiles(sink);
  const std::string own = AsciiLower(OptionOr(sink, "format", "auto"));
  const bool writes_text = writes_bytes && !std::ranges::contains(kBinaryFormats, own);
  if (writes_text && (test.format.empty() || test.format == own)) return sink;
  std::erase_if(sink.options, [](const Setting& option) { return option.key != "time_zone"; });
  sink.options.push_back({"format", test.format.empty() ? "json" : test.format, test.place});
  return sink;
}

/// The name of a record's topic, folder or table: a fixed start, and a template for the rest.
Result<std::pair<std::string, NameTemplate>> RouteTemplate(const EndpointSpec& sink, bool is_record) {
  const std::string& path = sink.url.path;
  if (WritesFiles(sink)) {
    files::PathTemplate folder = LEVADA_TRY(files::PathTemplate::Parse(path, "", false));
    return std::pair(std::move(folder.root), std::move(folder.stem));
  }
  std::string text = OptionOr(sink, "table", "{table}");
  if (sink.url.scheme == "hudi") text = path;
  if (sink.url.scheme == "-" || sink.url.scheme == "canal") text = "{database}.{table}";
  if (sink.url.scheme != "kafka")
    return std::pair("", LEVADA_TRY(NameTemplate::Parse(text, NameTemplate::Verbatim)));

  if (path.size() <= 1 && is_record) return Fail(ErrorKind::kConfig, "the sink names no topic");
  text = path.size() > 1 ? path.substr(1) : "{database}.{table}";
  return std::pair(
      "", LEVADA_TRY(is_record ? kafka::ParseRecordTopicTemplate(text) : kafka::ParseTopicTemplate(text)));
}

}  // namespace

Result<Destination> Destination::Make(const TestCase& test, const EndpointSpec& sink) {
  if (std::ranges::contains(kBinaryFormats, test.format)) {
    return Fail(ErrorKind::kConfig, "the format {} is not text", test.format).Hint("compare as json");
  }
  Destination made;
  made.sink_ = sink;
  made.wants_routes_ = test.routes.has_value();
  OptionSet options;
  made.format_.Declare(options);
  LEVADA_TRY(ApplyKnown(WithFormat(sink, test), options));
  made.encoder_ = LEVADA_TRY(made.format_.MakeEncoder());
  return made;
}

Result<void> Destination::Write(ChangeBatch& batch) {
  return sink_.url.scheme == "kafka" ? WriteMessages(batch) : WriteStream(batch);
}

Result<void> Destination::WriteMessages(ChangeBatch& batch) {
  MessageOptions options;
  if (const Setting* key = FindOption(sink_, "key")) options.key = LEVADA_TRY(ListOf(*key));
  Messages messages;
  LEVADA_TRY(encoder_->EncodeMessages(batch, options, messages));
  for (const Messages::Message& message : messages.messages) {
    if (!message.value) continue;
    lines_.append_range(LinesOf(std::string(messages[*message.value]) + "\n"));
    if (message.topic) {
      routes_.emplace_back(messages[*message.topic]);
    } else {
      LEVADA_TRY(AddRoute(batch, batch.entries[message.entry], message.image));
    }
  }
  return {};
}

Result<void> Destination::WriteStream(ChangeBatch& batch) {
  ByteBuffer text;
  LEVADA_TRY(encoder_->Encode(batch, text));
  lines_.append_range(LinesOf(text.view()));
  for (const Entry& entry : batch.entries) {
    const auto* run = std::get_if<RowRun>(&entry);
    if (run == nullptr) LEVADA_TRY(AddRoute(batch, entry, 0));
    for (std::uint32_t change = 1; run != nullptr && change <= run->changes; ++change) {
      LEVADA_TRY(AddRoute(batch, entry, run->first_image + (change * ImagesPerChange(run->op)) - 1));
    }
  }
  return {};
}

Result<void> Destination::AddRoute(const ChangeBatch& batch, const Entry& entry, std::size_t image) {
  const auto* run = std::get_if<RowRun>(&entry);
  const auto* truncate = std::get_if<Truncate>(&entry);
  if (!wants_routes_ || (run == nullptr && truncate == nullptr)) return {};
  const auto [start, rest] = LEVADA_TRY(RouteTemplate(sink_, OriginOf(entry).is_record));
  std::string name;
  if (run != nullptr) {
    NameTemplate::Namer namer = LEVADA_TRY(rest.Bind(batch.tables[run->table], format_.time_zone()));
    LEVADA_TRY(namer(image, name));
  } else {
    name = rest.NameOf(truncate->table);
  }
  std::string& route = routes_.emplace_back(start + name);
  if (route.ends_with('/')) route.pop_back();
  return {};
}

}  // namespace levada::cli::testing
