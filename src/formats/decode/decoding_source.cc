#include "formats/decode/decoding_source.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "engine/forwarding_inspector.h"
#include "engine/spread/splitter.h"
#include "formats/decode/batch_builder.h"
#include "formats/decode/inference.h"
#include "formats/decode/message_columns.h"
#include "model/column_view.h"
#include "model/records.h"

namespace levada::decode {
namespace {

RawRecords RecordsOf(const TableRows& rows, const RowRun& run) {
  const ColumnView body = FindColumn(rows, records::kLine).value();
  const ColumnView offsets = FindColumn(rows, records::kOffset).value();
  const std::optional<ColumnView> keys = FindColumn(rows, records::kKey);
  const bool are_lines = FindColumn(rows, records::kFile).has_value();

  RawRecords raw{.table = rows.schema->name, .origin = run.origin, .unit = "offset"};
  raw.records.reserve(run.changes);
  for (std::size_t image = run.first_image; image < run.first_image + run.changes; ++image) {
    RawRecord record{.key = keys ? keys->BytesAt(image) : "", .place = offsets.ValueAt<std::uint64_t>(image)};
    if (body.HasValue(image)) record.value = body.BytesAt(image);
    if (!are_lines || !TrimSpace(*record.value).empty()) raw.records.push_back(record);
  }
  return raw;
}

Result<ChangeBatch> DecodeBodies(Decoder& decoder, const ChangeBatch& bodies, bool keeps_rejects,
                                 bool appends_offsets) {
  BatchBuilder batch(keeps_rejects);
  std::vector<std::vector<std::uint64_t>> kept;
  for (const Reject& reject : bodies.rejects) {
    LEVADA_TRY(batch.TurnAway({.origin = {.log = reject.log}, .unit = "offset"},
                              {.value = reject.bytes, .place = reject.offset},
                              Error(ErrorKind::kBadData, reject.reason)));
  }
  for (const Entry& entry : bodies.entries) {
    const auto& run = std::get<RowRun>(entry);
    if (appends_offsets) batch.NotePlacesIn(&kept.emplace_back());
    LEVADA_TRY(decoder.Decode(RecordsOf(bodies.tables[run.table], run), batch));
  }
  ChangeBatch decoded = LEVADA_TRY(std::move(batch).Finish());
  if (appends_offsets) AppendMessageColumns(bodies, kept, decoded);
  return decoded;
}

class DecodingInspector final : public ForwardingInspector {
 public:
  DecodingInspector(std::unique_ptr<SourceInspector> bodies, const DecodeOptions& options)
      : ForwardingInspector(std::move(bodies)), options_(options) {}

  std::vector<Finding> Check(const std::optional<Checkpoint>& saved) override {
    std::vector<Finding> findings = ForwardingInspector::Check(saved);
    if (Result<Settings> loaded = options_.Load(); !loaded)
      findings.emplace_back("schema", std::move(loaded).error());
    return findings;
  }

  /// The sink has columns of the types that were inferred, so those stay.
  Result<Checkpoint> Move(const std::optional<Checkpoint>& saved, std::string_view position) override {
    Checkpoint moved = LEVADA_TRY(ForwardingInspector::Move(saved, position));
    if (const std::string name(InferredTypes::kBlobName); saved && saved->blobs.contains(name))
      moved.blobs[name] = saved->blobs.at(name);
    return moved;
  }

 private:
  const DecodeOptions& options_;
};

class DecodingSource final : public Source, private SourceSplitter {
 public:
  DecodingSource(std::unique_ptr<Source> source, DecodeOptions options, bool reads_rounds)
      : source_(std::move(source)), options_(std::move(options)), reads_rounds_(reads_rounds) {}

  Result<void> Read(const SourceRun& run) override {
    return Decode(run, [this](const SourceRun& inner) { return source_->Read(inner); });
  }

  void Acknowledge(const Checkpoint& checkpoint) override { source_->Acknowledge(checkpoint); }
  [[nodiscard]] bool lets_go() const override { return source_->lets_go(); }

