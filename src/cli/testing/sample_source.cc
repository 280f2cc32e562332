#include "cli/testing/sample_source.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/strings.h"
#include "cli/testing/endpoint_options.h"
#include "cli/testing/sample_changes.h"
#include "databases/login.h"
#include "engine/rounds.h"
#include "formats/lines/piece.h"
#include "model/records.h"
#include "model/rows_builder.h"

namespace levada::cli::testing {
namespace {

using enum ErrorKind;

constexpr Instant kSampleTime = std::chrono::sys_days(std::chrono::year(2026) / 1 / 1);
constexpr auto kDatabases =
    std::to_array<std::string_view>({"mysql", "mariadb", "postgres", "postgresql", "sqlite", "binlog"});
constexpr auto kLineSources = std::to_array<std::string_view>({"tail", "-", "exec", "tcp"});

class BatchSource final : public Source {
 public:
  explicit BatchSource(ChangeBatch batch) : batch_(std::move(batch)) {}

  Result<void> Read(const SourceRun& run) override { return run.emit(ParcelOf(batch_)); }

 private:
  const ChangeBatch batch_;
};

Origin SampleOrigin() { return {.log = std::make_shared<const std::string>("input"), .time = kSampleTime}; }

/// The database of tables whose statements name none.
std::string HomeOf(const EndpointSpec& source) {
  if (source.url.scheme.starts_with("postgres")) return OptionOr(source, "schema", "public");
  const std::string named = source.url.has_authority ? sql::DatabaseOf(source.url) : "";
  return named.empty() ? "main" : named;
}

/// The table of the records of a topic, a folder, a Hudi table or a query.
std::string TableOf(const EndpointSpec& source) {
  const std::vector<std::string_view> names = SplitList(source.url.path, '/');
  const std::string_view last = names.empty() ? "input" : names.back();
  return OptionOr(source, "table", last.substr(0, last.find(',')));
}

ChangeBatch AsLines(std::string_view input, std::shared_ptr<const lines::LineFormat> format) {
  lines::Piece piece{.encoding = &format->EncodingOf(""), .file = SampleOrigin().log};
  piece.format = std::move(format);
  piece.buffer.Append(input);
  return piece.Decode();
}

/// With the columns that docs/kafka.md lists, and neither keys nor headers.
Result<ChangeBatch> AsMessages(std::string_view input, const EndpointSpec& source) {
  std::vector<Column> columns{
      records::BodyColumn(),
      {.name = std::string(records::kKey), .type = ValueType::kBytes, .source_type = "longblob"},
      {.name = "topic", .nullable = false, .source_type = "text"},
      {.name = "partition", .type = ValueType::kInt32, .nullable = false, .source_type = "int"},
      records::OffsetColumn(),
      {.name = "timestamp", .type = ValueType::kTimestamp, .scale = 3, .source_type = "timestamp(3)"}};
  if (const Setting* headers = FindOption(source, "headers")) {
    for (const std::string& name : LEVADA_TRY(ListOf(*headers)))
      columns.push_back({.name = name, .source_type = "text"});
  }
  const std::string topic = TableOf(source);
  const std::vector<std::string> values = LinesOf(input);
  RowsBuilder rows(TableSchema::Make({.table = topic}, std::move(columns)), values.size());
  const std::span<ColumnBuilder> to = rows.columns();
  for (const std::string& value : values) {
    const std::size_t image = rows.AddImage();
    to[0].SetBytes(image, value);
    to[1].SetNull(image);
    to[2].SetBytes(image, topic);
    to[3].Set(image, std::int32_t{0});
    to[4].Set(image, static_cast<std::int64_t>(image));
    to[5].Set(image, kSampleTime.time_since_epoch().count());
    for (ColumnBuilder& header : to.subspan(6)) header.SetNull(image);
  }
  RowRun run{.changes = static_cast<std::uint32_t>(values.size()), .origin = SampleOrigin()};
  run.origin.is_record = true;
  return ChangeBatch{.tables = {std::move(rows).Finish()}, .entries = {run}};
}

/// The options by which the input is read. It is UTF-8 text, so JSON stands for any format that is not.
Result<lines::LineOptions> OptionsFor(EndpointSpec source, bool has_lines) {
  std::string format = AsciiLower(OptionOr(source, "format", has_lines ? "lines" : "json"));
  if (format == "flume-avro") format = "lines";
  if (format != "lines" && format != "dead-letters" && !format.ends_with("-json")) format = "json";
  std::erase_if(source.options,
                [](const Setting& option) { return option.key == "format" || option.key == "charset"; });
  source.options.push_back({"format", format, source.place});
  if (const Setting* schema = FindOption(source, "schema")) LEVADA_TRY(CheckSchemaIsFile(*schema));

  lines::LineOptions options;
  OptionSet declared;
  options.Declare(declared);
  LEVADA_TRY(ApplyKnown(source, declared));
  return options;
}

}  // namespace

Result<Samples> MakeSamples(const TestCase& test, const PipelineSpec& pipeline) {
  const EndpointSpec& source = pipeline.source.value();
  if (!test.tables.empty()) {
    ChangeBatch changes =
        LEVADA_TRY(ReadSampleChanges(test.input, test.tables, HomeOf(source), SampleOrigin()));
    return Samples{std::make_unique<BatchSource>(std::move(changes)),
                   [](std::uint64_t line) { return line; }};
  }
  if (std::ranges::contains(kDatabases, source.url.scheme)) {
    return Fail(kConfig, "the source is a database, so the test must declare its tables")
        .Hint("add `tables: CREATE TABLE orders (id INT PRIMARY KEY, ...)`");
  }

  const bool splits_lines = std::ranges::contains(kLineSources, source.url.scheme);
  const lines::LineOptions options =
      LEVADA_TRY(OptionsFor(source, splits_lines || source.url.scheme == "kafka"));
  Samples samples;
  ChangeBatch bodies;
  if (splits_lines) {
    bodies = AsLines(test.input, LEVADA_TRY(lines::LineFormat::Make(options)));
    samples.line_at = [input = test.input](std::uint64_t offset) {
      return 1 + std::ranges::count(std::string_view(input).substr(0, offset), '\n');
    };
  } else {
    bodies = LEVADA_TRY(AsMessages(test.input, source));
    samples.line_at = [](std::uint64_t offset) { return offset + 1; };
  }
  samples.source = LEVADA_TRY(options.decoding.Wrap(std::make_unique<BatchSource>(std::move(bodies)),
                                                    {.names_dead_letters = !pipeline.dead_letters.empty()}));
  return samples;
}

}  // namespace levada::cli::testing
