#include <algorithm>
#include <span>
#include <utility>

#include "base/log.h"
#include "base/strings.h"
#include "connectors/folders/file_readers.h"
#include "connectors/folders/text_splitter.h"
#include "formats/decode/csv.h"
#include "formats/decode/csv_cells.h"
#include "formats/decode/records.h"

namespace levada::folders {
namespace {

using Chunk = TextSplitter::Chunk;

/// Calls `take` with each chunk of the file, less its first `skip` records, and with the count so far.
template <typename Take>
Result<void> ForEachChunk(const FileJob& job, FileKind kind, std::uint64_t skip, const Take& take) {
  TextSplitter splitter = LEVADA_TRY(TextSplitter::Open(job, kind));
  std::uint64_t count = 0;
  while (std::optional<Chunk> chunk = LEVADA_TRY(splitter.Next())) {
    if (job.context.stop.stop_requested()) return Stopped();
    count += chunk->records.size();
    if (count <= skip) continue;
    auto& records = chunk->records;
    records.erase(records.begin(), records.end() - std::min<std::uint64_t>(records.size(), count - skip));
    LEVADA_TRY(take(*std::move(chunk), count));
  }
  return {};
}

/// Has `learn` see every record before any is decoded, so that all of a file's rows have one shape. It says
/// whether they must be seen again. Damage is left for the decoding to meet, after the records before it.
template <typename Learn>
Result<void> Survey(const FileJob& job, FileKind kind, std::uint64_t skip, const Learn& learn) {
  for (bool again = true; std::exchange(again, false);) {
    Result<void> read = ForEachChunk(job, kind, skip, [&](const Chunk& chunk, std::uint64_t) -> Result<void> {
      for (const decode::RawRecord& record : chunk.records) again |= learn(record);
      return {};
    });
    if (!read && read.error().kind() != ErrorKind::kBadData) return read;
  }
  return {};
}

/// The first `header` records are not counted.
Result<void> Deliver(const FileJob& job, FileKind kind, std::uint64_t header,
                     const std::shared_ptr<decode::Decoder>& decoder, std::size_t columns) {
  return ForEachChunk(job, kind, header + job.skip, [&](Chunk chunk, std::uint64_t count) {
    Portion portion{.end = count - header,
                    .records = chunk.records.size(),
                    .columns = columns,
                    .bytes = chunk.text.size()};
    decode::RawRecords records = job.origin;
    records.unit = "line";
    records.records = std::move(chunk.records);
    portion.fill = [decoder, records = std::move(records), text = std::move(chunk.text)](
                       decode::BatchBuilder& batch) { return decoder->Decode(records, batch); };
    return job.emit(std::move(portion));
  });
}

/// `rows` are the first of a file that has a header.
Result<void> RefuseUnitsRow(std::span<const decode::RawRecord> rows, const decode::CsvLayout& layout) {
  if (rows.size() < 3 || !decode::IsUnitsRow(*rows[1].value, *rows[2].value, layout.delimiter)) return {};
  // One that is too wide has a plainer fault.
  if (decode::CsvOutline::Of(*rows[1].value, layout.delimiter).width > layout.names.size()) return {};
  return Fail(ErrorKind::kBadData, "line {} looks like the columns' units, not a record", rows[1].place)
      .Hint("set units_row=skip, or units_row=keep if it is one");
}

/// Infers the types of a file's columns. A last row of totals would pass for a record and spoil them.
Result<void> SurveyCsv(const FileJob& job, std::uint64_t header, char delimiter,
                       decode::CsvInference& inference) {
  std::string last;
  std::uint64_t line = 0;
  LEVADA_TRY(Survey(job, FileKind::kCsv, header, [&](const decode::RawRecord& row) {
    last = *row.value;
    line = row.place;
    return inference.Learn(row);
  }));
  if (job.context.text.totals != Aside::kStop || !decode::IsTotalsRow(last, delimiter)) return {};
  return Fail(ErrorKind::kBadData, "line {} looks like a row of totals, not a record", line)
      .Hint("set totals=skip, or totals=keep if it is one");
}

/// Spark takes cells by their places. A header that shows another order than the schema's still decides.
void NameAsSpark(bool has_header, const avro::Type* schema, std::vector<std::string>& names) {
  if (schema == nullptr) {
    for (std::size_t i = 0; !has_header && i < names.size(); ++i) names[i] = fmt::format("_c{}", i);
    return;
  }
  if (names.size() != schema->fields.size()) return;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto is_named = [&](const avro::Field& field) { return EqualsIgnoringCase(field.name, names[i]); };
    if (!is_named(schema->fields[i]) && std::ranges::any_of(schema->fields, is_named)) return;
  }
  std::ranges::transform(schema->fields, names.begin(), &avro::Field::name);
}

}  // namespace

Result<void> ReadJson(const FileJob& job) {
  ReadContext& context = job.context;
  if (context.changes) return Deliver(job, FileKind::kJson, 0, context.changes, 1);
  avro::TypePtr type = context.settings.schema;
  if (!type) {
    type = context.inferred.Of(context.table);
    const auto learn = [&](const decode::RawRecord& record) {
      const avro::TypePtr grown = decode::GrowToFit(type, *record.value).value_or(type);
      return grown != type && decode::MayRound(*std::exchange(type, grown), *grown);
    };
    if (job.skip == 0) LEVADA_TRY(Survey(job, FileKind::kJson, 0, learn));
    context.inferred.Set(context.table, type);
  }
  const std::shared_ptr<decode::Decoder> decoder =
      decode::MakeJsonFileDecoder(context.settings, type, context.shapes.Of(context.table, type));
  return Deliver(job, FileKind::kJson, 0, decoder, type->fields.size());
}

Result<void> ReadCsv(const FileJob& job) {
  ReadContext& context = job.context;
  TextSplitter splitter = LEVADA_TRY(TextSplitter::Open(job, FileKind::kCsv));
  const std::optional<Chunk> start = LEVADA_TRY(splitter.Next());
  if (!start) return {};
  avro::TypePtr type = context.settings.schema;
  const decode::RawRecord& first = start->records.front();
  if (splitter.has_title()) {
    log::Info("{}: line {} is the header, and the text above it is passed over", *job.origin.origin.log,
              first.place);
  }
  decode::CsvLayout layout = LEVADA_TRY(
      decode::CsvLayout::Of(*first.value, splitter.delimiter(), context.text.has_header, type.get())
          .While("line {}", first.place));
  layout.has_decimal_comma = context.text.has_decimal_comma;
  layout.null_text = context.text.null_text;
  if (context.text.has_spark_names) NameAsSpark(context.text.has_header, type.get(), layout.names);
  const std::uint64_t header =
      (context.text.has_header ? 1 : 0) + (context.text.units_row == Aside::kSkip ? 1 : 0);
  if (!type) {
    if (context.text.has_header && context.text.units_row == Aside::kStop)
      LEVADA_TRY(RefuseUnitsRow(start->records, layout));
    decode::CsvInference inference(layout, *context.inferred.Of(context.table));
    if (job.skip == 0) LEVADA_TRY(SurveyCsv(job, header, layout.delimiter, inference));
    inference.WarnOfMixed(*job.origin.origin.log);
    type = inference.Finish(context.inferred.Of(context.table));
    context.inferred.Set(context.table, type);
  }
  const std::shared_ptr<decode::Decoder> decoder = LEVADA_TRY(
      decode::MakeCsvDecoder(layout, type, context.shapes.Of(context.table, type), context.settings.extra));
  return Deliver(job, FileKind::kCsv, header, decoder, type->fields.size());
}

}  // namespace levada::folders
