#include "formats/decode/records.h"

#include <simdutf.h>

#include <bit>
#include <map>
#include <mutex>
#include <utility>

#include "formats/avro/json_walk.h"
#include "formats/avro/row_reader.h"
#include "formats/decode/batch_builder.h"
#include "formats/decode/shapes.h"

namespace levada::decode {
namespace {

using enum ErrorKind;

/// Calls `store(value)` for each record, which adds an image to the batch's current rows.
template <typename Store>
Result<void> ForEachRecord(const RawRecords& from, const Settings& settings, BatchBuilder& batch,
                           const Store& store) {
  for (const RawRecord& record : from.records) {
    if (!record.value) {
      if (settings.skips_tombstones) continue;
      LEVADA_TRY(batch.TurnAway(from, record,
                                Fail(kBadData, "a tombstone is no record").Hint("set skip_tombstones=true")));
    } else if (Result<void> stored = store(*record.value); stored) [[likely]] {
      batch.KeepRecord(from, record.place);
    } else {
      LEVADA_TRY(batch.TurnAway(from, record, std::move(stored).error()));
    }
  }
  return {};
}

class JsonDecoder final : public Decoder {
 public:
  /// With no `schema`, one is made for each table.
  JsonDecoder(Settings settings, avro::TypePtr record, SchemaPtr schema)
      : settings_(std::move(settings)), record_(std::move(record)), schema_(std::move(schema)) {}

  Result<void> Decode(const RawRecords& from, BatchBuilder& batch) override {
    RowsBuilder& rows =
        batch.RowsOf(schema_ ? schema_ : shapes_.Of(from.table, record_), from.records.size());
    const avro::JsonRules rules =
        settings_.schema ? avro::JsonRules{.extra = settings_.extra} : kInferredRules;
    return ForEachRecord(from, settings_, batch, [&](std::string_view json) -> Result<void> {
      Result<void> stored = StoreObject(*record_, json, rules, rows);
      if (!stored && !settings_.schema) LEVADA_TRY(GrowToFit(record_, json));  // It says better why.
      return stored;
    });
  }

 private:
  const Settings settings_;
  const avro::TypePtr record_;
  const SchemaPtr schema_;
  Shapes shapes_;
};

class InferringJsonDecoder final : public Decoder {
 public:
  InferringJsonDecoder(Settings settings, InferredTypes inferred)
      : settings_(std::move(settings)), inferred_(std::move(inferred)) {}

  Result<void> Decode(const RawRecords& from, BatchBuilder& batch) override {
    avro::TypePtr type = inferred_.Of(from.table);
    SchemaPtr schema = shapes_.Of(from.table, type);
    return ForEachRecord(from, settings_, batch, [&](std::string_view json) -> Result<void> {
      if (StoreObject(*type, json, kInferredRules, batch.RowsOf(schema))) return {};

      type = LEVADA_TRY(GrowToFit(type, json));
      inferred_.Set(from.table, type);
      schema = shapes_.Of(from.table, type);
      return StoreObject(*type, json, kInferredRules, batch.RowsOf(schema));
    });
  }

  [[nodiscard]] bool learns() const override { return true; }
  std::shared_ptr<const Blob> Memory() override { return inferred_.blob(); }

 private:
  const Settings settings_;
  InferredTypes inferred_;
  Shapes shapes_;
};

class AvroDecoder final : public Decoder {
 public:
  explicit AvroDecoder(Settings settings) : settings_(std::move(settings)) {}

  Result<void> Decode(const RawRecords& from, BatchBuilder& batch) override {
    const Plan* plan = nullptr;
    return ForEachRecord(from, settings_, batch, [&](std::string_view message) -> Result<void> {
      ByteReader in(message);
      const std::uint32_t id = settings_.registry ? LEVADA_TRY(TakeSchemaId(in)) : 0;
      if (plan == nullptr || plan->id != id) plan = LEVADA_TRY(PlanFor(from.table, id));
      Result<void> read = plan->reader.Read(in, batch.RowsOf(plan->schema));
      if (read && !in.empty())
        read = Fail(kBadData, "the Avro goes on after its record, so is not of this schema");
      if (read || settings_.registry || !message.starts_with('\0')) return read;
      return std::move(read).error().Hint("if messages start with a schema's id, set registry");
    });
  }

