#include <array>
#include <utility>

#include "connectors/files/file_format.h"
#include "formats/avro/container.h"
#include "formats/plan_cache.h"
#include "formats/records/avro_rows.h"

namespace levada::files {
namespace {

/// Each chunk is a whole block.
class AvroWriter final : public FileWriter {
 public:
  explicit AvroWriter(std::unique_ptr<Output> output) : output_(std::move(output)) {}

  Result<void> Add(Chunk chunk) override { return Write(chunk.bytes.view()); }
  [[nodiscard]] std::size_t size() const override { return written_; }
  [[nodiscard]] std::size_t buffered() const override { return 0; }
  Result<void> Flush() override { return {}; }
  Result<void> Finish() override { return output_->Finish(); }

  Result<void> Write(std::string_view bytes) {
    written_ += bytes.size();
    return output_->Write(bytes);
  }

 private:
  const std::unique_ptr<Output> output_;
  std::size_t written_ = 0;
};

class AvroFormat final : public FileFormat {
 public:
  AvroFormat(avro::TypePtr given, avro::Codec codec) : plans_(std::move(given)), codec_(codec) {}

  [[nodiscard]] bool is_tabular() const override { return true; }
  [[nodiscard]] SinkTraits traits() const override { return {}; }

  Result<Chunk> Encode(ChangeBatch& batch) const override {
    const std::vector<records::FlatRows> flats = records::Flatten(batch);
    const records::AvroPlan* plan = nullptr;
    ByteBuffer datums;
    std::size_t count = 0;
    for (const records::FlatRows& flat : flats) {
      plan = LEVADA_TRY(plans_.For(flat.own.schema, flat.are_records));
      const records::AvroDatums writer(*plan, flat);
      for (const records::FlatRows::Row& row : flat.rows) LEVADA_TRY(writer.Write(row, datums));
      count += flat.rows.size();
    }
    Chunk chunk;
    if (count == 0) return chunk;
    LEVADA_TRY(ContainerOf(flats.back(), *plan).AppendBlock(datums.view(), count, chunk.bytes));
    chunk.size = chunk.bytes.size();
    return chunk;
  }

  [[nodiscard]] std::string ExtensionFor(const ChangeBatch& /*first*/) const override { return ".avro"; }

  Result<std::unique_ptr<FileWriter>> Open(std::unique_ptr<Output> output,
                                           const ChangeBatch& first) const override {
    ChangeBatch batch = first;
    const records::FlatRows flat = records::Flatten(batch).at(0);
    const records::AvroPlan* plan = LEVADA_TRY(plans_.For(flat.own.schema, flat.are_records));
    auto writer = std::make_unique<AvroWriter>(std::move(output));
    LEVADA_TRY(writer->Write(ContainerOf(flat, *plan).header()));
    return writer;
  }

 private:
  struct Container : avro::ContainerWriter {
    Container(const TableSchema& /*own*/, const avro::Type& record, avro::Codec codec)
        : ContainerWriter(record, codec) {}
  };

  [[nodiscard]] const Container& ContainerOf(const records::FlatRows& flat,
                                             const records::AvroPlan& plan) const {
    return containers_[flat.are_records ? 1 : 0].Get(flat.own.schema, *plan.record, codec_);
  }

  mutable records::AvroPlans plans_;
  mutable std::array<PlanCache<Container>, 2> containers_;  ///< For changes, and for records.
  const avro::Codec codec_;
};

}  // namespace

Result<std::unique_ptr<FileFormat>> MakeAvroFormat(const records::AvroOptions& options,
                                                   Compression compression) {
  if (!options.registry.url.empty() || !options.subject.empty()) {
    return Fail(ErrorKind::kConfig, "an Avro file holds its schema, so registry and subject do not apply");
  }
  const Codec codec = compression.codec;
  if (codec == Codec::kLzo || codec == Codec::kLz4 || codec == Codec::kBrotli || compression.level != 0) {
    return Fail(ErrorKind::kConfig,
                "Avro's compression is none, gzip (deflate), snappy or zstd, with no level");
  }
  avro::Codec own = codec == Codec::kNone ? avro::Codec::kNull : avro::Codec::kDeflate;
  if (codec == Codec::kSnappy) own = avro::Codec::kSnappy;
  if (codec == Codec::kZstd) own = avro::Codec::kZstd;
  return std::make_unique<AvroFormat>(LEVADA_TRY(options.ReadSchema()), own);
}

}  // namespace levada::files