  [[nodiscard]] SourceGroup* group() override { return source_->group(); }
  [[nodiscard]] SourceSplitter* splitter() override {
    return source_->splitter() != nullptr ? this : nullptr;
  }
  [[nodiscard]] std::unique_ptr<SourceInspector> Inspect() const override {
    std::unique_ptr<SourceInspector> inner = source_->Inspect();
    return inner ? std::make_unique<DecodingInspector>(std::move(inner), options_) : nullptr;
  }

 private:
  Result<SplitPlan> Plan(const SourceRun& run, std::size_t wanted) override {
    SplitPlan plan = LEVADA_TRY(source_->splitter()->Plan(run, wanted));
    if (!LEVADA_TRY(MakeDecoder(*options_.format(), LEVADA_TRY(options_.Load()), std::nullopt))->learns())
      return plan;
    plan.join = InferredTypes::Join;
    for (Checkpoint* each : {&plan.shared, &plan.end})
      LEVADA_TRY(plan.join(*each, run.resume_from.value_or(Checkpoint())));
    return plan;
  }

  Result<void> ReadSplit(const std::string& split, const SourceRun& run) override {
    return Decode(run, [&](const SourceRun& inner) { return source_->splitter()->ReadSplit(split, inner); });
  }

  /// Decodes for `run` what `read_bodies` emits.
  Result<void> Decode(const SourceRun& run,
                      const std::function<Result<void>(const SourceRun&)>& read_bodies) {
    Settings settings = LEVADA_TRY(options_.Load());
    std::shared_ptr<Decoder> decoder = LEVADA_TRY(MakeDecoder(*options_.format(), settings, run.resume_from));
    SourceRun inner = run;
    bool reloads = reads_rounds_ && settings.schema;
    inner.emit = [&](Parcel parcel) -> Result<void> {
      // A round's end is fixed by now, so no record of it is newer than the schema. A new decoder's rows have
      // a new TableSchema, for which later steps read their own schemas anew too.
      if (parcel.decode && std::exchange(reloads, false)) {
        settings = LEVADA_TRY(options_.Load());
        decoder = LEVADA_TRY(MakeDecoder(*options_.format(), settings, run.resume_from));
      }
      if (parcel.checkpoint) reloads = reads_rounds_ && settings.schema;
      auto decode = [decoder, keeps_rejects = settings.keeps_rejects, appends = settings.appends_offsets,
                     read = std::move(parcel.decode)]() mutable -> Result<ChangeBatch> {
        if (!read) return ChangeBatch();
        return DecodeBodies(*decoder, LEVADA_TRY(read()), keeps_rejects, appends);
      };
      LEVADA_TRY(Schedule(*decoder, std::move(decode), parcel));
      return run.emit(std::move(parcel));
    };
    return read_bodies(inner);
  }

  const std::unique_ptr<Source> source_;
  const DecodeOptions options_;
  const bool reads_rounds_;
};

}  // namespace

Result<void> Schedule(Decoder& decoder, std::move_only_function<Result<ChangeBatch>()> decode,
                      Parcel& parcel) {
  if (!decoder.learns()) {
    parcel.decode = std::move(decode);
    return {};
  }
  parcel.decode = [batch = LEVADA_TRY(decode())]() mutable -> Result<ChangeBatch> {
    return std::move(batch);
  };
  if (std::shared_ptr<const Blob> memory = decoder.Memory(); memory && parcel.checkpoint) {
    parcel.checkpoint = [memory = std::move(memory), of_source = std::move(parcel.checkpoint)]() mutable {
      Checkpoint checkpoint = of_source();
      checkpoint.blobs[std::string(InferredTypes::kBlobName)] = memory;
      return checkpoint;
    };
  }
  return {};
}

std::unique_ptr<Source> MakeDecodingSource(std::unique_ptr<Source> source, DecodeOptions options,
                                           bool reads_rounds) {
  return std::make_unique<DecodingSource>(std::move(source), std::move(options), reads_rounds);
}

}  // namespace levada::decode