 private:
  struct Plan {
    std::uint32_t id = 0;
    avro::RowReader reader;
    SchemaPtr schema;
  };

  Result<const Plan*> PlanFor(const TableName& table, std::uint32_t id) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = plans_.find({table, id}); known != plans_.end()) return &known->second;
    const avro::TypePtr writer =
        settings_.registry ? LEVADA_TRY(settings_.registry->Find(id)) : settings_.schema;
    const avro::TypePtr& wanted = settings_.schema ? settings_.schema : writer;
    avro::RowReader reader =
        LEVADA_TRY(avro::RowReader::Make(writer, wanted, settings_.extra).While("schema {}", id));
    return &(plans_[{table, id}] = {id, std::move(reader), shapes_.Of(table, wanted)});
  }

  const Settings settings_;
  Shapes shapes_;
  std::mutex mutex_;
  std::map<std::pair<TableName, std::uint32_t>, Plan> plans_;
};

}  // namespace

Result<void> CheckUtf8(std::string_view text) {
  if (simdutf::validate_utf8(text.data(), text.size())) return {};
  return Fail(kBadData, "not UTF-8").Hint("for files in another encoding, set charset, such as windows-1252");
}

Result<std::uint32_t> TakeSchemaId(ByteReader& in) {
  const std::uint8_t magic = in.U8();
  const std::uint32_t id = std::byteswap(in.U32());
  if (magic != 0 || !in.ok()) return Fail(kBadData, "it does not start with a registry's schema id");
  return id;
}

Result<void> StoreObject(const avro::Type& record, std::string_view json, const avro::JsonRules& rules,
                         RowsBuilder& rows) {
  LEVADA_TRY(CheckUtf8(json));
  const std::size_t image = rows.AddImage();
  const std::span<ColumnBuilder> columns = rows.columns();
  std::size_t filled = 0;
  JsonReader in(json);
  Result<void> walked =
      avro::WalkFields(record, in, rules, [&](std::size_t i, JsonReader& value, const avro::JsonRules& its) {
        Result<void> stored = avro::StoreJson(*record.fields[i].type, value, its, columns[i], image);
        filled += stored ? 1 : 0;
        return stored;
      });
  if (walked) return in.Finish();
  for (ColumnBuilder& column : columns.subspan(filled)) column.SetNull(image);
  return walked;
}

Result<avro::TypePtr> GrowToFit(const avro::TypePtr& record, std::string_view json) {
  const auto check = [&](const avro::Type& type) {
    JsonReader in(json);
    return avro::Walk(type, in, kInferredRules, avro::NoOutput());
  };
  if (check(*record)) return record;
  LEVADA_TRY(CheckUtf8(json));
  // One record may itself turn a long into a double that rounds it, as in [9007199254740993, 0.5].
  avro::TypePtr grown =
      LEVADA_TRY(Grow(LEVADA_TRY(Grow(record, json, Nesting::kTyped)), json, Nesting::kTyped));
  LEVADA_TRY(check(*grown));
  return grown;
}

std::unique_ptr<Decoder> MakeJsonDecoder(const Settings& settings, InferredTypes inferred) {
  if (settings.schema) return std::make_unique<JsonDecoder>(settings, settings.schema, nullptr);
  return std::make_unique<InferringJsonDecoder>(settings, std::move(inferred));
}

std::unique_ptr<Decoder> MakeJsonFileDecoder(const Settings& settings, avro::TypePtr record,
                                             SchemaPtr schema) {
  return std::make_unique<JsonDecoder>(settings, std::move(record), std::move(schema));
}

std::unique_ptr<Decoder> MakeAvroDecoder(const Settings& settings) {
  return std::make_unique<AvroDecoder>(settings);
}

}  // namespace levada::decode
